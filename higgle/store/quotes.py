"""The stored quotes. A change and its audit entry are one transaction."""

import re
from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace

from higgle.store.database import StoreError
from higgle.store.store import Store
from protocol.errors import InputError
from protocol.rulebook import WALK_AWAY
from supplier_agents.quote_desk.orchestrator import withdraw
from supplier_agents.quote_desk.quote import Change, MarketSession, Quote, Status, as_it_stands

_ID = re.compile(r"quote_[0-9a-f]{12}")
_BY_ID = "SELECT body FROM quotes WHERE id = ?"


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
        query = (
            f"SELECT body FROM quotes WHERE position IN (SELECT position FROM quotes"
            f" WHERE status IN ({', '.join('?' * len(wanted))})"
            " AND position < coalesce((SELECT position FROM quotes WHERE id = ?), 1e18)"
            " ORDER BY position DESC LIMIT ?) ORDER BY position DESC"
        )
        while True:
            stored = self._database.read(Quote, query, *wanted, before, limit)
            found = [self._up_to_date(quote) for quote in stored]
            # One that has just been withdrawn makes room for the next.
            if all(old.revision == new.revision for old, new in zip(stored, found, strict=True)):
                return found

    def save(self, change: Change) -> Quote:
        """Refuses a change to any revision but the stored one."""
        quote = replace(change.quote, revision=change.quote.revision + 1)
        with self._database.transaction():
            saved = self._database.run(
                "INSERT INTO quotes (id, status, revision, body) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE"
                " SET status = excluded.status, revision = excluded.revision, body = excluded.body"
                " WHERE revision = excluded.revision - 1 RETURNING id",
                quote.id,
                quote.status.value,
                quote.revision,
                json.encode(quote).decode(),
            )
            if not saved:
                raise StoreError(f"Another process changed {quote.id} meanwhile. Try again.")
            detail = f"{change.detail} -> {quote.status}"
            self._store.audit.append(change.kind, quote.id, change.actor, detail)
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
                body = json.encode(replace(stored, shown=stored.shown | {name: quote.revision}))
                self._database.run(
                    "UPDATE quotes SET body = ? WHERE id = ?", body.decode(), quote.id
                )

    def _up_to_date(self, quote: Quote) -> Quote:
        """A negotiator is not told when its buyer leaves, so a quote finds out as it is read."""
        negotiation = quote.rfq.negotiation
        if quote.owner is None or negotiation is None or not self._has_ended(negotiation):
            return as_it_stands(quote)
        with self._database.transaction():
            (stored,) = self._database.read(Quote, _BY_ID, quote.id)
            return self.save(withdraw(stored)) if stored.owner else stored

    def _has_ended(self, negotiation: MarketSession) -> bool:
        query = "SELECT 1 FROM journal WHERE stream = ? AND json_extract(event, '$.act.move') = ?"
        return bool(self._database.run(query, negotiation.session_id, WALK_AWAY))
