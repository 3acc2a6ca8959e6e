"""The one reader of journals. Receipts, replays, the console, referees and rows show what it gives.

A sweep reads every move of every run through it, so reading a move only files it. Whatever is made
for people, such as the transcript, is made when it is asked for.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from logging import ERROR, INFO

from msgspec import Struct

from higgle.store.audit import Kind
from higgle.store.result import Ending, GuardAction, TranscriptLine
from negotiation import journal
from negotiation.journal import Agreed, Called, Ended, Event, Finished, Guarded, Moved, Opened
from negotiation.llm.call import Call
from negotiation.text.describe import describe_goods, describe_price
from negotiation.trust import INITIAL_TRUST
from protocol.money import to_decimal
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY, Side
from protocol.terms import Opening, Terms

_UNFINISHED = Finished("failed", "interrupted", "The purchase did not finish.")


class SessionLog(Struct):
    """One negotiation, as one party's journal tells it.

    `notes` has every event but the moves, each with the number of moves before it. `theirs` is the
    supplier's own account, where that was read too. `failure` is why a negotiator could not decide.
    """

    opening: Opening
    url: str = ""
    moves: list[Moved] = []
    notes: list[tuple[int, Event]] = []
    guards: list[Guarded] = []
    breaches: list[str] = []
    ends: list[Ended] = []
    cause: str = "open"
    detail: str = ""
    trust: float = INITIAL_TRUST
    agreed: Agreed | None = None
    matched: journal.Matched | None = None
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
        listed, ask = self.opening.list_terms, self.ask
        list_price, list_total = self._prices(listed)
        last_price, last_total = self._prices(ask)
        return Ending(
            self.supplier,
            self.cause,
            self.detail,
            list_price,
            last_price,
            self.trust,
            describe_goods(listed.lines),
            len(listed.lines),
            list_total,
            last_total,
        )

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

    @property
    def spoken(self) -> list[journal.Spoke]:
        """In an interpreter's journal, all that was said to a plain agent and by it."""
        return [one for _, one in self.notes if type(one) is journal.Spoke]

    def why(self, move: Moved) -> str:
        """The mover's private reason. A supplier's is in its own journal, and not the buyer's."""
        act = move.act
        own = self.theirs.moves[act.sequence - 1 : act.sequence] if self.theirs else ()
        return next((one for one in own if one.act.sender is act.sender is SUPPLIER), move).why

    def line(self, move: Moved) -> TranscriptLine:
        act, binding = move.act, move.act.accepts is not None
        terms = self.ask if binding else act.terms
        (price, total), count = self._prices(terms), len(self.opening.list_terms.lines)
        named = {t.name: terms.option(t.name) or "" for t in self.opening.negotiable if terms}
        # A withdrawal before any offer still belongs to the first round.
        round = max(move.round, 1)
        said = (act.sender, act.move, price, act.text, binding)
        return TranscriptLine(round, self.supplier, *said, named, total, count)

    def _prices(self, terms: Terms | None) -> tuple[Decimal | None, Decimal | None]:
        """The first line's, and the total."""
        if terms is None:
            return None, None
        currency = self.opening.currency
        return to_decimal(terms.unit_price_minor, currency), to_decimal(terms.total_minor, currency)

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
    """A buyer's journal of one purchase, and with `suppliers_journal` the suppliers' sides too."""

    def __init__(
        self,
        events: Sequence[Event] = (),
        suppliers_journal: Callable[[Opening], Sequence[Event]] | None = None,
    ) -> None:
        self.sessions: dict[str, SessionLog] = {}
        self.moves: list[Moved] = []
        self._notes: list[Event] = []
        self.declined: list[Ending] = []
        self.guards: list[GuardAction] = []
        self.calls: list[Call] = []
        self.allotted: journal.Allotted | None = None
        self.matched: journal.Matched | None = None
        self._winners: set[str] = set()
        self.finished = _UNFINISHED
        # False while it runs, or if its last run was cut short.
        self.has_stopped = False
        self.read(events)
        if suppliers_journal is not None:
            for session in self.sessions.values():
                self._add_suppliers_side(session, suppliers_journal(session.opening))

    @property
    def winners(self) -> list[SessionLog]:
        """The sessions that have a deal, or are about to."""
        return [one for id, one in self.sessions.items() if id in self._winners]

    @property
    def standing(self) -> list[SessionLog]:
        """One session for each supplier: the one that won, or else its latest."""
        sessions = [*self.sessions.values(), *self.winners]
        return list({one.opening.supplier.did: one for one in sessions}.values())

    @property
    def winner(self) -> str | None:
        """The id of the session that has the deal, if there is just one."""
        return next(iter(self._winners)) if len(self._winners) == 1 else None

    @property
    def first_failure(self) -> str:
        """A purchase survives a supplier's negotiator failing, but its author must be told."""
        if self.finished.outcome == "failed":
            return self.finished.detail or self.finished.cause
        failures = (one.theirs.failure for one in self.sessions.values() if one.theirs)
        return next((failure.detail for failure in failures if failure), "")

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
        bulky = (Called, journal.Consulted, journal.Matched)
        return [one for one in self._notes if type(one) not in bulky]

    def drop_winner(self, session_id: str, cause: str) -> None:
        """For a deal whose order came to nothing, after the journal had ended."""
        self._winners.discard(session_id)
        self.sessions[session_id].cause = cause

    def line(self, move: Moved) -> TranscriptLine:
        return self.sessions[move.session_id].line(move)

    def read(self, events: Sequence[Event]) -> list[Moved]:
        """Take in the journal's next events, and return the moves among them."""
        moves, sessions = [], self.sessions
        for event in events:
            if type(event) is Moved:
                moves.append(event)
                sessions[event.session_id].moves.append(event)
            else:
                self._note(event)
        if events:
            self.has_stopped = type(events[-1]) is Finished
        self.moves += moves
        return moves

    def _add_suppliers_side(self, session: SessionLog, events: Sequence[Event]) -> None:
        """What a supplier that we host kept to itself: its guards, its calls, and why it left."""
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
            self.sessions[event.opening.session_id] = SessionLog(event.opening, event.url)
        elif type(event) is journal.Declined:
            self.declined.append(Ending(event.supplier, event.cause, event.detail))
        elif type(event) is journal.Matched:
            self.matched = self.sessions[str(event.ours["session_id"])].matched = event
        elif type(event) is journal.Allotted:
            self.allotted = event
            for id in self._winners.difference(event.session_ids):
                self.sessions[id].cause = "agreed"
            self._winners.intersection_update(event.session_ids)
        elif type(event) is Finished:
            self.finished = event
        elif type(event) is journal.Consulted:
            self.calls.append(event.call)
        elif (session_id := getattr(event, "session_id", None)) is not None:
            self._note_in_session(event, session_id)

    def _note_in_session(self, event: Event, session_id: str) -> None:
        session = self.sessions[session_id]
        session.note(event)
        if session.cause == "won":
            self._winners.add(session_id)
        elif session.ends:
            self._winners.discard(session_id)
        if type(event) is Guarded:
            self.guards.append(_action(event, BUYER, session))
        elif type(event) is Called:
            self.calls.append(event.call)


def _action(event: Guarded, side: Side, session: SessionLog) -> GuardAction:
    return GuardAction(event.guard, side, session.supplier, event.round, event.detail)


def round_of(event: Event) -> int | None:
    """The round of a move, and None for any other event."""
    return event.round if type(event) is Moved else None


def audit_entry(event: Event, owner: str, opening: Opening | None) -> tuple[Kind, str, str]:
    """The kind, actor and detail for the audit trail. `opening` is that of the event's session."""
    kind: Kind = "guard" if type(event) in (Guarded, journal.Breached) else "transition"
    if opening is None:
        return kind, "higgle", _in_words(event).strip()
    us, them = opening.buyer, opening.supplier
    if owner != us.did:
        us, them = them, us
    if type(event) is journal.Spoke:
        answer = "" if event.order == "sent" else f" It answered: {event.heard}"
        return kind, "interpreter", f"To {us.name}: {event.said}{answer}"
    if type(event) is not Moved:
        return kind, us.name, f"With {them.name}: {_in_words(event)}".strip()
    act = event.act
    sender = opening.buyer if act.sender is BUYER else opening.supplier
    move = "binding acceptance" if act.accepts else act.move.replace("_", " ")
    if act.terms:
        move += f" at {describe_price(act.terms, opening.currency)}"
    way = f"Sent to {them.name}" if sender is us else f"Heard from {them.name}"
    return kind, us.name, f"{way} in round {event.round}: {move}."


def _in_words(event: Event) -> str:
    match event:
        case Guarded():
            return f"{event.guard}. {event.detail}"
        case journal.Breached():
            return f"{event.breach}. Trust is now {event.trust:.2f}."
        case Called() | journal.Consulted():
            return "asked a model."
        case Ended():
            return f"ended, {event.cause}. {event.detail}"
        case journal.Declined():
            return f"{event.supplier} declined: {event.cause}."
        case journal.Requested():
            names = ", ".join([one.supplier for one in event.requests])
            return f"Asking {names} for parts of the order{' again' if event.again else ''}."
        case journal.Allotted(session_ids=[_, _, *_] as ids):
            return f"The order is split between {len(ids)} suppliers."
        case journal.Matched():
            verdict = f"match: {event.ours.get('record_hash')}" if event.match else "differ"
            return f"The two records {verdict}."
        case Finished():
            return f"The outcome is {event.outcome}. {event.detail}"
    return f"{type(event).__name__.lower()}."


def service_entry(event: Event, currency: str) -> tuple[str, int, dict[str, object]] | None:
    """The name, level and fields for a served supplier's own log, if the event is worth a line."""
    session = {"session_id": getattr(event, "session_id", "")}
    match event:
        case Opened(opening=one):
            buyer = {
                "session_id": one.session_id,
                "buyer": one.buyer.name,
                "buyer_did": one.buyer.did,
            }
            first, count = one.list_terms.lines[0], len(one.list_terms.lines)
            goods = {"item": first.item, "quantity": first.quantity, "line_count": count}
            return "opened", INFO, {**buyer, **goods}
        case Moved(act=act) if act.firm and act.terms:
            total = to_decimal(act.terms.total_minor, currency)
            return "firm offer", INFO, {**session, "total": total, "currency": currency}
        case Moved(act=act) if act.accepts:
            return "accepted", INFO, {**session}
        case Moved(act=act) if act.move is WALK_AWAY:
            return "walked away", INFO, {**session, "by": act.sender}
        case Guarded(guard=guard, detail=detail):
            return "guard", INFO, {**session, "guard": guard, "detail": detail}
        case Ended(cause=cause, detail=detail, failed=failed):
            return "ended", ERROR if failed else INFO, {**session, "cause": cause, "detail": detail}
    return None
