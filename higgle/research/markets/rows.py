"""A market's tables, and what goes in them. docs/markets.md describes each column."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

import pyarrow as pa
from msgspec.structs import astuple

from higgle.research.journals import has_words
from higgle.research.markets.market import Market
from higgle.research.markets.period import Period
from higgle.research.markets.traders import Book
from higgle.research.markets.trip import Trip
from higgle.research.runner.job import FAILURES
from higgle.research.runner.spool import Row
from higgle.research.speech.transcript import transcribe
from higgle.research.tables import in_whole, schema, spoken_schemas
from negotiation.llm.usage import tally
from protocol.rulebook import BUYER, SUPPLIER

_COUNT, _AMOUNT, _TEXT, _REAL = pa.int32(), pa.int64(), pa.string(), pa.float64()
_BOOK = dict.fromkeys(Book.__struct_fields__, _AMOUNT)

SCHEMAS = {
    **{name: in_whole(one) for name, one in spoken_schemas(period=_COUNT, buyer=_TEXT).items()},
    "purchases": schema(
        period=_COUNT,
        turn=_COUNT,
        buyer=_TEXT,
        group=_TEXT,
        quantity=_AMOUNT,
        value_minor=_AMOUNT,
        outcome=_TEXT,
        deal=pa.bool_(),
        supplier=_TEXT,
        unit_price_minor=_AMOUNT,
        total_minor=_AMOUNT,
        cost_minor=_AMOUNT,
        reneged=pa.bool_(),
        shown=_COUNT,
        asked=pa.list_(_TEXT),
        positions=pa.list_(_COUNT),
        offers=pa.list_(_TEXT),
        chosen=_TEXT,
        search_cost_minor=_AMOUNT,
        shortage=_REAL,
        model_calls=_COUNT,
        model_cost=_REAL,
    ),
    "listings": schema(
        period=_COUNT,
        supplier=_TEXT,
        group=_TEXT,
        list_price_minor=_AMOUNT,
        stock=_AMOUNT,
        sponsored=pa.bool_(),
        reputation=_REAL,
        **_BOOK,
    ),
    "periods": schema(
        period=_COUNT,
        **dict.fromkeys(("suppliers", "entered", "left", "purchases", "deals", "reneged"), _COUNT),
        **dict.fromkeys(("asked", "demand", "units", "paid_minor", "value_minor"), _AMOUNT),
        **dict.fromkeys(("cost_minor", "best_gains_minor", "off_band_minor"), _AMOUNT),
        **dict.fromkeys(("search_cost_minor", "fixed_cost_minor", "placement_minor"), _AMOUNT),
        **dict.fromkeys(("competitive_low_minor", "competitive_high_minor"), _AMOUNT),
        mean_list_price_minor=_REAL,
        concentration=_REAL,
    ),
    "agents": schema(
        side=_TEXT,
        name=_TEXT,
        group=_TEXT,
        limit_minor=_AMOUNT,
        entered=_COUNT,
        left=_COUNT,
        reputation=_REAL,
        **_BOOK,
    ),
    "runs": schema(
        seed=_AMOUNT,
        **FAILURES,
        outcomes=pa.map_(_TEXT, _AMOUNT),
        concentration=_REAL,
        model_calls=_AMOUNT,
        model_cost=_REAL,
    ),
}
# The columns of a message after its price, where it has no words to judge.
_WORDLESS = ("", "", False, None, None, None, None)


class Recorder:
    """Turns one replication into rows, as it goes. `add` is given a table's name, and some rows.

    `key` is the cell and the run. Unless it `keeps_moves`, only messages with words are kept.
    """

    def __init__(
        self, add: Callable[[str, Iterable[Row]], None], key: tuple[int, int], keeps_moves: bool
    ) -> None:
        self._add, self._key, self._keeps_moves = add, key, keeps_moves
        self._outcomes = Counter[str]()
        self._first_failure = ""
        self._has_spoken = False
        self._calls = 0
        self._model_cost: float | None = 0.0
        self._reneged = self._off_band_minor = 0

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
        row = (
            *(*self._key, period.number, trip.turn + 1, shopper.name, shopper.group.name),
            *(shopper.quantity, shopper.value_minor, trip.outcome, price is not None),
            *(stall and stall.name, price, price and price * shopper.quantity),
            *(stall and stall.cost_minor, reneged, len(places), asked, [places[n] for n in asked]),
            *(trip.offers, trip.chosen, trip.search_cost_minor, trip.shortage),
            *(len(log.calls), self._cost_of(trip)),
        )
        self._add("purchases", [row])
        self._add_messages(trip, (*self._key, period.number, shopper.name), price)

    def on_period(self, period: Period) -> None:
        listed, number, sponsors = period.listed, period.number, period.directory.sponsors
        buyers, sellers, band = period.buyers, Book(), period.equilibrium
        for stall in listed:
            sellers.add(stall.book)
        fixed = sum([one.fixed_cost_minor for one in listed])
        row = (
            *(*self._key, number, len(listed), sum([one.entered == number for one in listed])),
            *(sum([one.left == number for one in listed]), buyers.purchases, buyers.deals),
            *(self._reneged, sellers.purchases, period.demand, buyers.units, buyers.money_minor),
            *(
                buyers.money_minor + buyers.surplus_minor,
                sellers.money_minor - sellers.surplus_minor,
            ),
            *(band.gains_minor, self._off_band_minor, buyers.expenses_minor),
            *(fixed, sellers.expenses_minor - fixed, band.low_minor, band.high_minor),
            fmean([one.price_minor for one in listed]) if listed else None,
            _concentration([one.book.units for one in listed]),
        )
        self._add("periods", [row])
        self._reneged = self._off_band_minor = 0
        for one in listed:
            who = (*self._key, number, one.name, one.group.name)
            listing = (one.price_minor, one.stock, one in sponsors, one.reputation)
            self._add("listings", [(*who, *listing, *astuple(one.book))])

    def on_end(self, market: Market) -> None:
        stalls = [one for one in market.roster.everyone if one.entered]
        for one in market.shoppers:
            who = (*self._key, BUYER.value, one.name, one.group.name, one.value_minor)
            self._add("agents", [(*who, 1, None, None, *astuple(one.book))])
        for stall in stalls:
            who = (*self._key, SUPPLIER.value, stall.name, stall.group.name, stall.cost_minor)
            career = (stall.entered, stall.left, stall.reputation)
            self._add("agents", [(*who, *career, *astuple(stall.total))])
        failures = (self._outcomes["failed"], self._first_failure, list(self._outcomes.items()))
        concentration = _concentration([one.total.units for one in stalls])
        models = (self._calls, self._model_cost)
        self._add("runs", [(*self._key, market.seed, *failures, concentration, *models)])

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


def _concentration(units: list[int]) -> float | None:
    """The Herfindahl index: 1 for a monopoly, and 1/n for n equal suppliers."""
    total = sum(units)
    return sum([one * one for one in units]) / total**2 if total else None
