"""A seller's mandate with its delegations, as a file gives them. See docs/authority.md."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.dates import parse_day
from scenarios.problems import quoted
from scenarios.reader import FileValue, many, scalar
from scenarios.sections import Key, keys_of, mapping
from scenarios.values import ITEM, NAME, one_of
from supplier_agents.authority.mandate import Grant, Scope, widenings
from supplier_agents.policy import Ceilings

MAX_DELEGATIONS = 8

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
    """A day lasts to its end."""
    moment = None
    if ":" in typed:
        with suppress(ValueError):
            moment = datetime.fromisoformat(typed.strip().upper())
    moment = moment or datetime.combine(parse_day(typed), time.max)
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
