"""A seller's mandate with its delegations, as a file gives them. See docs/authority.md."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.problems import quoted
from scenarios.reader import FileValue, many, scalar
from scenarios.sections import Key, keys_of, mapping
from scenarios.values import ITEM, NAME, one_of
from supplier_agents.authority.mandate import Grant, Scope, widenings
from supplier_agents.policy import Ceilings

MAX_DELEGATIONS = 8

_DAY_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_NONE_OR_ALL = "an empty list could mean none or all. Name some, or leave the key out."


class MandateSpec(Grant, frozen=True, kw_only=True):
    """One link of a chain, with all that it inherits filled in. `buyers` are names or DIDs."""

    where: str = ""
    """`file:line`, to begin an error message with."""

    @property
    def granted(self) -> dict[str, Any]:
        """The fields of its `Grant`."""
        return {name: getattr(self, name) for name in Grant.__struct_fields__}

    def scope(self, currency: str, did_of: Callable[[str], str] = name_key) -> Scope:
        """`did_of` gives a named buyer's DID."""
        buyers = tuple(one if one.startswith("did:") else did_of(one) for one in self.buyers)
        return replace(Scope(**self.granted, currency=currency), buyers=buyers)


def _read_expiry(typed: str) -> int:
    """A day lasts to its end. One that could be read two ways is refused."""
    text, readings = typed.strip(), set()
    with suppress(ValueError):
        if ":" in text:
            readings.add(datetime.fromisoformat(text.upper()))
    for format in _DAY_FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(re.sub(r"[-/., ]+", " ", text), format)
            readings.add(datetime.combine(day, time.max))
    if len(readings) != 1:
        fault = "could be either of two days" if readings else "is not a date"
        raise ValueError(f"{quoted(text)} {fault}. Write it year first, as in 2027-03-31.")
    (moment,) = readings
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _chain(given: dict[str, Any], entry: FileValue) -> tuple[MandateSpec, ...]:
    """From the owner's grant down. A delegation inherits each key that it leaves out."""
    links = [
        (one, entry.at("delegations", n)) for n, one in enumerate(given.pop("delegations", ()))
    ]
    fields, chain = dict[str, Any](), list[MandateSpec]()
    for link, place in [(given, entry), *links]:
        fields |= link
        mandate = MandateSpec(**fields, where=place.node.where)
        if fault := ceilings_fault(mandate) or _fault(mandate, chain):
            raise InputError(f"{mandate.where}: {fault}")
        chain.append(mandate)
    return tuple(chain)


def ceilings_fault(ceilings: Ceilings) -> str:
    higher, lower = ceilings.max_discount_with_approval, ceilings.max_discount
    if higher is None or (lower is not None and lower <= higher):
        return ""
    return "'max_discount_with_approval' needs a 'max_discount' at or below it, for the agent."


def _fault(mandate: MandateSpec, above: list[MandateSpec]) -> str:
    if any(name_key(one.name) == name_key(mandate.name) for one in above):
        return f"{quoted(mandate.name)} names two mandates. Rename one."
    if above and (wider := list(widenings(above[-1].scope(""), mandate.scope("")))):
        return (
            f"a delegation can only narrow, and this one is wider than {above[-1].name} in "
            f"{', '.join(wider)}. Narrow it, or leave it out to inherit."
        )
    return ""


_KEYS = keys_of(
    Grant,
    {
        tuple[str, ...]: many(NAME, if_empty=_NONE_OR_ALL),
        "actions": many(one_of("counter", "accept"), if_empty=_NONE_OR_ALL),
        "products": many(ITEM, if_empty=_NONE_OR_ALL),
        "expires_at": scalar(_read_expiry),
    },
)
_DELEGATIONS = Key(
    "delegations",
    many(mapping(_KEYS, optional=["expires"]), MAX_DELEGATIONS),
    "Each passes on the one before. The last is the agent that sells.",
)
MANDATES = mapping(_KEYS | {"delegations": _DELEGATIONS}).then(_chain)
