"""The members of a market: their drawn traits, and what they carry from period to period."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.mechanisms.mechanism import Mechanism
from negotiation.trust import INITIAL_TRUST
from protocol.money import MAX_AMOUNT_MINOR
from protocol.seeds import derive_seed, draw_between
from protocol.terms import Line
from scenarios.population import Population, Range
from supplier_agents.inventory import MemoryInventory
from supplier_agents.policy import Product

_CHANCES = 1_000_000


class Shopper(Struct):
    """`group` is an index into the file's buyers. The budget in `brief` is what is left of it."""

    group: int
    brief: Brief
    hard_cap_minor: int

    @property
    def mandate(self) -> Mandate:
        """Nobody is there to approve a deal, so there is no threshold."""
        caps = (replace(self.brief.lines[0], unit_price_minor=self.hard_cap_minor),)
        return Mandate(caps, MAX_AMOUNT_MINOR, 0, self.brief.budget_minor)


class Stock(MemoryInventory):
    """One period's stock. A supplier that reneges says, once it is accepted, that it has none."""

    def __init__(self, reneges: float, seed: int) -> None:
        super().__init__()
        self._reneges = reneges
        self._seed = seed

    def sell(self, session_id: str, now: int) -> bool:
        reneges = self._reneges and happens(self._reneges, self._seed, session_id)
        return not reneges and super().sell(session_id, now)


class Seller(Struct):
    group: int
    name: str
    product: Product
    enters: int
    reputation: float = INITIAL_TRUST


def happens(chance: float, seed: int, *path: str) -> bool:
    return draw_between(0, _CHANCES - 1, seed, *path) < chance * _CHANCES


def mechanism_of(form: Population) -> Mechanism:
    costs = [cost for group in form.suppliers for cost in group.cost]
    return form.mechanism_type(min(costs), max(costs))


def draw_shoppers(form: Population, seed: int) -> Iterator[Shopper]:
    mechanism = mechanism_of(form)
    for index, group in enumerate(form.buyers):
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own = derive_seed(seed, "buyer", name)
            reservation = draw_between(*group.reservation_price, own, "reservation")
            brief = Brief(
                buyer=name,
                lines=(
                    Line(form.item, draw_between(*group.quantity, own, "quantity"), reservation),
                ),
                currency=form.currency,
                rounds=form.rounds,
                shortlist=group.shortlist,
                target_price_minor=_draw(group.target_price, own, "target"),
                budget_minor=_draw(group.budget, own, "budget"),
                mechanism=mechanism,
                hold_trust_cost=form.research.hold_trust_cost,
            )
            yield Shopper(index, brief, _draw(group.hard_cap, own, "cap") or reservation)


def draw_sellers(form: Population, seed: int) -> Iterator[Seller]:
    for index, group in enumerate(form.suppliers):
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own = derive_seed(seed, "supplier", name)
            price = draw_between(*group.list_price, own, "list price")
            cost = draw_between(*group.cost, own, "cost")
            product = Product(
                form.item, form.currency, price, cost, _draw(group.stock, own, "stock")
            )
            yield Seller(index, name, product, draw_between(*group.enters, own, "enters"))


def _draw(ends: Range | None, seed: int, trait: str) -> int | None:
    return None if ends is None else draw_between(*ends, seed, trait)
