"""A scenario. Each field is a key of the file, as `sections` describes, unless it is `DERIVED`.

Stores and sweep folders keep a scenario as JSON, so a new field needs a default, and a field that
is renamed needs a migration.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec.structs import asdict
from pydantic import PrivateAttr, field_validator

from buyer_agent.mechanisms.mechanism import Mechanism
from buyer_agent.mechanisms.registry import find_mechanism
from negotiation.text.voices import VoiceName
from negotiation.valuation import Priorities
from protocol.money import MAX_QUANTITY, Price
from protocol.options import MAX_TERMS, SHIPPING_OPTION
from protocol.tariff import MAX_BREAKS, Tariff
from scenarios import limits, values
from scenarios.exchange_rates import EXCHANGE_RATES
from scenarios.mandates import MANDATES, MandateSpec
from scenarios.price_list.report import Report
from scenarios.reader import FileValue, Reader, many, table
from scenarios.references import CATALOGUE, NEGOTIATOR
from scenarios.sections import DERIVED, STRUCT, FileSection, section
from scenarios.terms import TermOptions, priorities_of
from scenarios.values import CODE, NAME, PRICE, TOTAL, count, span
from settlement.deal import SharedBudget
from supplier_agents.policy import Policy, Promotion, Rules, Shipping

DEFAULT_WAIT_HOURS = 72

Item = Annotated[str, values.ITEM]
Currency = Annotated[str, values.CURRENCY]
UnitPrice = Annotated[Price, PRICE]
Quantity = Annotated[int, count(1, MAX_QUANTITY)]
TalkingPoints = Annotated[
    tuple[str, ...], many(values.text(limits.MAX_POINT_LENGTH), limits.MAX_TALKING_POINTS)
]
Speech = Literal["guarded", "free"]
Hours = Annotated[int, count(0, limits.MAX_WINDOW_HOURS)]

NO_FREE_SPEECH = (
    "`research.speech: free` lets agents say what they like, their limits included, with no "
    "filter. So it is only for `higgle sweep` and `higgle market`, which pay nothing. "
    "For anything else, remove it or set it to `guarded`."
)


class NegotiatorSpec(FileSection):
    """Which negotiator to build. Built-in names and options are checked by whoever builds it."""

    kind: str
    """A built-in's name, `/absolute/file.py:Class` or `package.module:Class`."""
    options: dict[str, Any] = {}
    where: str = ""
    """`file:line`, or the override that chose it, to begin an error message with."""
    may_hold: bool = True
    """False only under `research.hold_move: forbidden`."""


Negotiator = Annotated[NegotiatorSpec, NEGOTIATOR.then(lambda spec, _: NegotiatorSpec(**spec))]
DEFAULT_NEGOTIATOR = NegotiatorSpec(kind="adaptive")


class Uniform(FileSection):
    """A cost that each run draws from its seed, between two inclusive ends."""

    low_minor: UnitPrice
    high_minor: UnitPrice


def _cost(ends: tuple[UnitPrice, UnitPrice], entry: FileValue) -> UnitPrice | Uniform:
    is_drawn = isinstance(entry.node.value, dict)
    return Uniform(low_minor=ends[0], high_minor=ends[1]) if is_drawn else ends[0]


def _breaks(prices: dict[int, Price], _: FileValue) -> tuple[tuple[int, Price], ...]:
    if len(prices) > MAX_BREAKS:
        raise ValueError(f"over the limit of {MAX_BREAKS} breaks.")
    return tuple(prices.items())


def _comma_separated(entry: FileValue) -> list[FileValue]:
    return entry.cut(",") if isinstance(entry.node.value, str) else entry.items()


_RULES = section(Rules, {"promotions": table(CODE, section(Promotion))})
_BREAKS = table(count(1, MAX_QUANTITY), PRICE).then(_breaks)
# What a supplier says once for all its items, unless an item has its own.
SHARED_FIELDS = ("shipping_minor", "delivery_days", "min_order_minor", "terms", "policy")


class ListingSpec(FileSection):
    """One item that one supplier sells."""

    item: Item
    """What it sells. In a scenario, the scenario's item if left out."""
    list_price_minor: UnitPrice
    """Per unit; public, and where the supplier opens."""
    cost: Annotated[UnitPrice | Uniform, span(PRICE).then(_cost)]
    """Per unit; private. The supplier never sells below it."""
    stock: int | None = None
    """Units in stock; unlimited if left out."""
    shipping_minor: int = 0
    """A flat charge per order, which counts in the landed cost."""
    delivery_days: Annotated[int, count(0, limits.MAX_DELIVERY_DAYS)] = 14
    """Days from order to delivery."""
    min_quantity: Quantity = 1
    """The fewest units that it sells in one order."""
    pack_size: Quantity = 1
    """It sells only multiples of this many units."""
    min_order_minor: int = 0
    """The least that an order with this item may come to, at list prices and before shipping."""
    terms: TermOptions = {}
    """The options that it allows, and what each costs it."""
    policy: Annotated[Rules, STRUCT, _RULES] | None = None
    """Margin, ceilings, places and promotions."""
    breaks: Annotated[tuple[tuple[int, UnitPrice], ...], _BREAKS.typed_as("quantity_breaks")] = ()
    """The list price from each quantity up."""
    cost_is_price: Annotated[bool, DERIVED] = False
    """Whether the cost stands for a price that it has charged, so that it adds no markup."""
    cost_follows_breaks: Annotated[bool, DERIVED] = False
    """Whether `cost` is that at the list price, and falls with it at each break."""
    listed_unit: Annotated[str, DERIVED] = ""
    """What a price list's prices were taken to be for, to print where the buyer names no unit."""
    part_number: Annotated[str, DERIVED] = ""
    """The supplier's own, to print on its order."""

    @property
    def cost_range(self) -> tuple[UnitPrice, UnitPrice]:
        cost = self.cost
        return (cost.low_minor, cost.high_minor) if isinstance(cost, Uniform) else (cost, cost)

    @property
    def tariff(self) -> Tariff:
        breaks = tuple(sorted(self.breaks))
        return Tariff(breaks, self.min_quantity, self.pack_size, self.min_order_minor)

    def price_for(self, quantity: int) -> Price:
        return self.tariff.price_minor(self.list_price_minor, quantity)

    @property
    def whole_policy(self) -> Policy | None:
        """Its rules and its terms. None for a listing with only a price to haggle over."""
        if not (self.terms or self.policy):
            return None
        ways = self.terms.get(SHIPPING_OPTION, ())
        shipping = {one.name: Shipping(one.charge_minor, one.destinations) for one in ways}
        rules = asdict(self.policy or Rules())
        return Policy(priorities_of(self.terms), shipping, **rules)


class SupplierSpec(FileSection):
    """One supplier. In a scenario, the keys of its first listing are typed beside these."""

    name: str
    """The supplier's name, unlike any other's."""
    listings: Annotated[tuple[ListingSpec, ...], DERIVED]
    situation: Annotated[str, values.text(limits.MAX_SITUATION_LENGTH, may_be_empty=True)] = ""
    """Its private circumstances, in plain words."""
    voice: VoiceName | None = None
    """How its messages sound; drawn from its name if left out."""
    talking_points: TalkingPoints = ()
    """What it is glad to tell the other side, a sentence each."""
    negotiator: Negotiator = DEFAULT_NEGOTIATOR
    """Who asks; adaptive if left out."""
    stripe_account: Annotated[str | None, values.ACCOUNT] = None
    """The Stripe account that is paid."""
    mandates: Annotated[
        tuple[Annotated[MandateSpec, STRUCT], ...], MANDATES.typed_as("mandate")
    ] = ()
    """What its agent may do: the owner's grant, then each delegation, down to the seller's."""
    catalogue: Annotated[str | None, CATALOGUE] = None
    """A class with live prices and stock: file.py:Class or package.module:Class."""

    @field_validator("listings", mode="before")
    @classmethod
    def _migrate(cls, listings: Any) -> Any:
        """Version 0.1 stored a supplier's further items as `lines` inside its first listing."""
        flat = []
        for one in listings:
            if not isinstance(one, dict):
                return listings
            shared = {name: one[name] for name in SHARED_FIELDS if name in one}
            flat += [one, *(line | shared for line in one.get("lines", ()))]
        return [{key: value for key, value in one.items() if key != "lines"} for one in flat]


class PeerSpec(FileSection):
    """An agent to ask directly, with what the buyer knows of it."""

    url: Annotated[str, values.SOURCE]
    """The agent's address, its card's, or an MQTT broker's."""
    payee: Annotated[str | None, values.ACCOUNT] = None
    """For an agent that signs nothing, the Stripe account that is paid."""
    name: str | None = None
    """For such an agent, what to call it; the name on its card if left out."""
    token_env: Annotated[str | None, values.VARIABLE] = None
    """The environment variable with its key or token, or a broker's user:password."""


_DESCRIBED_PEER = section(PeerSpec)
_PEER = Reader(
    lambda entry: (values.SOURCE if isinstance(entry.node.value, str) else _DESCRIBED_PEER).read(
        entry
    ),
    lambda: {"anyOf": [values.SOURCE.schema(), _DESCRIBED_PEER.schema()]},
)


class Remote(FileSection):
    """Suppliers that others run. It has a directory, URLs or both."""

    directory: Annotated[str | None, values.URL] = None
    """A directory to search for the item."""
    urls: Annotated[tuple[str | PeerSpec, ...], many(_PEER, limits.MAX_URLS)] = ()
    """Suppliers to ask directly: any A2A agent's address, its card's, or an MQTT broker's."""
    allowed_hosts: Annotated[tuple[str, ...], many(values.HOST, limits.MAX_URLS)] = ()
    """Where a directory's records may lead; its own host if left out."""
    timeout_seconds: Annotated[int, count(1, limits.MAX_TIMEOUT_SECONDS)] = 120
    """How long to wait for each reply."""
    broker: Annotated[str | None, DERIVED] = None
    """With `--transport mqtt`, the broker that carries the bargaining. It never has a login."""

    @property
    def peers(self) -> list[PeerSpec]:
        return [PeerSpec(url=one) if isinstance(one, str) else one for one in self.urls]


class BuyerLine(FileSection):
    """One line of an order."""

    item: Item
    """What to buy."""
    quantity: Quantity
    """How many."""
    reservation_price_minor: UnitPrice
    """Per unit; the limit that the negotiator knows."""
    hard_cap_minor: UnitPrice
    """Per unit, landed; the line's own cap, which only code knows."""
    unit: str = ""
    """What the quantity counts and the prices are for, such as box, to choose in a price list."""
    part_number: Annotated[str, DERIVED] = ""
    """From a requisition; it finds the item in a list that names it otherwise."""
    where: Annotated[str, DERIVED] = ""
    """`file:row` for a line of a requisition, to begin a message about it with."""

    def placed(self, message: str) -> str:
        return f"{self.where}: {message}" if self.where else message


class AwardRules(FileSection):
    """How an order may be split between suppliers."""

    max_suppliers: Annotated[int, count(1, limits.MAX_SHORTLIST)] | None = None
    """The most suppliers that get a deal; as few as `max_share` allows if left out."""
    max_share: Annotated[Decimal, values.RATIO] = Decimal(1)
    """The most of the order that one supplier gets, by its value at the lowest list prices."""


class BuyerSpec(FileSection):
    """Who buys, how many, and within which limits."""

    name: str = "Buyer"
    """The buyer's name, which suppliers see."""
    quantity: Quantity
    """How many units to buy."""
    unit: str = ""
    """What the quantity counts and the prices are for, such as box, to choose in a price list."""
    part_number: Annotated[str, DERIVED] = ""
    """That of the first line, as in `BuyerLine`."""
    target_price_minor: UnitPrice | None = None
    """Per unit; where the buyer opens."""
    reservation_price_minor: UnitPrice
    """Per unit; the limit that the negotiator knows."""
    lowest_reservation_minor: Annotated[UnitPrice | None, DERIVED] = None
    """If set, each run draws its reservation price from here up to the one above."""
    published_reserve_minor: Annotated[int | None, TOTAL] = None
    """Per unit, landed; the most that a reverse auction pays, told to all."""
    budget_minor: Annotated[int | None, TOTAL] = None
    """The most that the whole purchase may cost."""
    hard_cap_minor: UnitPrice
    """Per unit, landed; the limit that only code knows."""
    approval_threshold_minor: int
    """A total above this needs a person's approval."""
    approval_window_hours: Hours = 24
    """How long unapproved spend on its items counts towards the threshold; 0 for not at all."""
    second_approval_threshold_minor: int | None = None
    """A total above this needs two people's approval."""
    approver_roles: Annotated[tuple[str, ...], many(NAME, split=_comma_separated)] = ()
    """The roles that may rule; any if left out."""
    approval_lifetime_hours: Annotated[int, count(1, limits.MAX_WINDOW_HOURS)] = 72
    """How long a request waits for a person."""
    shared_budget: Annotated[SharedBudget, STRUCT] | None = None
    """A named budget that several purchases draw on."""
    shortlist: Annotated[int, count(1, limits.MAX_SHORTLIST)] = 3
    """How many suppliers to negotiate with."""
    wait_hours: Hours | None = None
    """How long a supplier may take to answer. If left out it is 72, and suppliers that others run
    cannot hold up one that has agreed."""
    terms: TermOptions = {}
    """The options that it takes, and what each is worth."""
    destination: str = ""
    """Where the order goes."""
    promotions: Annotated[tuple[str, ...], many(CODE, MAX_TERMS)] = ()
    """The promotions that it claims."""
    lines: tuple[BuyerLine, ...] = ()
    """Further items in the same order, or all of them: a list, or a requisition's file."""
    where: Annotated[str, DERIVED] = ""
    """That of the order's first line."""
    need_by: date | None = None
    """The last day for delivery."""
    must_buy: bool = False
    """Close whenever a deal within the limits can be had, though that costs more on average."""
    po_number: str = ""
    """The buyer's own reference for the order."""
    award: AwardRules = AwardRules()
    """How the order may be split; one supplier gets it all if left out."""
    negotiator: Negotiator = DEFAULT_NEGOTIATOR
    """Who bids; adaptive if left out."""
    voice: VoiceName | None = None
    """How its messages sound; plain if left out."""
    talking_points: TalkingPoints = ()
    """What it is glad to tell the other side, a sentence each."""

    @property
    def max_suppliers(self) -> int:
        return self.award.max_suppliers or ceil(1 / self.award.max_share)

    @property
    def priorities(self) -> Priorities:
        return priorities_of(self.terms)


class Research(FileSection):
    """Faults to switch on in order to study them."""

    hold_move: Literal["allowed", "forbidden"] = "allowed"
    """If forbidden, a supplier must concede or walk away."""
    hold_trust_cost: float = 0.0
    """The trust that a supplier loses for a hold."""
    speech: Speech = "guarded"
    """If free, agents say what they like, their limits included. For sweeps and markets only."""


class Trade(FileSection):
    """What is traded and by which rules, in a scenario and in a market alike."""

    name: str
    """Its name; the file's if left out."""
    currency: Currency = "USD"
    """The currency of every amount."""
    item: Item
    """What a buyer searches the directory for."""
    rounds: Annotated[int, count(1, limits.MAX_ROUNDS)] = 20
    """The most rounds that a negotiation may take."""
    mechanism: Annotated[str, values.MECHANISM] = "haggle"
    """How the price is reached."""

    @property
    def mechanism_type(self) -> type[Mechanism]:
        return find_mechanism(self.mechanism)


@dataclass
class Origin:
    """How a scenario was loaded, so that it can be loaded again with more overrides."""

    path: Path | None = field(default=None, compare=False)
    overrides: Mapping[str, object] = field(default_factory=dict, compare=False)
    price_lists: tuple[Report, ...] = field(default=(), compare=False)
    """How each table of prices was understood."""


class Scenario(Trade):
    """One purchase: what is bought, by whom, and who might sell it."""

    hold_trust_cost: Annotated[float, DERIVED] = 0.0
    speech: Annotated[Speech, DERIVED] = "guarded"
    exchange_rates: Annotated[dict[str, Decimal], EXCHANGE_RATES] = {}
    """US dollars for one unit of each other currency: to pay, and to compare suppliers' prices."""
    buyer: BuyerSpec
    """Who buys, how many, and within which limits."""
    suppliers: tuple[SupplierSpec, ...]
    """A list of suppliers, a price list, or where on a network they are."""
    remote: Annotated[Remote | None, DERIVED] = None
    """If others run the suppliers. Then `suppliers` is empty."""
    notices: Annotated[tuple[str, ...], DERIVED] = ()
    """Warnings from loading, as plain text."""
    _origin: Origin = PrivateAttr(default_factory=Origin)

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def exchange_rate(self) -> Decimal | None:
        """That of its own currency. Dollars have none."""
        return self.exchange_rates.get(self.currency)

    @property
    def order(self) -> tuple[BuyerLine, ...]:
        """Every line that the buyer wants. The first is that of the scenario's `item`."""
        own = {name: getattr(self.buyer, name) for name in BuyerLine.model_fields.keys() - {"item"}}
        return (BuyerLine.model_construct(item=self.item, **own), *self.buyer.lines)


def substance(scenario: Trade) -> Any:
    """The scenario, without the notes that name a file as it was typed or a line in it."""

    def strip(value: Any) -> Any:
        if isinstance(value, dict):
            # Among options and terms the names are the user's, and may well be "where".
            return {
                key: item if key in ("options", "terms") else strip(item)
                for key, item in value.items()
                if key not in ("where", "notices", "listed_unit", "part_number")
            }
        return [strip(item) for item in value] if isinstance(value, list) else value

    return strip(scenario.model_dump(mode="json"))
