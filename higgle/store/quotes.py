"""The stored quotes. A change and its audit entry are one transaction."""

import re
from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace

from higgle.store.database import StoreError
from higgle.store.journal import StoredJournal
from higgle.store.store import Store
from negotiation.journal import Moved
from protocol.acts import Act
from protocol.errors import InputError
from supplier_agents.quote_desk import endings
from supplier_agents.quote_desk.quote import OPEN, Change, Quote, Status, as_it_stands

_ID = re.compile(r"quote_[0-9a-f]{12}")
_BY_ID = "SELECT body FROM quotes WHERE id = ?"
_DELIVERED = re.compile(r"As [\w-]+: delivered")
# One that is stored as rejected after a send had only its counter rejected.
_MAY_HAVE_ENDED = """
    SELECT id FROM quotes WHERE position IN (
        SELECT position FROM quotes WHERE status = 'sent'
        EXCEPT SELECT position FROM quotes WHERE lapses_at > ?
    ) OR (status = 'rejected' AND json_array_length(body, '$.sent'))
"""


class StoredQuotes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def find(self, id: str) -> Quote | None:
        if not _ID.fullmatch(id):
            return None
        found = self._database.read(Quote, _BY_ID, id)
        return self._up_to_date(found[0]) if found else None

    def get(self, id: str) -> Quote:
        if (quote := self.find(id)) is None:
            where = self._store.folder
            raise InputError(f"There is no quote {id!r:.80} in {where}. See `higgle quotes list`.")
        return quote

    def page(
        self, statuses: Iterable[Status] = Status, before: str | None = None, limit: int = -1
    ) -> list[Quote]:
        """Newest first. `before` is the last id of the previous page."""
        wanted = [status.value for status in statuses]
        # Those on a page are brought up to date below, but a filter must also find the newcomers.
        if not set(wanted) <= set(OPEN) and set(wanted) != set(Status):
            self.catch_up()
        query = (
            f"SELECT body FROM quotes WHERE position IN (SELECT position FROM quotes"
            f" WHERE status IN ({', '.join('?' * len(wanted))})"
            " AND position < coalesce((SELECT position FROM quotes WHERE id = ?), 1e18)"
            " ORDER BY position DESC LIMIT ?) ORDER BY position DESC"
        )
        while True:
            stored = self._database.read(Quote, query, *wanted, before, limit)
            found = [self._up_to_date(quote) for quote in stored]
            # One that has just ended makes room for the next.
            if all(old.revision == new.revision for old, new in zip(stored, found, strict=True)):
                return found

    def save(self, change: Change) -> Quote:
        """Refuses a change to any revision but the stored one."""
        quote = replace(change.quote, revision=change.quote.revision + 1)
        with self._database.transaction():
            detail = f"{change.detail} -> {quote.status}"
            self._store.audit.append(change.kind, quote.id, change.actor, detail)
            if _is_undated(quote):
                quote = self._dated(quote)
            self._write(quote, change.quote.revision)
        return quote

    def has_rulings(self, id: str) -> bool:
        return any(one.kind == "ruling" for one in self._store.audit.page(subject=id, limit=-1))

    def note_shown(self, quotes: Iterable[Quote], name: str) -> None:
        """Remember which revision of each waiting quote `name` was shown. It is not a step."""
        for quote in quotes:
            if quote.owner is None or quote.shown.get(name) == quote.revision:
                continue
            with self._database.transaction():
                stored = self.get(quote.id)
                shown = stored.shown | {name: quote.revision}
                self._write(replace(stored, shown=shown), stored.revision)

    def catch_up(self) -> list[Quote]:
        """Store the endings that time and buyers' agents have brought, and give those quotes."""
        ids = self._database.run(_MAY_HAVE_ENDED, self._store.clock())
        found = [self.get(id) for (id,) in ids]
        return [quote for quote in found if quote.status is not Status.SENT]

    def _up_to_date(self, quote: Quote) -> Quote:
        """Nothing need run as a quote lapses or its buyer leaves, so it finds out as it is read."""
        if not _is_undated(quote) and self._ending(as_it_stands(quote)) is None:
            return as_it_stands(quote)
        with self._database.transaction():
            (stored,) = self._database.read(Quote, _BY_ID, quote.id)
            quote = as_it_stands(stored)
            if _is_undated(quote):
                self._write(quote := self._dated(quote), quote.revision)
            return self.save(change) if (change := self._ending(quote)) else quote

    def _ending(self, quote: Quote) -> Change | None:
        return endings.by_itself(quote, self._acts(quote), self._store.clock())

    def _acts(self, quote: Quote) -> list[Act]:
        """Its negotiation, as the supplier's journal has it, while that can still end the quote."""
        if (negotiation := quote.rfq.negotiation) is None:
            return []
        if not (quote.owner or quote.status in (Status.SENT, Status.ACCEPTED)):
            return []
        session_id = negotiation.session_id
        query = "SELECT owner FROM journal WHERE stream = ? LIMIT 1"
        return [
            event.act
            for (owner,) in self._database.run(query, session_id)
            for event in StoredJournal(self._database, owner).read(session_id)
            if isinstance(event, Moved)
        ]

    def _dated(self, quote: Quote) -> Quote:
        """From its trail, which has an entry for each revision.

        A letter is dated by its send, which may be long before a person confirms its delivery.
        """
        trail = self._store.audit.page(subject=quote.id, limit=-1)[::-1]
        sent_at = began_at = self._store.clock()
        sent_revision, before = quote.revision, ""
        for revision, entry in enumerate(trail, 1):
            after = entry.detail.rpartition(" -> ")[2]
            if after == Status.SENDING:
                began_at = entry.at
            elif after == Status.SENT and (
                before == Status.SENDING or _DELIVERED.match(entry.detail)
            ):
                sent_at, sent_revision = began_at, revision
            before = after
        lapses_at = endings.lapse_time(quote, sent_at)
        return replace(quote, sent_revision=sent_revision, lapses_at=lapses_at)

    def _write(self, quote: Quote, over_revision: int) -> None:
        # A quote in a market can end at any moment, so it has no time until which to pass it over.
        is_timed = quote.status is Status.SENT and quote.rfq.negotiation is None
        if not self._database.run(
            "INSERT INTO quotes (id, status, revision, body, lapses_at) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET status = excluded.status,"
            " revision = excluded.revision, body = excluded.body, lapses_at = excluded.lapses_at"
            " WHERE revision = ? RETURNING id",
            quote.id,
            quote.status.value,
            quote.revision,
            json.encode(quote).decode(),
            quote.lapses_at if is_timed else None,
            over_revision,
        ):
            raise StoreError(f"Another process changed {quote.id} meanwhile. Try again.")


def _is_undated(quote: Quote) -> bool:
    return bool(quote.sent) and quote.lapses_at is None
