"""One replication of a market, which its caller steps a period at a time or runs to its end."""

from collections.abc import Mapping
from statistics import fmean
from typing import Protocol, cast

from buyer_agent.mechanisms.mechanism import Mechanism
from higgle.research.markets.habits import Expectations
from higgle.research.markets.hiring import Hiring
from higgle.research.markets.period import Period, answer_of
from higgle.research.markets.roster import Roster
from higgle.research.markets.traders import Book, Stall, draw_shoppers, draw_stalls
from higgle.research.markets.trip import Trip
from higgle.world.world import World
from negotiation.hooks import PriceView
from protocol.errors import HiggleError
from protocol.money import MAX_AMOUNT_MINOR
from scenarios.population import Population


class Observer(Protocol):
    """Is shown each purchase in its turn, and each period before its books are closed."""

    def on_trip(self, period: Period, trip: Trip) -> None: ...

    def on_period(self, period: Period) -> None: ...


class Market:
    """Its world's clock stands still: stock is freed by withdrawals, and never by time.

    Where it `is_coded`, no negotiator takes time to answer. Up to `at_once` purchases may be under
    way together. A hook that fails in `learn` or `set_price` raises `HiggleError`.
    """

    def __init__(
        self,
        form: Population,
        seed: int,
        world: World,
        observer: Observer | None = None,
        *,
        is_coded: bool = False,
        at_once: int = 1,
    ) -> None:
        self.form, self.seed, self.world = form, seed, world
        self.is_coded, self.at_once = is_coded, at_once
        self.period = 0
        self.hiring = Hiring(form)
        self.roster = Roster(draw_stalls(form, seed))
        self.shoppers = list(draw_shoppers(form, seed))
        for shopper in self.shoppers:
            self.hiring.seat_buyer(shopper)
        self.mechanism = self._mechanism()
        self.expectations: Expectations | None = None
        self._observer = observer
        self._dearest_minor = MAX_AMOUNT_MINOR // max(one.quantity[1] for one in form.buyers)
        self._demand, self._sold, self._smallest = 0, 0, 1
        self._prices_minor: tuple[int, ...] = ()
        self._mean_price_minor: float | None = None

    @property
    def is_over(self) -> bool:
        return self.period == self.form.periods

    async def run(self) -> None:
        while not self.is_over:
            self.open()
            await self.trade()

    def open(self) -> None:
        """Begin the next period. Suppliers enter, and are then in `roster.listed`."""
        self.period += 1
        if entrants := self.roster.admit(self.period):
            for stall in entrants:
                self.hiring.seat_supplier(stall)
            self.mechanism = self._mechanism()

    def view_of(self, stall: Stall) -> PriceView:
        """Its own traits and books, and what anyone could see of the last period."""
        last, stock = stall.last or Book(), stall.stock
        return PriceView(
            period=self.period,
            periods=self.form.periods,
            currency=self.form.currency,
            seed=stall.seed,
            cost_minor=stall.cost_minor,
            first_price_minor=stall.first_price_minor,
            list_price_minor=stall.price_minor,
            stock=stock,
            reputation=stall.reputation,
            is_new=stall.last is None,
            asked=last.purchases,
            deals=last.deals,
            sold=last.units,
            sold_out=last.units > 0 and stock is not None and stock - last.units < self._smallest,
            revenue_minor=last.money_minor,
            profit_minor=last.profit_minor,
            market_demand=self._demand,
            market_sold=self._sold,
            market_prices_minor=self._prices_minor,
            mean_price_minor=self._mean_price_minor,
        )

    async def trade(self, prices_minor: Mapping[Stall, int] | None = None) -> None:
        """Set the list prices, but for those that are given, and play the period to its end."""
        given, listed = prices_minor or {}, self.roster.listed
        for stall in listed:
            if stall in given:
                stall.price_minor = given[stall]
            elif set_price := getattr(stall.pricing, "set_price", None):
                stall.price_minor = cast(int, await answer_of(set_price(self.view_of(stall))))
                if stall.price_minor > self._dearest_minor:
                    raise HiggleError(
                        f"`set_price` gave {stall.name} a price at which no order can be made. "
                        f"Return at most {self._dearest_minor:,} minor units."
                    )
        period, observer = Period(self, listed), self._observer
        await period.trade(lambda trip: observer.on_trip(period, trip) if observer else None)
        if self.roster.dismiss(self.period):
            self.mechanism = self._mechanism()
        if observer:
            observer.on_period(period)
        self._close(period)

    def _close(self, period: Period) -> None:
        for stall in period.listed:
            stall.total.add(stall.book)
            stall.last, stall.book = stall.book, Book()
        self._demand, self._sold = period.demand, period.buyers.units
        self._smallest = period.smallest
        self._prices_minor = tuple(sorted([one.price_minor for one in period.listed]))
        self._mean_price_minor = fmean(self._prices_minor) if period.listed else None
        if period.asks_minor:
            self.expectations = Expectations(period.asks_minor)

    def _mechanism(self) -> Mechanism:
        """Bidders know the range of costs of those who are in the market, and of nobody else."""
        costs = [cost for one in self.roster.listed for cost in one.group.cost]
        return self.form.mechanism_type(min(costs, default=0), max(costs, default=0))
