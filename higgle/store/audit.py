"""The audit trail. Each entry's hash covers the one before, and is stored with what it tells of."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Literal

from msgspec import Struct, json

from higgle.store.database import Database

Kind = Literal["transition", "guard", "approval", "ruling", "books", "payment", "order", "operator"]

_LAST = 2**63 - 1


class AuditEntry(Struct, frozen=True):
    """`subject` is a deal's id, or for a supplier's own entries a session's.

    An entry about a journal event has that event's position and hash.
    """

    number: int
    at: int
    kind: Kind
    subject: str
    actor: str
    detail: str
    event: int | None
    event_hash: str
    hash: str


class Head(Struct, frozen=True):
    number: int
    hash: str


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self,
        kind: Kind,
        subject: str,
        actor: str,
        detail: str,
        event: int | None = None,
        event_hash: str = "",
    ) -> None:
        """Call it inside the transaction of the change, so that neither is stored alone."""
        database = self._database
        with database.transaction():
            head, at = self.head(), database.clock()
            row = (head.number + 1, at, kind, subject, actor, detail, event, event_hash)
            hash = _link(head.hash, row)
            database.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row, hash)
            database.run("UPDATE audit_head SET number = ?, hash = ?", row[0], hash)

    def head(self) -> Head:
        rows = self._database.run("SELECT number, hash FROM audit_head")
        return Head(*rows[0]) if rows else Head(0, "")

    def page(
        self,
        *,
        before: int | None = None,
        limit: int = 50,
        subject: str | None = None,
        kind: Kind | None = None,
    ) -> list[AuditEntry]:
        """Newest first. `before` is the last number of the previous page."""
        # The plus sign keeps SQLite to the subject's index, which is much the narrower.
        tests = {"subject = ?": subject, "+kind = ?" if subject else "kind = ?": kind}
        given = {test: value for test, value in tests.items() if value is not None}
        where = " AND ".join(["number < ?", *given])
        query = f"SELECT * FROM audit WHERE {where} ORDER BY number DESC LIMIT ?"
        rows = self._database.run(query, min(before or _LAST, _LAST), *given.values(), limit)
        return [AuditEntry(*row) for row in rows]

    def entries(self) -> Iterator[AuditEntry]:
        """All of them, oldest first."""
        return (
            AuditEntry(*row) for row in self._database.scan("SELECT * FROM audit ORDER BY number")
        )

    def problems(self, anchor: str | None = None) -> Iterator[str]:
        """Each sign of editing. `anchor` is an earlier head's hash, kept outside the store."""
        last, anchored = Head(0, ""), anchor is None
        with self._database.snapshot():
            for *row, hash, owner, stream, event in self._database.scan(
                "SELECT audit.*, owner, stream, journal.event FROM audit"
                " LEFT JOIN journal ON position = audit.event ORDER BY number"
            ):
                number, *_, position, event_hash = row
                if number != last.number + 1:
                    yield _missing(last.number + 1, number - 1)
                elif hash != _link(last.hash, row):
                    yield f"Entry {number} was edited, or the one before it was."
                if position is not None and event_hash != hash_event(owner, stream, event):
                    yield f"The journal event of entry {number} was edited or removed."
                last, anchored = Head(number, hash), anchored or hash == anchor
            head = self.head()
            ((unlisted,),) = self._database.run(
                "SELECT count(*) FROM journal"
                " WHERE position NOT IN (SELECT event FROM audit WHERE event IS NOT NULL)"
            )
        if head.number > last.number:
            yield _missing(last.number + 1, head.number)
        elif head != last:
            yield f"The trail ends with entry {last.number}, which is not the head that was stored."
        if unlisted:
            yield f"Journal events that no entry tells of: {unlisted}."
        if not anchored:
            yield f"No entry has the hash {anchor}: the trail was cut or rewritten since then."


def hash_event(owner: str, stream: str, event: str) -> str:
    return sha256(json.encode((owner, stream, event))).hexdigest()


def _link(previous: str, row: object) -> str:
    return sha256(json.encode((previous, row))).hexdigest()


def _missing(first: int, last: int) -> str:
    return (
        f"Entry {first} is missing." if first >= last else f"Entries {first} to {last} are missing."
    )
