"""A scenario once it is read and checked. What users type is described in `scenarios.form`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PrivateAttr

from scenarios.mandate_schema import Mandate
from scenarios.terms_schema import BuyerLine, Option, Policy

DEFAULT_ROUNDS = 20
DEFAULT_SHORTLIST = 3
DEFAULT_WINDOW_HOURS = 24
DEFAULT_LIFETIME_HOURS = 72
DEFAULT_WAIT_HOURS = 72
DEFAULT_DELIVERY_DAYS = 14
DEFAULT_TIMEOUT_SECONDS = 120
DEFAULT_BUYER_NEGOTIATOR = "adaptive"
DEFAULT_SUPPLIER_NEGOTIATOR = "adaptive"

Mechanism = Literal["haggle", "reverse-auction", "sealed-bid", "double-auction"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NegotiatorSpec(_Frozen):
    """Which negotiator to build. Built-in names and options are checked by whoever builds it."""

    kind: str
    """A built-in's name, `/absolute/file.py:Class` or `package.module:Class`."""
    options: dict[str, Any] = {}
    where: str = ""
    """`file:line`, or the override that chose it, to begin an error message with."""
    may_hold: bool = True
    """False only under `research.hold_move: forbidden`."""


class Uniform(_Frozen):
    """A cost that each run draws from its seed, between two inclusive ends."""

    low_minor: int
    high_minor: int


class Listing(_Frozen):
    """One item that one supplier sells."""

    item: str
    list_price_minor: int
    cost: int | Uniform
    """Per unit, in minor units, and never above the list price."""
    stock: int | None = None
    shipping_minor: int = 0
    """Flat, per order. It counts in the landed cost."""
    delivery_days: int = DEFAULT_DELIVERY_DAYS
    terms: dict[str, tuple[Option, ...]] = {}
    policy: Policy | None = None
    breaks: tuple[tuple[int, int], ...] = ()
    """A least quantity, with its list price."""
    lines: tuple["Listing", ...] = ()


class Supplier(_Frozen):
    name: str
    listings: tuple[Listing, ...]
    situation: str = ""
    negotiator: NegotiatorSpec = NegotiatorSpec(kind=DEFAULT_SUPPLIER_NEGOTIATOR)
    stripe_account: str | None = None
    mandates: tuple[Mandate, ...] = ()
    """From the owner's grant down to that of the agent that sells."""
    catalogue: str | None = None
    """`/absolute/file.py:Class` or `package.module:Class`."""


class SharedBudget(_Frozen):
    name: str
    limit_minor: int


class Remote(_Frozen):
    """Suppliers that others run. It has a directory, URLs or both."""

    directory: str | None = None
    urls: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    timeout_seconds: int = DEFAULT_TIMEOUT_SECONDS


class Buyer(_Frozen):
    name: str
    quantity: int
    target_price_minor: int | None = None
    reservation_price_minor: int
    lowest_reservation_minor: int | None = None
    """If set, each run draws its reservation price from here up to the one above."""
    published_reserve_minor: int | None = None
    """Per unit, landed: where a reverse auction's clock starts, for all to see."""
    budget_minor: int | None = None
    hard_cap_minor: int
    approval_threshold_minor: int
    approval_window_hours: int = DEFAULT_WINDOW_HOURS
    """How long unapproved spend on the item counts towards the threshold; 0 for not at all."""
    second_approval_threshold_minor: int | None = None
    approver_roles: tuple[str, ...] = ()
    approval_lifetime_hours: int = DEFAULT_LIFETIME_HOURS
    shared_budget: SharedBudget | None = None
    shortlist: int = DEFAULT_SHORTLIST
    wait_hours: int | None = None
    """None for the default, under which suppliers that others run cannot hold up an agreed one."""
    terms: dict[str, tuple[Option, ...]] = {}
    destination: str = ""
    promotions: tuple[str, ...] = ()
    lines: tuple[BuyerLine, ...] = ()
    negotiator: NegotiatorSpec = NegotiatorSpec(kind=DEFAULT_BUYER_NEGOTIATOR)


@dataclass
class Origin:
    """How a scenario was loaded, so that it can be loaded again with more overrides."""

    path: Path | None = field(default=None, compare=False)
    overrides: Mapping[str, object] = field(default_factory=dict, compare=False)


class Scenario(_Frozen):
    name: str
    currency: str = "USD"
    item: str
    rounds: int = DEFAULT_ROUNDS
    mechanism: Mechanism = "haggle"
    hold_trust_cost: float = 0.0
    buyer: Buyer
    suppliers: tuple[Supplier, ...]
    """Those that the run hosts itself: none, if `remote` is set."""
    remote: Remote | None = None
    notices: tuple[str, ...] = ()
    """Warnings from loading, as plain text."""
    _origin: Origin = PrivateAttr(default_factory=Origin)

    @property
    def origin(self) -> Origin:
        return self._origin


def substance(scenario: Scenario) -> Any:
    """The scenario, without the notes that name a file as it was typed or a line in it."""

    def strip(value: Any) -> Any:
        if isinstance(value, dict):
            # Among options and terms the names are the user's, and may well be "where".
            return {
                key: item if key in ("options", "terms") else strip(item)
                for key, item in value.items()
                if key not in ("where", "notices")
            }
        return [strip(item) for item in value] if isinstance(value, list) else value

    return strip(scenario.model_dump(mode="json"))
