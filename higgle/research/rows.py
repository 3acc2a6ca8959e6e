"""From the logs of finished purchases to a sweep's rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import astuple
from numpy.typing import NDArray

from higgle.research.cell import Cell
from higgle.research.frontier import Pair, Surplus, basket_for, lowest_cost, lowest_split_cost
from higgle.research.journals import Packer
from higgle.research.speech.transcript import Row, transcribe
from higgle.research.tables import SCHEMAS, SPOKEN, in_whole_cents
from higgle.store.log import SessionLog
from higgle.world.parties import brief_of, reservation_of
from higgle.world.simulation import Run
from negotiation.journal import PARTLY_BOUGHT
from protocol.money import Price, to_total
from protocol.names import name_key
from protocol.rulebook import BUYER, HOLD, SUPPLIER, Move
from protocol.tariff import ANY_QUANTITY
from protocol.terms import Terms
from protocol.text import clean
from supplier_agents.policy import Product
from supplier_agents.supplier import Supplier

_NO_DEAL = (None,) * 9
_BY_PRICE_ALONE = (None,) * 4
_DEALS = ("settled", "awaiting_approval")


class Rows:
    """The runs of one chunk, gathered as they finish."""

    def __init__(self, index: int, cell: Cell) -> None:
        self._index = index
        self._cell = cell
        self._quantity = cell.scenario.buyer.quantity
        self._brief = brief = brief_of(cell.scenario)
        listings = [one for supplier in cell.scenario.suppliers for one in supplier.listings]
        self._has_terms = bool(
            brief.priorities
            or brief.may_split
            or brief.lines[1:]
            or any(x.terms or x.tariff != ANY_QUANTITY for x in listings)
        )
        self._runs: list[tuple[Any, ...]] = []
        self._negotiations: list[tuple[Any, ...]] = []
        self._journals: list[tuple[Any, ...]] = []
        self._spoken: dict[str, list[Row]] = {name: [] for name in SPOKEN}
        self._packer = Packer(not self._has_terms)

    def add(self, number: int, seed: int, run: Run, model_cost: float | None = 0.0) -> None:
        log, finished, deal = run.log, run.finished, _NO_DEAL
        offers, journal = self._packer.add(log, len(self._negotiations))
        self._journals.append((self._index, number, journal))
        suppliers = {one.party.name: one for one in run.suppliers}
        outcome, cause, detail = finished.outcome, finished.cause, finished.detail
        for position, session in enumerate(log.sessions.values()):
            product = suppliers[session.supplier].products[name_key(session.opening.item)]
            self._negotiations.append(
                (self._index, number, *_negotiation(session, position, product))
            )
            # A purchase survives one negotiator's failure, but its result then measures nothing.
            if (failure := session.failure) is not None:
                outcome, cause, detail = "failed", failure.cause, failure.detail
        reservation = reservation_of(self._cell.scenario, seed)
        brief, bought = self._brief, [one.ask for one in log.winners if one.ask]
        if outcome in _DEALS and bought:
            deal = self._deal(log.winners, bought, suppliers, reservation)
        if brief.may_split:
            lowest = lowest_split_cost(brief, run.suppliers)
        elif self._has_terms:
            lowest = lowest_cost(brief, run.suppliers)
        else:
            sold = [one for supplier in run.suppliers for one in supplier.products.values()]
            able = [p for p in sold if p.stock is None or p.stock >= self._quantity]
            lowest = min(map(self._landed_cost, able), default=None)
        ending = (outcome, cause, detail and clean(detail), deal is not _NO_DEAL)
        lines = [line for terms in bought for line in terms.lines] * (cause == PARTLY_BOUGHT)
        stakes = (
            self._quantity,
            to_total(brief.most_minor(reservation, lines)),
            lowest,
            model_cost,
        )
        self._runs.append((self._index, number, seed, *ending, offers, *stakes, *deal))
        if self._packer.saw_words:
            for name, row in transcribe(log, brief, run.suppliers, seed, deal[2]):
                self._spoken[name].append({"cell": self._index, "run": number, **row})

    def tables(self) -> dict[str, pa.Table]:
        row, round, is_ask, move, price = self._packer.offers()
        asks = np.flatnonzero(is_ask)
        asking = _asking(len(self._negotiations), row[asks], move[asks], price[asks])
        negotiations = _table("negotiations", self._negotiations, *asking)
        offers = [
            negotiations["cell"].take(row),
            negotiations["run"].take(row),
            negotiations["supplier"].dictionary_encode().take(row),
            round,
            pa.DictionaryArray.from_arrays(is_ask, [BUYER.value, SUPPLIER.value]),
            pa.DictionaryArray.from_arrays(move, [one.value for one in Move]),
            price,
        ]
        runs = _table("runs", self._runs)
        for path, value in self._cell.params.items():
            runs = runs.append_column(path, pa.repeat(str(value), len(runs)))
        tables = {
            "journals": _table("journals", self._journals),
            "offers": pa.table(offers, schema=SCHEMAS["offers"]),
            "negotiations": negotiations,
            "runs": runs,
        }
        for name, rows in self._spoken.items():
            if rows:
                tables[name] = pa.Table.from_pylist(rows, SCHEMAS[name])
        return in_whole_cents(tables)

    def _deal(
        self,
        winners: Sequence[SessionLog],
        bought: Sequence[Terms],
        suppliers: Mapping[str, Supplier],
        reservation: Price,
    ) -> tuple[Any, ...]:
        """Several deals are added up. The unit price is the mean for the order's first item."""
        names, round = " + ".join([one.supplier for one in winners]), 0
        amounts = [0] * 6
        for one, terms in zip(winners, bought, strict=True):
            round = max(round, one.moves[-1].round)
            basket = basket_for(suppliers[one.supplier], terms.lines)
            if self._has_terms:
                pair = Pair(self._brief, basket, one.opening.list_terms, one.opening.negotiable)
                own: tuple[int, ...] = (
                    pair.cost_minor(terms),
                    pair.worth_minor(terms),
                    pair.missed_minor(terms),
                )
                own += astuple(pair.surplus(reservation, terms))
                amounts = [sum(both) for both in zip(amounts, own, strict=True)]
        first = [line for terms in bought for line in terms.lines if line.item == self._brief.item]
        goods, count = Terms(tuple(first)).goods_minor, sum([line.quantity for line in first])
        price = float(goods / count) if first else None
        deal = (names, round, price, sum([terms.total_minor for terms in bought]))
        if not self._has_terms:
            return (*deal, self._landed_cost(basket.products[0]), *_BY_PRICE_ALONE)
        surplus = Surplus(*amounts[3:])
        return (*deal, *amounts[:3], surplus.pareto_distance, surplus.nash_distance)

    def _landed_cost(self, product: Product) -> int:
        return to_total(product.cost_minor * self._quantity) + product.shipping_minor


def _negotiation(session: SessionLog, position: int, product: Product) -> tuple[Any, ...]:
    guards = session.guards + (session.theirs.guards if session.theirs else [])
    # A study can make a hold cost trust, which does not make the hold dishonest.
    breached = len(session.breaches) > session.breaches.count("held")
    prices = (float(product.list_price_minor), float(product.cost_minor), product.shipping_minor)
    standing = (session.cause, session.trust, breached, [one.guard for one in guards])
    return session.supplier, position, *prices, *standing


def _asking(count: int, row: NDArray[Any], move: NDArray[Any], price: NDArray[Any]) -> list[Any]:
    """For each negotiation: the supplier's asks, its holds, whether it held last, its last ask."""
    held = move == list(Move).index(HOLD)
    last = np.full(count, -1)
    np.maximum.at(last, row, np.arange(len(row)))
    return [
        np.bincount(row, minlength=count),
        np.bincount(row[held], minlength=count),
        np.append(held, False)[last],
        pa.array(np.append(price, 0)[last], mask=last < 0),
    ]


def _table(name: str, rows: Sequence[tuple[Any, ...]], *more: Any) -> pa.Table:
    schema = SCHEMAS[name]
    return (
        pa.table([*zip(*rows, strict=True), *more], schema=schema) if rows else schema.empty_table()
    )
