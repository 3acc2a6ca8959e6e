"""One party's journal, in the store. Every event also enters the audit trail."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

from msgspec import ValidationError, json
from msgspec.structs import asdict, astuple, replace

from higgle.store.audit import Audit, hash_event
from higgle.store.database import Database, StoreError
from higgle.store.log import audit_entry
from higgle.store.upgrade import in_lines
from negotiation.journal import ALREADY_PAID, FINAL, Event, Finished, Moved, Opened
from protocol.money import Price
from protocol.terms import Opening, same_order

_JOURNALS_KEPT = 16


class _Repriced(Moved, frozen=True, tag="repriced"):
    """A move as it is stored when it has several lines: their prices, and the opening's goods."""

    prices: tuple[Price, ...] = ()


_EVENT = cast("type[Event]", Event | _Repriced)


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
        database = self._database
        with database.transaction():
            opening, is_in_stream = self._opening(stream, event)
            stored = _shortened(event, opening) if opening and is_in_stream else event
            row = (self._owner, stream, json.encode(stored).decode())
            ((position,),) = database.run(
                "INSERT INTO journal (owner, stream, event) VALUES (?, ?, ?) RETURNING position",
                *row,
            )
            kind, actor, detail = audit_entry(event, self._owner, opening)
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
        openings = {one.opening.session_id: one.opening for one in known if type(one) is Opened}
        for position, body in database.run(query, stream, self._owner, last):
            event, last = self._decode(body, item), position
            if type(event) is Opened:
                openings[event.opening.session_id], item = event.opening, event.opening.item
            events.append(_whole(event, openings) if type(event) is _Repriced else event)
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
        holds_money = run("SELECT 1 FROM reservations WHERE purchase_id = ?", purchase_id)
        failed = outcome == "failed" and finished.cause != ALREADY_PAID
        over = outcome in FINAL or (failed and not holds_money)
        run("UPDATE purchases SET finished = ? WHERE id = ?", over, purchase_id)

    def _opening(self, stream: str, event: Event) -> tuple[Opening | None, bool]:
        """The session that an event belongs to, and whether it was opened in this stream."""
        database = self._database
        if isinstance(event, Opened):
            opening = event.opening
            row = (opening.session_id, self._owner, json.encode(opening).decode(), stream)
            database.run("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)", *row)
            return opening, True
        query = "SELECT opening, stream FROM sessions WHERE id = ? AND owner = ?"
        for body, opened_in in database.run(query, getattr(event, "session_id", ""), self._owner):
            return database.decode(Opening, body), opened_in == stream
        return None, False


def _shortened(event: Event, opening: Opening) -> Event:
    if type(event) is not Moved or (terms := event.act.terms) is None:
        return event
    if len(terms.lines) == 1 or not same_order(terms, opening.list_terms):
        return event
    bare = replace(event, act=replace(event.act, terms=replace(terms, lines=())))
    return _Repriced(**asdict(bare), prices=tuple(terms.prices))


def _whole(stored: _Repriced, openings: Mapping[str, Opening]) -> Moved:
    try:
        lines = openings[stored.session_id].list_terms.lines_at(stored.prices)
    except (KeyError, ValueError) as error:
        problem = "The store is damaged: an offer does not fit its session."
        raise StoreError(f"{problem} Restore it from a backup.") from error
    moved, terms = Moved(*astuple(stored)[:-1]), stored.act.terms
    return replace(moved, act=replace(moved.act, terms=terms and replace(terms, lines=lines)))
