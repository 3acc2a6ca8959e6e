"""The one reader of journals. Receipts, replays, the console, referees and rows show what it gives.

A sweep reads every move of every run through it, so reading a move only files it. Whatever is made
for people, such as the transcript, is made when it is asked for.
"""

from collections.abc import Sequence

from msgspec import Struct

from higgle.store.result import Ending, GuardAction, TranscriptLine
from negotiation import journal
from negotiation.journal import Agreed, Called, Ended, Event, Finished, Guarded, Moved, Opened
from negotiation.llm.call import Call
from negotiation.trust import INITIAL_TRUST
from protocol.money import to_decimal
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.terms import Opening, Terms

_UNFINISHED = Finished("failed", "interrupted", "The purchase did not finish.")


class SessionLog(Struct):
    """One negotiation, as one party's journal tells it.

    `notes` has every event but the moves, each with the number of moves before it. `theirs` is the
    supplier's own account, where that was read too. `failure` is why a negotiator could not decide.
    """

    opening: Opening
    moves: list[Moved] = []
    notes: list[tuple[int, Event]] = []
    guards: list[Guarded] = []
    breaches: list[str] = []
    ends: list[Ended] = []
    cause: str = "open"
    detail: str = ""
    trust: float = INITIAL_TRUST
    agreed: Agreed | None = None
    was_awarded: bool = False
    failure: Ended | None = None
    theirs: "SessionLog | None" = None

    @property
    def supplier(self) -> str:
        return self.opening.supplier.name

    @property
    def is_bound(self) -> bool:
        """Whether the buyer has made its binding acceptance."""
        return any(move.act.accepts for move in self.moves)

    @property
    def ask(self) -> Terms | None:
        """The supplier's last offer, which is the deal's if this session won."""
        acts = (move.act for move in reversed(self.moves))
        return next((act.terms for act in acts if act.terms and act.sender is SUPPLIER), None)

    @property
    def ending(self) -> Ending:
        listed, ask = to_decimal(self.opening.list_terms.unit_price_minor), self.ask
        last = to_decimal(ask.unit_price_minor) if ask else None
        return Ending(self.supplier, self.cause, self.detail, listed, last, self.trust)

    @property
    def entries(self) -> list[Event]:
        """The moves and, in their places, the guards that acted and the decision to agree."""
        private = [(place, one) for place, one in self.notes if type(one) in (Guarded, Agreed)]
        return [one for _, one in sorted([*private, *enumerate(self.moves)], key=lambda p: p[0])]

    def offers(self, side: Side | None = None) -> list[tuple[Moved, Terms]]:
        """The moves that name a price, by that side or by both."""
        sent = (move for move in self.moves if side in (None, move.act.sender))
        return [(move, move.act.terms) for move in sent if move.act.terms]

    def calls(self, place: int | None = None) -> list[Call]:
        """This party's calls to models: all, or those that led to the move in that place."""
        return [e.call for at, e in self.notes if type(e) is Called and place in (None, at)]

    def why(self, move: Moved) -> str:
        """The mover's private reason. A supplier's is in its own journal, and not the buyer's."""
        act = move.act
        own = self.theirs.moves[act.sequence - 1 : act.sequence] if self.theirs else ()
        return next((one for one in own if one.act.sender is act.sender is SUPPLIER), move).why

    def line(self, move: Moved) -> TranscriptLine:
        act, binding = move.act, move.act.accepts is not None
        terms = self.ask if binding else act.terms
        price = to_decimal(terms.unit_price_minor) if terms else None
        named = {t.name: terms.option(t.name) or "" for t in self.opening.negotiable if terms}
        # A withdrawal before any offer still belongs to the first round.
        round = max(move.round, 1)
        return TranscriptLine(
            round, self.supplier, act.sender, act.move, price, act.text, binding, named
        )

    def note(self, event: Event) -> None:
        self.notes.append((len(self.moves), event))
        if type(event) is Ended:
            self.ends.append(event)
            self.failure = event if event.failed else self.failure
            self.cause, self.detail = event.cause, event.detail
        elif type(event) is Agreed:
            self.cause, self.agreed = "agreed", event
        elif type(event) is journal.Awarded:
            self.cause, self.was_awarded = "won", True
        elif type(event) is Guarded:
            self.guards.append(event)
        elif type(event) is journal.Breached:
            self.breaches.append(event.breach)
            self.trust = event.trust


def read_sale(events: Sequence[Event]) -> SessionLog | None:
    """A supplier's journal of one session, or None if it opened no such session."""
    if not events or type(opened := events[0]) is not Opened:
        return None
    sale = SessionLog(opened.opening)
    moves = sale.moves
    for event in events[1:]:
        if type(event) is Moved:
            moves.append(event)
        else:
            sale.note(event)
    return sale


class PurchaseLog:
    """A buyer's journal of one purchase."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.sessions: dict[str, SessionLog] = {}
        self.moves: list[Moved] = []
        self._notes: list[Event] = []
        self.declined: list[Ending] = []
        self.guards: list[GuardAction] = []
        self.calls: list[Call] = []
        self.winner: str | None = None
        self.matched: journal.Matched | None = None
        self.finished = _UNFINISHED
        # False while it runs, or if its last run was cut short.
        self.has_stopped = False
        self.read(events)

    @property
    def openings(self) -> dict[str, Opening]:
        return {id: one.opening for id, one in self.sessions.items()}

    @property
    def endings(self) -> dict[str, Ending]:
        return {id: one.ending for id, one in self.sessions.items()}

    @property
    def asks(self) -> dict[str, Terms]:
        return {id: ask for id, one in self.sessions.items() if (ask := one.ask)}

    @property
    def transcript(self) -> list[TranscriptLine]:
        return [self.line(move) for move in self.moves]

    @property
    def outline(self) -> list[Event]:
        """The events but for the bulky ones: moves, calls to models, and the records."""
        return [one for one in self._notes if type(one) not in (Called, journal.Matched)]

    def line(self, move: Moved) -> TranscriptLine:
        return self.sessions[move.session_id].line(move)

    def read(self, events: Sequence[Event]) -> None:
        """Take in the journal's next events."""
        moves, sessions = self.moves, self.sessions
        for event in events:
            if type(event) is Moved:
                moves.append(event)
                sessions[event.session_id].moves.append(event)
            else:
                self._note(event)
        if events:
            self.has_stopped = type(events[-1]) is Finished

    def add_suppliers_side(self, session_id: str, events: Sequence[Event]) -> None:
        """What a supplier that we host kept to itself: its guards, its calls, and why it left."""
        session = self.sessions[session_id]
        session.theirs = theirs = read_sale(events)
        if theirs is not None and theirs.notes:
            self.guards += [_action(one, SUPPLIER, session) for one in theirs.guards]
            self.calls += theirs.calls()
            session.failure = theirs.failure or session.failure
            for end in theirs.ends:
                if end.cause != "walked_away":
                    session.cause, session.detail = end.cause, end.detail

    def _note(self, event: Event) -> None:
        self._notes.append(event)
        if type(event) is Opened:
            self.sessions[event.opening.session_id] = SessionLog(event.opening)
        elif type(event) is journal.Declined:
            self.declined.append(Ending(event.supplier, event.cause))
        elif type(event) is journal.Matched:
            self.matched = event
        elif type(event) is Finished:
            self.finished = event
        else:
            session = self.sessions[session_id := event.session_id]  # type: ignore[union-attr]
            session.note(event)
            if session.cause == "won":
                self.winner = session_id
            elif session.ends and self.winner == session_id:
                self.winner = None
            if type(event) is Guarded:
                self.guards.append(_action(event, BUYER, session))
            elif type(event) is Called:
                self.calls.append(event.call)


def _action(event: Guarded, side: Side, session: SessionLog) -> GuardAction:
    return GuardAction(event.guard, side, session.supplier, event.round, event.detail)
