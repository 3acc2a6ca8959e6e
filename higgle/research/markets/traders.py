"""The members of a market: their drawn traits, and what they carry from period to period."""

from collections import deque
from collections.abc import Callable, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from negotiation.hooks import Dealing
from negotiation.trust import INITIAL_TRUST
from negotiation.view import Negotiator
from protocol.money import MAX_AMOUNT_MINOR
from protocol.seeds import derive_seed, draw_between, happens
from protocol.terms import Line
from scenarios.population import BuyerGroup, Population, Range, SupplierGroup
from supplier_agents.inventory import MemoryInventory


class Book(Struct, gc=False):
    """One trader's dealings. `money_minor` was paid for goods, or received for them.

    A buyer's `expenses_minor` are its search costs, and a supplier's its fixed costs and fees.
    """

    purchases: int = 0
    deals: int = 0
    units: int = 0
    money_minor: int = 0
    surplus_minor: int = 0
    expenses_minor: int = 0

    @property
    def profit_minor(self) -> int:
        return self.surplus_minor - self.expenses_minor

    def add_deal(self, units: int, money_minor: int, surplus_minor: int) -> None:
        self.deals += 1
        self.units += units
        self.money_minor += money_minor
        self.surplus_minor += surplus_minor

    def add(self, other: "Book") -> None:
        self.purchases += other.purchases
        self.deals += other.deals
        self.units += other.units
        self.money_minor += other.money_minor
        self.surplus_minor += other.surplus_minor
        self.expenses_minor += other.expenses_minor


class Shopper(Struct, eq=False, kw_only=True):
    """The budget in `brief` is what is left of it. It has a `negotiator` only if that one lasts."""

    name: str
    group: BuyerGroup
    quantity: int
    value_minor: int
    hard_cap_minor: int
    brief: Brief
    negotiator: Negotiator | None = None
    favourite: "Stall | None" = None
    book: Book = field(default_factory=Book)

    @property
    def mandate(self) -> Mandate:
        """Nobody is there to approve a deal, so there is no threshold."""
        caps = (replace(self.brief.lines[0], unit_price_minor=self.hard_cap_minor),)
        return Mandate(caps, MAX_AMOUNT_MINOR, 0, self.brief.budget_minor)


class Stock(MemoryInventory):
    """One period's stock. A supplier that reneges says, once it is accepted, that it has none."""

    def __init__(self, reneges: float = 0.0, seed: int = 0) -> None:
        super().__init__()
        self._reneges = reneges
        self._seed = seed

    def sell(self, session_id: str, now: int) -> bool:
        reneges = self._reneges and happens(self._reneges, self._seed, session_id)
        return not reneges and super().sell(session_id, now)


class Stall(Struct, eq=False, kw_only=True):
    """A supplier in a market. It has a `negotiator` only if that one lasts.

    `book` is this period's, `last` the one before, and `total` all the finished ones. `claimed` is
    how many units the purchases under way may yet take.
    """

    name: str
    group: SupplierGroup
    seed: int
    cost_minor: int
    first_price_minor: int
    price_minor: int
    stock: int | None
    enters: int
    enters_at_profit_minor: int | None
    fixed_cost_minor: int
    placement_minor: int
    claimed_price_minor: int | None
    reputation: float = INITIAL_TRUST
    negotiator: Negotiator | None = None
    pricing: object = None
    entered: int | None = None
    left: int | None = None
    claimed: int = 0
    book: Book = field(default_factory=Book)
    last: Book | None = None
    total: Book = field(default_factory=Book)
    profits_minor: deque[int] = field(default_factory=deque)

    def learners(self) -> list[Callable[[Dealing], object]]:
        """The `learn` of its negotiator, and of its pricing rule."""
        agents = {id(one): one for one in (self.negotiator, self.pricing)}.values()
        return [learn for one in agents if (learn := getattr(one, "learn", None))]

    def has(self, units: int) -> bool:
        """Whether so many are left, once the purchases that are over have taken theirs."""
        return self.stock is None or self.stock - self.book.units >= units

    def is_contested(self, units: int) -> bool:
        """Whether a purchase under way could change what another buyer would meet here."""
        return bool(self.claimed) and not (
            self.negotiator is None and self.has(self.claimed + units)
        )


def draw_shoppers(form: Population, seed: int) -> Iterator[Shopper]:
    for group in form.buyers:
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own = derive_seed(seed, "buyer", name)
            value = draw_between(*group.reservation_price, own, "reservation")
            quantity = draw_between(*group.quantity, own, "quantity")
            brief = Brief(
                buyer=name,
                lines=(Line(form.item, quantity, value),),
                currency=form.currency,
                rounds=form.rounds,
                shortlist=group.shortlist,
                target_price_minor=_draw(group.target_price, own, "target"),
                budget_minor=_draw(group.budget, own, "budget"),
                hold_trust_cost=form.research.hold_trust_cost,
                must_buy=group.must_buy,
            )
            yield Shopper(
                name=name,
                group=group,
                quantity=quantity,
                value_minor=value,
                hard_cap_minor=_draw(group.hard_cap, own, "cap") or value,
                brief=brief,
            )


def draw_stalls(form: Population, seed: int) -> Iterator[Stall]:
    for group in form.suppliers:
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own = derive_seed(seed, "supplier", name)
            price = draw_between(*group.list_price, own, "list price")
            yield Stall(
                name=name,
                group=group,
                seed=derive_seed(own, "pricing"),
                cost_minor=draw_between(*group.cost, own, "cost"),
                first_price_minor=price,
                price_minor=price,
                stock=_draw(group.stock, own, "stock"),
                enters=draw_between(*group.enters, own, "enters"),
                enters_at_profit_minor=_draw(group.enters_at_profit, own, "enters at"),
                fixed_cost_minor=draw_between(*group.fixed_cost, own, "fixed cost"),
                placement_minor=draw_between(*group.placement, own, "placement"),
                claimed_price_minor=_draw(group.claims.list_price, own, "claimed price"),
            )


def _draw(ends: Range | None, seed: int, trait: str) -> int | None:
    return None if ends is None else draw_between(*ends, seed, trait)
