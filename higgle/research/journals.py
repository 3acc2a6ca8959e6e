"""A run's journals as a sweep stores them, so that a replay plays nothing again.

The `offers` table already has the bulk of a journal. The `journals` table has only the rest: the
events that are not moves, the moves that a price does not describe, and the private reasons.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from struct import Struct as Layout
from typing import Any

import numpy as np
from msgspec import Struct, json
from msgspec.structs import replace
from numpy.typing import NDArray

from higgle.research.tables import exact
from higgle.store.log import PurchaseLog
from higgle.world.parties import persona_of
from negotiation.journal import Awarded, Breached, Ended, Event, Finished, Moved, Opened
from negotiation.text.voices import Persona
from negotiation.text.writer import Writer
from negotiation.view import Wording
from protocol.acts import Act
from protocol.money import Price
from protocol.rulebook import BUYER, SUPPLIER, Move, Side
from protocol.terms import Line, Opening, Party, Terms
from scenarios.schema import Scenario

Row = dict[str, Any]

_MOVES = {move: code for code, move in enumerate(Move)}
# An offer: its negotiation's row, its round, whether it is an ask, its move and its price.
_OFFER = "iHBBd"
_FIELDS = len(_OFFER)


class _Rest(Struct):
    """A move comes with the number of offers before it, and a reason with its move's sequence."""

    events: list[Event]
    suppliers_events: dict[str, list[Event]] = {}
    moves: list[tuple[int, Moved]] = []
    reasons: list[tuple[str, int, str, Wording]] = []


_ENCODER, _DECODER = json.Encoder(), json.Decoder(_Rest)


class Packer:
    """Splits logs into the two tables. A sweep has millions of moves, so none costs it a call."""

    def __init__(self, by_price_alone: bool) -> None:
        self._has_terms = not by_price_alone
        self._offers = bytearray()
        # Whether any move of the last log had words.
        self.saw_words = False

    def add(self, log: PurchaseLog, first_row: int) -> tuple[int, bytes]:
        """The number of offers, and the rest. `first_row` is the first negotiation's."""
        rows = dict(zip(log.sessions, count(first_row)))
        rest, has_terms = _Rest(log.outline), self._has_terms
        reasoned: list[Moved] = []
        fields: list[Price] = []
        for move in log.moves:
            act = move.act
            terms = act.terms
            if terms is None or act.text or has_terms:
                rest.moves.append((len(fields) // _FIELDS, move))
            if move.why or move.reason:
                reasoned.append(move)
            if terms is not None:
                row, price = rows[move.session_id], terms.lines[0].unit_price_minor
                fields += (row, move.round, act.sender is SUPPLIER, _MOVES[act.move], price)
        for session_id, session in log.sessions.items():
            if (theirs := session.theirs) is not None:
                reasoned += [move for move in theirs.moves if move.why or move.reason]
                if theirs.notes:
                    rest.suppliers_events[session_id] = [*theirs.guards, *theirs.ends]
        rest.reasons = [(one.session_id, one.act.sequence, one.why, one.reason) for one in reasoned]
        self.saw_words = has_words((move for _, move in rest.moves), log)
        self._offers += _layout(offers := len(fields) // _FIELDS).pack(*fields)
        return offers, _ENCODER.encode(rest)

    def offers(self) -> list[NDArray[Any]]:
        """A column for each field of an offer."""
        packed = np.frombuffer(self._offers, ",".join(_OFFER))
        *small, price = (packed[f"f{field}"] for field in range(_FIELDS))
        return [*(column.astype(np.int32) for column in small), price.astype(np.float64)]


@lru_cache(maxsize=128)
def _layout(offers: int) -> Layout:
    return Layout("=" + _OFFER * offers)


def unpack(packed: bytes, offers: Sequence[Row], scenario: Scenario) -> PurchaseLog:
    """A sweep words no move unless its negotiator does, so the stock sentences are written now."""
    rest = _DECODER.decode(packed)
    theirs = rest.suppliers_events
    log = PurchaseLog(rest.events, lambda one: [Opened(one), *theirs.get(one.session_id, ())])
    sellers = {one.name: persona_of(one) for one in scenario.suppliers}
    log.read(list(worded(_moves(log, rest, offers), log, persona_of(scenario.buyer), sellers)))
    return log


def has_words(moves: Iterable[Moved], log: PurchaseLog) -> bool:
    """Whether any was worded as it was made, or had a draft that was not sent."""
    return any(move.act.text for move in moves) or any(n.guard == "sanitizer" for n in log.guards)


def had_words(packed: bytes, log: PurchaseLog) -> bool:
    """The same of a log that was unpacked, and so has words for every move."""
    return has_words((move for _, move in _DECODER.decode(packed).moves), log)


def from_tables(
    run: Row, negotiations: Sequence[Row], offers: Sequence[Row], currency: str
) -> PurchaseLog:
    """For a run with no stored journal, as in format 1: its prices and endings, and no words."""
    events: list[Event] = []
    for one in negotiations:
        name, listed = (
            one["supplier"],
            Terms((Line("", run["quantity"], exact(one["list_price_minor"])),)),
        )
        guards = f"Guards that acted: {', '.join(one['guards'])}." if one["guards"] else ""
        events += [
            Opened(Opening(name, 0, Party("", ""), Party(name, ""), "", currency, 0, listed)),
            Breached(name, "", one["trust"]),
            Ended(name, one["cause"], guards),
            *[Awarded(name)] * (one["cause"] == "won"),
        ]
    log = PurchaseLog([*events, Finished(run["outcome"], run["cause"], run["detail"])])
    log.read(list(_moves(log, _Rest(events), offers)))
    return log


def _moves(log: PurchaseLog, rest: _Rest, offers: Sequence[Row]) -> Iterator[Moved]:
    """Every move in its order, each with the reasons of the side that made it."""
    openings = {one.supplier: one.opening for one in log.sessions.values()}
    reasons = {(session_id, sequence): both for session_id, sequence, *both in rest.reasons}
    whole = {before for before, move in rest.moves if move.act.terms}
    placed: list[tuple[int, Moved | Row]] = [*rest.moves]
    placed += [(before, row) for before, row in enumerate(offers) if before not in whole]
    sequences = Counter[str]()
    for _, move in sorted(placed, key=lambda pair: pair[0]):
        if isinstance(move, dict):
            opening = openings[move["supplier"]]
            terms = opening.list_terms.at_price(exact(move["unit_price_minor"]))
            sequence = sequences[opening.session_id] + 1
            act = Act(Side(move["sender"]), Move(move["move"]), sequence, 0, terms)
            move = Moved(opening.session_id, move["round"], act)
        sequences[move.session_id] = move.act.sequence
        why, reason = reasons.get((move.session_id, move.act.sequence), ("", ""))
        yield replace(move, why=why, reason=reason)


def worded(
    moves: Iterable[Moved], log: PurchaseLog, buyer: Persona, sellers: Mapping[str, Persona]
) -> Iterator[Moved]:
    """All of a purchase's moves, with a stock sentence for each that has no words."""
    conversations: dict[str, list[Act]] = {session_id: [] for session_id in log.sessions}
    writers = {
        (session_id, side): Writer(one.opening, side, persona, conversations[session_id])
        for session_id, one in log.sessions.items()
        for side, persona in ((BUYER, buyer), (SUPPLIER, sellers[one.supplier]))
    }
    for move in moves:
        act, writer = move.act, writers[move.session_id, move.act.sender]
        act = replace(act, text=act.text or writer.write(act.move, act.terms, move.reason))
        conversations[move.session_id].append(act)
        yield replace(move, act=act)
