"""From a replication's purchases and periods to the rows of its tables."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple

from higgle.research.journals import has_words
from higgle.research.markets.market import Market
from higgle.research.markets.period import Period
from higgle.research.markets.tables import (
    SCHEMAS,
    AgentRow,
    ListingRow,
    PeriodRow,
    PurchaseRow,
    RunRow,
)
from higgle.research.markets.traders import Book, Stall
from higgle.research.markets.trip import Trip
from higgle.research.runner.spool import Row
from higgle.research.speech.transcript import transcribe
from negotiation.llm.usage import tally
from protocol.rulebook import BUYER, SUPPLIER

# The columns of a message after its price, where it has no words to judge.
_WORDLESS = ("", "", False, None, None, None, None)


class Recorder:
    """Turns one replication into rows, as it goes. `add` is given a table's name, and some rows.

    `key` is the cell and the run. Unless it `keeps_moves`, only messages with words are kept.
    """

    def __init__(
        self, add: Callable[[str, Iterable[Row]], None], key: Row, keeps_moves: bool
    ) -> None:
        self._add, self._key, self._keeps_moves = add, key, keeps_moves
        self._outcomes = Counter[str]()
        self._first_failure = ""
        self._has_spoken = False
        self._calls = 0
        self._model_cost: float | None = 0.0
        self._reneged = self._off_band_minor = 0
        self._final_units = Counter[str]()

    def on_trip(self, period: Period, trip: Trip) -> None:
        shopper, log, stall = trip.shopper, trip.log, trip.winner
        price = int(trip.deal.terms.unit_price_minor) if trip.deal else None
        reneged = any("reneged" in one.breaches for one in log.sessions.values())
        self._outcomes[trip.outcome] += 1
        self._first_failure = self._first_failure or trip.failure
        self._reneged += reneged
        if price is not None:
            self._off_band_minor += shopper.quantity * period.equilibrium.distance_minor(price)
        places = {name: place for place, name in enumerate(trip.shown, 1)}
        asked = [one.name for one in trip.asked]
        row = PurchaseRow(
            period=period.number,
            turn=trip.turn + 1,
            buyer=shopper.name,
            group=shopper.group.name,
            quantity=shopper.quantity,
            value_minor=shopper.value_minor,
            outcome=trip.outcome,
            deal=price is not None,
            supplier=stall.name if stall else None,
            unit_price_minor=price,
            total_minor=trip.deal.terms.total_minor if trip.deal else None,
            cost_minor=stall.cost_minor if stall else None,
            reneged=reneged,
            shown=len(places),
            asked=asked,
            positions=[places[name] for name in asked],
            offers=trip.offers,
            chosen=trip.chosen,
            search_cost_minor=trip.search_cost_minor,
            shortage=trip.shortage,
            model_calls=len(log.calls),
            model_cost=self._cost_of(trip),
        )
        self._keep("purchases", row)
        self._add_messages(trip, (*self._key, period.number, shopper.name), price)

    def on_period(self, period: Period) -> None:
        listed, number = period.listed, period.number
        buyers, sellers = period.buyers, Book()
        for stall in listed:
            sellers.add(stall.book)
            self._keep("listings", _listing(stall, period), stall.book)
        fixed = sum([one.fixed_cost_minor for one in listed])
        row = PeriodRow(
            period=number,
            suppliers=len(listed),
            entered=sum([one.entered == number for one in listed]),
            left=sum([one.left == number for one in listed]),
            purchases=buyers.purchases,
            deals=buyers.deals,
            reneged=self._reneged,
            asked=sellers.purchases,
            demand=period.demand,
            units=buyers.units,
            paid_minor=buyers.money_minor,
            value_minor=buyers.money_minor + buyers.surplus_minor,
            cost_minor=sellers.money_minor - sellers.surplus_minor,
            best_gains_minor=period.best_gains_minor,
            off_band_minor=self._off_band_minor,
            search_cost_minor=buyers.expenses_minor,
            fixed_cost_minor=fixed,
            placement_minor=sellers.expenses_minor - fixed,
            competitive_low_minor=period.equilibrium.low_minor,
            competitive_high_minor=period.equilibrium.high_minor,
            mean_list_price_minor=fmean([one.price_minor for one in listed]) if listed else None,
            concentration=_concentration([one.book.units for one in listed]),
        )
        self._keep("periods", row)
        self._reneged = self._off_band_minor = 0
        if number > period.form.periods - period.form.final_periods:
            self._final_units.update({one.name: one.book.units for one in listed})

    def on_end(self, market: Market) -> None:
        stalls = [one for one in market.roster.everyone if one.entered]
        for one in market.shoppers:
            self._keep(
                "agents", AgentRow(BUYER, one.name, one.group.name, one.value_minor), one.book
            )
        for stall in stalls:
            career = (stall.cost_minor, stall.entered, stall.left, stall.reputation)
            self._keep(
                "agents", AgentRow(SUPPLIER, stall.name, stall.group.name, *career), stall.total
            )
        row = RunRow(
            seed=market.seed,
            failed=self._outcomes["failed"],
            first_failure=self._first_failure,
            outcomes=dict(self._outcomes),
            concentration=_concentration([one.total.units for one in stalls]),
            final_concentration=_concentration(list(self._final_units.values())),
            model_calls=self._calls,
            model_cost=self._model_cost,
        )
        self._keep("runs", row)

    def _keep(self, table: str, *parts: Struct) -> None:
        self._add(table, [sum(map(astuple, parts), self._key)])

    def _cost_of(self, trip: Trip) -> float | None:
        """In US dollars, and added to the run's. It is None if a price is unknown."""
        if not (calls := trip.log.calls):
            return 0.0
        self._calls += len(calls)
        if (usd := tally(calls).cost_usd) is None:
            self._model_cost = None
            return None
        if self._model_cost is not None:
            self._model_cost += float(usd)
        return float(usd)

    def _add_messages(self, trip: Trip, which: Row, price_minor: int | None) -> None:
        """Once anybody has written, the purchases without words are judged too, to compare."""
        log = trip.log
        self._has_spoken = self._has_spoken or has_words(log.moves, log)
        if self._has_spoken and log.moves:
            for table, row in transcribe(log, trip.brief, trip.suppliers, trip.seed, price_minor):
                if price := row.get("unit_price_minor"):
                    row["unit_price_minor"] = int(price)
                self._add(table, [(*which, *map(row.get, SCHEMAS[table].names[len(which) :]))])
        elif self._keeps_moves:
            names, rows = {id: one.supplier for id, one in log.sessions.items()}, []
            for move in log.moves:
                act, supplier = move.act, names[move.session_id]
                price = act.terms.lines[0].unit_price_minor if act.terms else None
                rows.append(
                    (*which, move.round or 1, supplier, act.sender, act.move, price, *_WORDLESS)
                )
            self._add("messages", rows)


def _listing(stall: Stall, period: Period) -> ListingRow:
    return ListingRow(
        period=period.number,
        supplier=stall.name,
        group=stall.group.name,
        list_price_minor=stall.price_minor,
        stock=stall.stock,
        sponsored=stall in period.directory.sponsors,
        reputation=stall.reputation,
    )


def _concentration(units: list[int]) -> float | None:
    """The Herfindahl index: 1 for a monopoly, and 1/n for n equal suppliers."""
    total = sum(units)
    return sum([one * one for one in units]) / total**2 if total else None
