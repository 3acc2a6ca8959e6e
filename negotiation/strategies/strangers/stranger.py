"""The `stranger` negotiator: a member of one of the families, drawn from the party's seed."""

from collections.abc import Callable
from functools import lru_cache
from random import Random

from msgspec import Struct

from negotiation.strategies.strangers import (
    bluffing,
    erratic,
    exploiting,
    haggling,
    imitating,
    impatient,
    last_minute,
    learning,
    playbook,
    stubborn,
    theorist,
    time_based,
    touchy,
)
from negotiation.view import Decision, Negotiator, View
from protocol.entry_points import plain_name
from protocol.seeds import derive_seed

Draw = Callable[[Random], Negotiator]

FITTED: dict[str, Draw] = {
    "time-based": time_based.draw,
    "imitating": imitating.draw,
    "stubborn": stubborn.draw,
    "last-minute": last_minute.draw,
    "impatient": impatient.draw,
    "touchy": touchy.draw,
    "exploiting": exploiting.draw,
    "bluffing": bluffing.draw,
    "learning": learning.draw,
    "haggling": haggling.draw,
}
# The default negotiators are never fitted against these. Doing so would spoil the test.
HELD_OUT: dict[str, Draw] = {
    "playbook": playbook.draw,
    "theorist": theorist.draw,
    "erratic": erratic.draw,
}
_FAMILIES = FITTED | HELD_OUT
_GROUPS = {"any": [*_FAMILIES], "fitted": [*FITTED], "held-out": [*HELD_OUT]}


class Stranger(Struct, forbid_unknown_fields=True):
    """`family` is one family, or a group of them in which each is as likely as the rest."""

    family: str = "any"

    def __post_init__(self) -> None:
        self.family = plain_name(self.family)
        if self.family not in _FAMILIES and self.family not in _GROUPS:
            raise ValueError(f"the family must be one of {', '.join([*_FAMILIES, *_GROUPS])}")

    def decide(self, view: View) -> Decision:
        decision = _member(self.family, view.seed).decide(view)
        assert isinstance(decision, Decision)
        return decision


@lru_cache(maxsize=256)
def _member(family: str, seed: int) -> Negotiator:
    random = Random(derive_seed(seed, "stranger"))
    return _FAMILIES[random.choice(_GROUPS.get(family, [family]))](random)
