"""From the journals of finished purchases to rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from higgle.experiments.manifest import Cell
from higgle.experiments.tables import SCHEMAS, Tables
from higgle.parties import reservation_of
from higgle.simulation import Run
from higgle.story import Story
from negotiation.journal import Breached, Ended, Event, Finished, Moved, Opened
from protocol.rulebook import BUYER, HOLD, SUPPLIER, Move
from protocol.text import clean
from supplier_agents.policy import Product

_MOVES = {move: code for code, move in enumerate(Move)}
_NO_DEAL = (None,) * 5
_DEALS = ("settled", "awaiting_approval")


class Rows:
    """The runs of one chunk, gathered as they finish."""

    def __init__(self, index: int, cell: Cell) -> None:
        self._index = index
        self._cell = cell
        self._quantity = cell.scenario.buyer.quantity
        self._runs: list[tuple[Any, ...]] = []
        self._negotiations: list[tuple[Any, ...]] = []
        # Offers outnumber all else, so each is four whole numbers in one flat list: its
        # negotiation's row, its round, its move (negated less one for the buyer's) and its price.
        self._offers: list[int] = []

    def add(self, number: int, seed: int, run: Run, model_cost: float | None = 0.0) -> None:
        before = len(self._offers)
        events, last_offers = self._take_offers(run.events)
        story = Story(events)
        for session_id in story.openings:
            theirs = [one for one in run.journal.read(session_id) if type(one) is not Moved]
            story.add_suppliers_side(session_id, theirs)
            events += theirs
        products = {one.party.name: next(iter(one.products.values())) for one in run.suppliers}
        self._add_negotiations(number, story, products, events)
        finished = _standing(run.finished, events)
        deal: tuple[Any, ...] = _NO_DEAL
        won = last_offers.get(story.winner or "") if finished.outcome in _DEALS else None
        if won is not None and (terms := won.act.terms) is not None:
            name = story.openings[won.session_id].supplier.name
            cost = self._landed_cost(products[name])
            deal = (name, won.round, terms.unit_price_minor, terms.total_minor, cost)
        able = [p for p in products.values() if p.stock is None or p.stock >= self._quantity]
        lowest = min(map(self._landed_cost, able), default=None)
        offers = (len(self._offers) - before) // 4
        ending = (finished.outcome, finished.cause, clean(finished.detail), deal is not _NO_DEAL)
        value = reservation_of(self._cell.scenario, seed) * self._quantity
        stakes = (self._quantity, value, lowest, model_cost)
        self._runs.append((self._index, number, seed, *ending, offers, *stakes, *deal))

    def tables(self) -> Tables:
        row, round, move, price = np.array(self._offers, np.int64).reshape(-1, 4).T
        asked = move >= 0
        negotiations = _table(
            SCHEMAS["negotiations"],
            self._negotiations,
            _asking(len(self._negotiations), row[asked], move[asked], price[asked]),
        )
        offers = [
            negotiations["cell"].take(row),
            negotiations["run"].take(row),
            negotiations["supplier"].dictionary_encode().take(row),
            round,
            _words(asked, [BUYER, SUPPLIER]),
            _words(np.where(asked, move, ~move), list(Move)),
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

    def _take_offers(self, events: Sequence[Event]) -> tuple[list[Event], dict[str, Moved]]:
        """Return the events that are not moves, and each session's last offer."""
        others: list[Event] = []
        last: dict[str, Moved] = {}
        rows: dict[str, int] = {}
        put = self._offers.extend
        for event in events:
            if type(event) is Moved:
                act = event.act
                if (terms := act.terms) is not None:
                    session_id = event.session_id
                    move = _MOVES[act.move] if act.sender is SUPPLIER else ~_MOVES[act.move]
                    put((rows[session_id], event.round, move, terms.unit_price_minor))
                    last[session_id] = event
            else:
                others.append(event)
                if type(event) is Opened:
                    rows[event.opening.session_id] = len(self._negotiations) + len(rows)
        return others, last

    def _add_negotiations(
        self, number: int, story: Story, products: Mapping[str, Product], events: Sequence[Event]
    ) -> None:
        # A study can make a hold cost trust, which does not make the hold dishonest.
        breached = {e.session_id for e in events if type(e) is Breached and e.breach != "held"}
        for position, session_id in enumerate(story.openings):
            ending = story.endings[session_id]
            name, product = ending.supplier, products[ending.supplier]
            prices = (product.list_price_minor, product.cost_minor, product.shipping_minor)
            guards = [action.guard for action in story.guards if action.supplier == name]
            standing = (ending.cause, ending.trust, session_id in breached, guards)
            self._negotiations.append((self._index, number, name, position, *prices, *standing))

    def _landed_cost(self, product: Product) -> int:
        return product.cost_minor * self._quantity + product.shipping_minor


def _standing(finished: Finished, events: Sequence[Event]) -> Finished:
    """A purchase survives one negotiator's failure, but its result then measures nothing."""
    for event in events:
        if type(event) is Ended and event.failed:
            return Finished("failed", event.cause, event.detail)
    return finished


def _asking(
    count: int, row: NDArray[np.int64], move: NDArray[np.int64], price: NDArray[np.int64]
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


def _words(codes: NDArray[Any], words: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), [str(word) for word in words])
