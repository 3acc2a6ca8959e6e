"""From the logs of finished purchases to a sweep's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from higgle.research.cell import Cell
from higgle.research.frontier import Pair, basket_for, lowest_cost
from higgle.research.journals import Packer
from higgle.research.tables import SCHEMAS, in_whole_cents
from higgle.store.log import SessionLog
from higgle.world.parties import brief_of, reservation_of
from higgle.world.simulation import Run
from protocol.money import Price, to_total
from protocol.rulebook import BUYER, HOLD, SUPPLIER, Move
from protocol.tariff import ANY_QUANTITY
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
            or brief.lines[1:]
            or any(x.terms or x.tariff != ANY_QUANTITY for x in listings)
        )
        self._runs: list[tuple[Any, ...]] = []
        self._negotiations: list[tuple[Any, ...]] = []
        self._journals: list[tuple[Any, ...]] = []
        self._packer = Packer(not self._has_terms)

    def add(self, number: int, seed: int, run: Run, model_cost: float | None = 0.0) -> None:
        log, finished, deal = run.log, run.finished, _NO_DEAL
        offers, journal = self._packer.add(log, len(self._negotiations))
        self._journals.append((self._index, number, journal))
        suppliers = {one.party.name: one for one in run.suppliers}
        products = {name: next(iter(one.products.values())) for name, one in suppliers.items()}
        outcome, cause, detail = finished.outcome, finished.cause, finished.detail
        for position, session in enumerate(log.sessions.values()):
            self._negotiations.append(
                (self._index, number, *_negotiation(session, position, products[session.supplier]))
            )
            # A purchase survives one negotiator's failure, but its result then measures nothing.
            if (failure := session.failure) is not None:
                outcome, cause, detail = "failed", failure.cause, failure.detail
        reservation = reservation_of(self._cell.scenario, seed)
        if outcome in _DEALS and (winner := log.sessions.get(log.winner or "")) is not None:
            deal = self._deal(winner, suppliers[winner.supplier], reservation)
        if self._has_terms:
            lowest = lowest_cost(self._brief, run.suppliers)
        else:
            able = [p for p in products.values() if p.stock is None or p.stock >= self._quantity]
            lowest = min(map(self._landed_cost, able), default=None)
        ending = (outcome, cause, detail and clean(detail), deal is not _NO_DEAL)
        stakes = (self._quantity, to_total(self._brief.most_minor(reservation)), lowest, model_cost)
        self._runs.append((self._index, number, seed, *ending, offers, *stakes, *deal))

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
        return in_whole_cents(tables)

    def _deal(self, winner: SessionLog, supplier: Supplier, reservation: Price) -> tuple[Any, ...]:
        offer = next(move for move in reversed(winner.moves) if move.act.terms)
        if winner.cause != "won" or (terms := offer.act.terms) is None:
            return _NO_DEAL
        deal = (winner.supplier, offer.round, float(terms.unit_price_minor), terms.total_minor)
        basket = basket_for(supplier, terms.lines)
        if not self._has_terms:
            return (*deal, self._landed_cost(basket.products[0]), *_BY_PRICE_ALONE)
        pair = Pair(self._brief, basket, winner.opening.list_terms, winner.opening.negotiable)
        surplus = pair.surplus(reservation, terms)
        amounts = (pair.cost_minor(terms), pair.worth_minor(terms), pair.missed_minor(terms))
        return (*deal, *amounts, surplus.pareto_distance, surplus.nash_distance)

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
