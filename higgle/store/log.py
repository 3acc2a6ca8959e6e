"""A buyer's journal, read event by event into what a person wants to know of it."""

from collections.abc import Iterable

from msgspec.structs import replace

from higgle.store.result import Ending, GuardAction, TranscriptLine
from negotiation import journal
from negotiation.journal import Event
from negotiation.llm.call import Call
from negotiation.trust import INITIAL_TRUST
from protocol.money import to_decimal
from protocol.rulebook import BUYER, SUPPLIER
from protocol.terms import Opening, Terms


class PurchaseLog:
    """The receipt and the live view both read this, so they cannot disagree."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.openings: dict[str, Opening] = {}
        self.endings: dict[str, Ending] = {}
        self.asks: dict[str, Terms] = {}
        self.declined: list[Ending] = []
        self.transcript: list[TranscriptLine] = []
        self.guards: list[GuardAction] = []
        self.calls: list[Call] = []
        self.winner: str | None = None
        self.matched: journal.Matched | None = None
        self.finished = journal.Finished("failed", "interrupted", "The purchase did not finish.")
        # False while it runs, or if its last run was cut short.
        self.has_stopped = False
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.has_stopped = isinstance(event, journal.Finished)
        match event:
            case journal.Opened(opening=opening):
                price = to_decimal(opening.list_terms.unit_price_minor)
                self.openings[opening.session_id] = opening
                self.endings[opening.session_id] = Ending(
                    opening.supplier.name, "open", list_price=price, trust=INITIAL_TRUST
                )
            case journal.Declined():
                self.declined.append(Ending(event.supplier, event.cause))
            case journal.Called():
                self.calls.append(event.call)
            case journal.Matched():
                self.matched = event
            case journal.Finished():
                self.finished = event
            case _:
                self._add_to_session(event.session_id, event)

    def add_suppliers_side(self, session_id: str, events: Iterable[Event]) -> None:
        """What a supplier that we host kept to itself: its guards, and why it left."""
        ending = self.endings[session_id]
        for event in events:
            if isinstance(event, journal.Guarded):
                action = GuardAction(
                    event.guard, SUPPLIER, ending.supplier, event.round, event.detail
                )
                self.guards.append(action)
            elif isinstance(event, journal.Called):
                self.calls.append(event.call)
            elif isinstance(event, journal.Ended) and event.cause != "walked_away":
                self._update(session_id, cause=event.cause, detail=event.detail)

    def _add_to_session(self, session_id: str, event: Event) -> None:
        supplier = self.endings[session_id].supplier
        match event:
            case journal.Moved():
                self._add_move(supplier, event)
            case journal.Guarded():
                self.guards.append(
                    GuardAction(event.guard, BUYER, supplier, event.round, event.detail)
                )
            case journal.Breached():
                self._update(session_id, trust=event.trust)
            case journal.Agreed():
                self._update(session_id, cause="agreed")
            case journal.Awarded():
                self.winner = session_id
                self._update(session_id, cause="won")
            case journal.Ended():
                self.winner = None if self.winner == session_id else self.winner
                self._update(session_id, cause=event.cause, detail=event.detail)

    def _add_move(self, supplier: str, event: journal.Moved) -> None:
        act, binding = event.act, event.act.accepts is not None
        terms = self.asks[event.session_id] if binding else act.terms
        price = to_decimal(terms.unit_price_minor) if terms else None
        if terms and act.sender is SUPPLIER:
            self.asks[event.session_id] = terms
            self._update(event.session_id, last_price=price)
        # A withdrawal before any offer still belongs to the first round.
        round = max(event.round, 1)
        negotiable = self.openings[event.session_id].negotiable
        named = {t.name: terms.option(t.name) or "" for t in negotiable} if terms else {}
        self.transcript.append(
            TranscriptLine(round, supplier, act.sender, act.move, price, act.text, binding, named)
        )

    def _update(self, session_id: str, **changes: object) -> None:
        self.endings[session_id] = replace(self.endings[session_id], **changes)
