"""From the journals of finished purchases to rows.

This reads a journal as `PurchaseLog` does, but runs for every offer of a sweep, so it builds
nothing that a row does not need.
"""

from collections.abc import Sequence
from struct import Struct as Layout
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.cell import Cell
from higgle.research.frontier import Pair, lowest_cost
from higgle.research.tables import SCHEMAS, Tables
from higgle.world.parties import brief_of, reservation_of
from higgle.world.simulation import Run
from negotiation import journal
from negotiation.journal import Event, Finished, Moved
from negotiation.trust import INITIAL_TRUST
from protocol.money import Price, to_total
from protocol.rulebook import BUYER, HOLD, SUPPLIER, Move
from protocol.terms import Opening
from protocol.text import clean
from supplier_agents.policy import Product

_MOVES = {move: code for code, move in enumerate(Move)}
_NO_DEAL = (None,) * 9
_BY_PRICE_ALONE = (None,) * 4
_DEALS = ("settled", "awaiting_approval")

# An offer: its negotiation's row, its round, whether it is an ask, its move and its price.
_OFFER = Layout("=iiiiq")
_OFFER_FIELDS = np.dtype("i4,i4,i4,i4,i8")


class _Negotiation(Struct):
    row: int
    supplier: str
    guards: list[str]
    opening: Opening
    cause: str = "open"
    trust: float = INITIAL_TRUST
    breached: bool = False
    failure: Finished | None = None
    last_offer: Moved | None = None

    def note(self, event: Event) -> None:
        if type(event) is journal.Ended:
            self.cause = event.cause
            if event.failed:
                self.failure = Finished("failed", event.cause, event.detail)
        elif type(event) is journal.Agreed:
            self.cause = "agreed"
        elif type(event) is journal.Awarded:
            self.cause = "won"
        elif type(event) is journal.Guarded:
            self.guards.append(event.guard)
        elif type(event) is journal.Breached:
            self.trust = event.trust
            # A study can make a hold cost trust, which does not make the hold dishonest.
            self.breached |= event.breach != "held"

    def note_suppliers_side(self, events: Sequence[Event]) -> None:
        for event in [one for one in events if type(one) is not Moved]:
            if type(event) is journal.Guarded or (
                type(event) is journal.Ended and event.cause != "walked_away"
            ):
                self.note(event)


class Rows:
    """The runs of one chunk, gathered as they finish."""

    def __init__(self, index: int, cell: Cell) -> None:
        self._index = index
        self._cell = cell
        self._quantity = cell.scenario.buyer.quantity
        self._brief = brief = brief_of(cell.scenario)
        listings = [one for supplier in cell.scenario.suppliers for one in supplier.listings]
        self._has_terms = bool(
            brief.priorities or brief.lines[1:] or any(x.terms for x in listings)
        )
        self._runs: list[tuple[Any, ...]] = []
        self._negotiations: list[tuple[Any, ...]] = []
        self._offers = bytearray()

    def add(self, number: int, seed: int, run: Run, model_cost: float | None = 0.0) -> None:
        before, finished, winner = len(self._offers), run.finished, None
        products = {one.party.name: next(iter(one.products.values())) for one in run.suppliers}
        for position, (session_id, one) in enumerate(self._read(run.events).items()):
            one.note_suppliers_side(run.journal.read(session_id))
            product = products[one.supplier]
            prices = (product.list_price_minor, product.cost_minor, product.shipping_minor)
            standing = (one.cause, one.trust, one.breached, tuple(one.guards))
            who = (self._index, number, one.supplier, position)
            self._negotiations.append(who + prices + standing)
            # A purchase survives one negotiator's failure, but its result then measures nothing.
            finished = one.failure or finished
            winner = one if one.cause == "won" else winner
        deal: tuple[Any, ...] = _NO_DEAL
        reservation = reservation_of(self._cell.scenario, seed)
        if winner is not None and finished.outcome in _DEALS:
            deal = self._deal(winner, products[winner.supplier], reservation)
        able = [p for p in products.values() if p.stock is None or p.stock >= self._quantity]
        if self._has_terms:
            lowest = lowest_cost(self._brief, able)
        else:
            lowest = min(map(self._landed_cost, able), default=None)
        offers = (len(self._offers) - before) // _OFFER.size
        ending = (finished.outcome, finished.cause, clean(finished.detail), deal is not _NO_DEAL)
        value = self._brief.most_minor(reservation)
        stakes = (self._quantity, value, lowest, model_cost)
        self._runs.append((self._index, number, seed, *ending, offers, *stakes, *deal))

    def tables(self) -> Tables:
        packed = np.frombuffer(self._offers, _OFFER_FIELDS)
        row, round, is_ask, move, price = (packed[f"f{field}"].copy() for field in range(5))
        asks = np.flatnonzero(is_ask)
        negotiations = _table(
            SCHEMAS["negotiations"],
            self._negotiations,
            _asking(len(self._negotiations), row[asks], move[asks], price[asks]),
        )
        offers = [
            negotiations["cell"].take(row),
            negotiations["run"].take(row),
            negotiations["supplier"].dictionary_encode().take(row),
            round,
            pa.DictionaryArray.from_arrays(is_ask, [BUYER.value, SUPPLIER.value]),
            pa.DictionaryArray.from_arrays(move, [one.value for one in Move]),
            price,
        ]
        runs = _table(SCHEMAS["runs"], self._runs, [])
        for path, value in self._cell.params.items():
            runs = runs.append_column(path, pa.repeat(str(value), len(runs)))
        return {
            "offers": pa.table(offers, schema=SCHEMAS["offers"]),
            "negotiations": negotiations,
            "runs": runs,
        }

    def _read(self, events: Sequence[Event]) -> dict[str, _Negotiation]:
        """Keep the buyer's journal's offers, and return how each session stands."""
        sessions: dict[str, _Negotiation] = {}
        offers, pack = self._offers, _OFFER.pack
        for event in events:
            if type(event) is Moved:
                act = event.act
                if (terms := act.terms) is not None:
                    one = sessions[event.session_id]
                    one.last_offer = event
                    is_ask, move = act.sender is SUPPLIER, _MOVES[act.move]
                    offers += pack(one.row, event.round, is_ask, move, terms.unit_price_minor)
            elif type(event) is journal.Opened:
                opening, row = event.opening, len(self._negotiations) + len(sessions)
                sessions[opening.session_id] = _Negotiation(row, opening.supplier.name, [], opening)
            elif (found := sessions.get(getattr(event, "session_id", ""))) is not None:
                found.note(event)
        return sessions

    def _deal(self, winner: _Negotiation, product: Product, reservation: Price) -> tuple[Any, ...]:
        offer = winner.last_offer
        if offer is None or (terms := offer.act.terms) is None:
            return _NO_DEAL
        deal = (winner.supplier, offer.round, terms.unit_price_minor, terms.total_minor)
        if not self._has_terms:
            return (*deal, self._landed_cost(product), *_BY_PRICE_ALONE)
        pair = Pair(self._brief, product, winner.opening.list_terms, winner.opening.negotiable)
        surplus = pair.surplus(reservation, terms)
        amounts = (pair.cost_minor(terms), pair.worth_minor(terms), pair.missed_minor(terms))
        return (*deal, *amounts, surplus.pareto_distance, surplus.nash_distance)

    def _landed_cost(self, product: Product) -> int:
        return to_total(product.cost_minor * self._quantity) + product.shipping_minor


def _asking(
    count: int, row: NDArray[np.int32], move: NDArray[np.int32], price: NDArray[np.int64]
) -> list[Any]:
    """For each negotiation: the supplier's asks, its holds, whether it held last, its last ask."""
    held = move == _MOVES[HOLD]
    last = np.full(count, -1)
    np.maximum.at(last, row, np.arange(len(row)))
    return [
        np.bincount(row, minlength=count),
        np.bincount(row[held], minlength=count),
        np.append(held, False)[last],
        pa.array(np.append(price, 0)[last], mask=last < 0),
    ]


def _table(schema: pa.Schema, rows: Sequence[tuple[Any, ...]], more: list[Any]) -> pa.Table:
    if not rows:
        return schema.empty_table()
    return pa.table([*zip(*rows, strict=True), *more], schema=schema)
