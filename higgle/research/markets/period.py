"""One period's trade: the buyers take turns, and each purchase is booked as it ends.

Purchases that cannot affect one another may be under way together, so that their model calls
overlap. A buyer that could meet the effects of an unfinished purchase waits for it. The results are
therefore those of strict turns, however the calls are timed.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Sequence
from inspect import isawaitable
from math import inf
from typing import TYPE_CHECKING

from msgspec.structs import replace

from higgle.research.markets import reputation
from higgle.research.markets.equilibrium import Equilibrium, equilibrium
from higgle.research.markets.search import MarketDirectory
from higgle.research.markets.traders import Book, Shopper, Stall, Stock
from higgle.research.markets.trip import Trip
from negotiation.hooks import Dealing
from protocol.seeds import derive_seed, happens
from settlement.ledger import MemoryLedger
from settlement.rails.memory import MemoryRail

if TYPE_CHECKING:
    from higgle.research.markets.market import Market


class Period:
    """`buyers` is the sum of the buyers' books for it. `asks_minor` counts the last asks."""

    def __init__(self, market: "Market", listed: Sequence[Stall]) -> None:
        self.form, self.world, self.hiring = market.form, market.world, market.hiring
        self.number, self.listed, self.mechanism = market.period, listed, market.mechanism
        self._market = market
        self._seed = seed = derive_seed(market.seed, "period", str(self.number))
        self.shoppers = [
            n for n in market.shoppers if happens(n.group.demand, seed, "wants", n.name)
        ]
        self.shoppers.sort(key=lambda one: derive_seed(seed, "turn", one.name))
        self.demand = sum([one.quantity for one in self.shoppers])
        self.smallest = min([one.quantity for one in self.shoppers], default=1)
        self.equilibrium = self._equilibrium_with(listed)
        # What those who left could have brought is lost, and so counts against efficiency.
        gone = market.roster.gone
        best = self._equilibrium_with([*listed, *gone]) if gone else self.equilibrium
        self.best_gains_minor = best.gains_minor
        self.directory = MarketDirectory(self.form, listed, seed)
        # Books of its own, so that memory does not grow with the periods.
        self.world.ledger, self.rail = MemoryLedger(), MemoryRail()
        self.buyers = Book()
        self.asks_minor = Counter[int]()
        self._stocks: dict[Stall, Stock] = {}
        self._reports: list[reputation.Report] = []
        is_held = any(one.group.holds_out for one in listed)
        self._supply = sum([inf if n.stock is None or not is_held else n.stock for n in listed])
        self._demand_to_come, self._demand_under_way = self.demand, 0
        self._under_way: deque[tuple[Trip, asyncio.Future[object]]] = deque()

    async def trade(self, on_trip: Callable[[Trip], None]) -> None:
        for stall in self.listed:
            stall.book.expenses_minor = stall.fixed_cost_minor
        for stall in self.directory.sponsors:
            stall.book.expenses_minor += stall.placement_minor
        try:
            for turn, shopper in enumerate(self.shoppers):
                while (trip := self._next_trip(shopper, turn)) is None:
                    await self._end_oldest(on_trip)
                await self._set_off(trip, on_trip)
            while self._under_way:
                await self._end_oldest(on_trip)
        except Exception:
            # Calls that are out will be billed, so they must be counted.
            await asyncio.gather(*[task for _, task in self._under_way], return_exceptions=True)
            raise
        reputation.update(self.listed, self._reports, self.form)

    def stock_of(self, stall: Stall) -> Stock:
        if stall not in self._stocks:
            self._stocks[stall] = Stock(stall.group.reneges, self._seed)
        return self._stocks[stall]

    def worth_asking(self, shopper: Shopper) -> int:
        """A buyer that knows nothing yet of prices, or pays nothing to ask, fills its shortlist."""
        known, most = self._market.expectations, shopper.group.shortlist
        unit_cost = self.form.directory.search_cost_minor / shopper.quantity
        return known.worth_asking(shopper.value_minor, unit_cost, most) if known else most

    def _equilibrium_with(self, stalls: Sequence[Stall]) -> Equilibrium:
        demand = [(one.value_minor, one.quantity) for one in self.shoppers]
        return equilibrium(demand, [(one.cost_minor, one.stock) for one in stalls])

    def _next_trip(self, shopper: Shopper, turn: int) -> Trip | None:
        """None while it must wait for a purchase that is under way."""
        supply, demand = self._supply - self.buyers.units, self._demand_to_come
        if self._under_way and (
            len(self._under_way) >= self._market.at_once or supply - self._demand_under_way < demand
        ):
            return None
        seed = derive_seed(self._seed, "purchase", shopper.name)
        if (shown := self.directory.search(shopper, turn, seed)) is None:
            return None
        self._demand_to_come -= shopper.quantity
        self._demand_under_way += shopper.quantity
        return Trip(self, shopper, shown, turn, seed, shortage=max(1 - supply / demand, 0.0))

    async def _set_off(self, trip: Trip, on_trip: Callable[[Trip], None]) -> None:
        if self._market.at_once > 1:
            self._under_way.append((trip, asyncio.ensure_future(self._travel(trip))))
            # It runs as far as its first call, and frees the stock that it has not shortlisted.
            await asyncio.sleep(0)
        else:
            await self._travel(trip)
            await self._end(trip, on_trip)

    async def _travel(self, trip: Trip) -> object:
        if not trip.shown:
            return None
        return trip.begin().run() if self._market.is_coded else await trip.begin().run_async()

    async def _end_oldest(self, on_trip: Callable[[Trip], None]) -> None:
        trip, task = self._under_way.popleft()
        await task
        await self._end(trip, on_trip)

    async def _end(self, trip: Trip, on_trip: Callable[[Trip], None]) -> None:
        trip.finish()
        self._demand_under_way -= trip.shopper.quantity
        self._book(trip)
        self._remember(trip)
        on_trip(trip)
        await self._teach(trip)

    def _book(self, trip: Trip) -> None:
        shopper, own = trip.shopper, Book(purchases=1, expenses_minor=trip.search_cost_minor)
        for stall in trip.asked:
            stall.book.purchases += 1
        if trip.deal and (winner := trip.winner):
            units, paid = shopper.quantity, trip.deal.terms.total_minor
            own.add_deal(units, paid, units * shopper.value_minor - paid)
            winner.book.add_deal(units, paid, paid - units * winner.cost_minor)
            self.directory.note_sale(winner)
            if (budget := shopper.brief.budget_minor) is not None:
                shopper.brief = replace(shopper.brief, budget_minor=budget - paid)
        shopper.book.add(own)
        self.buyers.add(own)

    def _remember(self, trip: Trip) -> None:
        """What the purchase showed of its suppliers, and of prices."""
        shopper = trip.shopper
        for session in trip.log.sessions.values():
            stall = trip.shown[session.supplier]
            if session.breaches:
                self._reports.append((stall, session.trust))
                shopper.favourite = None if shopper.favourite is stall else shopper.favourite
            elif stall is trip.winner:
                self._reports.append((stall, None))
                shopper.favourite = stall if shopper.group.loyalty else None
            if self.form.directory.search_cost_minor:
                ask = session.ask
                self.asks_minor[int(ask.unit_price_minor) if ask else stall.price_minor] += 1

    async def _teach(self, trip: Trip) -> None:
        """Call `learn`. A supplier that lost is not told the winner's price."""
        shopper, winner = trip.shopper, trip.winner
        price = int(trip.deal.terms.unit_price_minor) if trip.deal else None
        lost = Dealing(False, None, 0, shopper.quantity, shopper.name, self.number)
        if learn := getattr(shopper.negotiator, "learn", None):
            breached = tuple(one.supplier for one in trip.log.sessions.values() if one.breaches)
            own = replace(lost, counterparty=winner and winner.name, breached=breached)
            await answer_of(learn(_won(own, price, shopper.value_minor - price) if price else own))
        for stall in trip.asked:
            for learn in stall.learners():
                got = price if stall is winner else None
                await answer_of(learn(_won(lost, got, got - stall.cost_minor) if got else lost))


def _won(dealing: Dealing, price_minor: int, margin_minor: int) -> Dealing:
    surplus = margin_minor * dealing.quantity
    return replace(dealing, deal=True, unit_price_minor=price_minor, surplus_minor=surplus)


async def answer_of(given: object) -> object:
    """A hook may be `async`."""
    return await given if isawaitable(given) else given
