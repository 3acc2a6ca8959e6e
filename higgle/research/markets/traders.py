"""The members of a market: their drawn traits, and what they carry from period to period."""

from collections.abc import Iterator

from msgspec import Struct

from buyer_agent.auction import Auction
from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from directory.listing import Listing
from negotiation.trust import INITIAL_TRUST
from protocol.money import MAX_AMOUNT_MINOR
from protocol.seeds import derive_seed, draw_between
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
        return Mandate(self.hard_cap_minor, MAX_AMOUNT_MINOR, 0, self.brief.budget_minor)


class Stock(MemoryInventory):
    """One period's stock. A supplier that reneges says, once it is accepted, that it has none."""

    def __init__(self, reneges: float, seed: int) -> None:
        super().__init__()
        self._reneges = reneges
        self._seed = seed

    def sell(self, session_id: str, now: int) -> bool:
        return not happens(self._reneges, self._seed, session_id) and super().sell(session_id, now)


class Seller(Struct):
    group: int
    listing: Listing
    product: Product
    enters: int
    stock: Stock
    reputation: float = INITIAL_TRUST


def happens(chance: float, seed: int, *path: str) -> bool:
    return draw_between(0, _CHANCES - 1, seed, *path) < chance * _CHANCES


def cost_range(form: Population) -> Range:
    return min(g.cost[0] for g in form.suppliers), max(g.cost[1] for g in form.suppliers)


def draw_shoppers(form: Population, seed: int) -> Iterator[Shopper]:
    auction = None if form.mechanism == "haggle" else Auction(form.mechanism, *cost_range(form))
    for index, group in enumerate(form.buyers):
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own = derive_seed(seed, "buyer", name)
            reservation = draw_between(*group.reservation_price, own, "reservation")
            brief = Brief(
                buyer=name,
                item=form.item,
                currency=form.currency,
                quantity=draw_between(*group.quantity, own, "quantity"),
                rounds=form.rounds,
                shortlist=group.shortlist,
                reservation_price_minor=reservation,
                target_price_minor=_draw(group.target_price, own, "target"),
                budget_minor=_draw(group.budget, own, "budget"),
                auction=auction,
                hold_trust_cost=form.research.hold_trust_cost,
            )
            yield Shopper(index, brief, _draw(group.hard_cap, own, "cap") or reservation)


def draw_sellers(form: Population, seed: int) -> Iterator[Seller]:
    for index, group in enumerate(form.suppliers):
        for number in range(1, group.count + 1):
            name = f"{group.name} {number}"
            own, did = derive_seed(seed, "supplier", name), f"supplier {name}"
            price = draw_between(*group.list_price, own, "list price")
            cost = draw_between(*group.cost, own, "cost")
            yield Seller(
                index,
                Listing(name, did, did, "", form.item, form.currency, price),
                Product(form.item, form.currency, price, cost, _draw(group.stock, own, "stock")),
                draw_between(*group.enters, own, "enters"),
                Stock(group.reneges, own),
            )


def _draw(ends: Range | None, seed: int, trait: str) -> int | None:
    return None if ends is None else draw_between(*ends, seed, trait)
