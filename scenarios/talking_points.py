"""Whoever typed a talking point knew the party's limits, so the sanitizer reads it on loading."""

from collections.abc import Iterator
from pathlib import Path

from negotiation.text.facts import Facts
from scenarios.problems import quoted
from scenarios.reader import FileValue
from scenarios.schema import BuyerSpec, SupplierSpec

_BUNDLED = Path(__file__).parent / "bundled"
_CAUSES = {
    "figure": "is a figure, and only an offer may carry one",
    "arithmetic": "is a sum, which could stand for a figure",
    "limit_talk": "speaks of limits or costs",
    "promise": "promises a term, and only an offer may do that",
}


def unsayable(party: BuyerSpec | SupplierSpec, item: str, entry: FileValue) -> Iterator[str]:
    """A problem for each of its points that may not be sent."""
    facts = Facts((), (), (party.name, item), entry.currency)
    for point, place in zip(party.talking_points, entry.at("talking_points").items(), strict=False):
        # The sanitizer is slow to load, and the demo should start at once. A test reads these.
        if entry.folder == _BUNDLED and not place.node.overridden:
            continue
        from negotiation.text.sanitizer import objections

        for objection in objections(point, facts)[:1]:
            cause = _CAUSES.get(objection.kind, "could hide a figure")
            yield (
                f"{place.place}: the other side is told this, and {quoted(objection.words)} "
                f"{cause}. Reword it."
            )
