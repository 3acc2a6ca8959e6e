"""One party's journal, in the store. Every event also enters the audit trail."""

from collections.abc import Callable, Sequence
from typing import cast

from msgspec import ValidationError, json

from higgle.store.audit import Audit, hash_event
from higgle.store.database import Database, StoreError
from higgle.store.log import audit_entry
from higgle.store.upgrade import in_lines
from negotiation.journal import ALREADY_PAID, Event, Finished, Opened
from protocol.terms import Opening

_EVENT = cast("type[Event]", Event)
_JOURNALS_KEPT = 16


class StoredJournal:
    """`watch` is shown each event once it is safely stored."""

    def __init__(
        self, database: Database, owner: str, watch: Callable[[Event], None] | None = None
    ) -> None:
        self._database = database
        self._audit = Audit(database)
        self._owner = owner
        self._watch = watch

    def append(self, stream: str, event: Event) -> None:
        database, row = self._database, (self._owner, stream, json.encode(event).decode())
        with database.transaction():
            ((position,),) = database.run(
                "INSERT INTO journal (owner, stream, event) VALUES (?, ?, ?) RETURNING position",
                *row,
            )
            kind, actor, detail = audit_entry(event, self._owner, self._opening(stream, event))
            self._audit.append(kind, stream, actor, detail, position, hash_event(*row))
            if isinstance(event, Finished):
                self._mark(stream, event)
        if self._watch is not None:
            self._watch(event)

    def writer(self, stream: str) -> Callable[[Event], None]:
        return lambda event: self.append(stream, event)

    def read(self, stream: str) -> Sequence[Event]:
        """A journal only grows, so of one that was read lately only the new rows are decoded."""
        database, key = self._database, (self._owner, stream)
        kept = database.journals.pop(key, None)
        # After a rollback or a restore, the trail lacks the entry that was its head then.
        in_trail = "SELECT 1 FROM audit WHERE number = ? AND hash = ?"
        last, item, known = kept[1:] if kept and database.run(in_trail, *kept[0]) else (0, "", ())
        query = (
            "SELECT position, event FROM journal"
            " WHERE stream = ? AND owner = ? AND position > ? ORDER BY position"
        )
        events = list(known)
        for position, body in database.run(query, stream, self._owner, last):
            events.append(event := self._decode(body, item))
            last, item = position, event.opening.item if type(event) is Opened else item
        if len(database.journals) >= _JOURNALS_KEPT:
            del database.journals[next(iter(database.journals))]
        head = self._audit.head()
        database.journals[key] = (head.number, head.hash), last, item, tuple(events)
        return events

    def _decode(self, body: str, item: str) -> Event:
        try:
            return self._database.decode(_EVENT, body)
        except StoreError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            return self._database.decode(_EVENT, in_lines(body, item))

    def _mark(self, purchase_id: str, finished: Finished) -> None:
        """A failed purchase is over too, unless it holds money or has a payment to explain."""
        run, outcome = self._database.run, finished.outcome
        holds_money = run("SELECT 1 FROM reservations WHERE deal_id = ?", purchase_id)
        ended = outcome in ("no_deal", "failed") and finished.cause != ALREADY_PAID
        over = outcome == "settled" or (ended and not holds_money)
        run("UPDATE purchases SET finished = ? WHERE id = ?", over, purchase_id)

    def _opening(self, stream: str, event: Event) -> Opening | None:
        """The session that an event belongs to, kept so that the trail can name its parties."""
        if isinstance(event, Opened):
            opening = event.opening
            row = (opening.session_id, self._owner, json.encode(opening).decode(), stream)
            self._database.run("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)", *row)
            return opening
        query = "SELECT opening FROM sessions WHERE id = ? AND owner = ?"
        found = self._database.read(Opening, query, getattr(event, "session_id", ""), self._owner)
        return found[0] if found else None
