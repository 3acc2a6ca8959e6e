"""Plain sessions' own messages, in a file beside the supplier's store."""

from pathlib import Path

from msgspec import json

from protocol.storage import FileKind, SqliteFile
from protocol.transports.rest.plain.session import Charter, Entry, PlainSession

FILE_NAME = "a2cn.sqlite"

# `due_at` is when a session next needs work. `posts` counts the tries to deliver a message.
_FORMAT_1 = """
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, buyer TEXT NOT NULL, created_at INTEGER NOT NULL,
    charter TEXT NOT NULL, due_at INTEGER
);
CREATE INDEX sessions_by_age ON sessions (created_at);
CREATE INDEX sessions_due ON sessions (due_at) WHERE due_at IS NOT NULL;
CREATE TABLE messages (
    session_id TEXT NOT NULL REFERENCES sessions, place INTEGER NOT NULL,
    entry TEXT NOT NULL, posts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session_id, place)
);
"""
_KIND = FileKind("file of A2CN sessions", [_FORMAT_1], application_id=int.from_bytes(b"hgla"))


class SessionStore:
    def __init__(self, folder: Path) -> None:
        self._file = SqliteFile(folder / FILE_NAME, _KIND)

    def close(self) -> None:
        self._file.close()

    def add(self, charter: Charter) -> None:
        heading = charter.heading
        row = (heading.session_id, heading.initiator["did"], heading.created_at)
        query = "INSERT INTO sessions VALUES (?, ?, ?, ?, NULL)"
        self._file.run(query, *row, json.encode(charter).decode())

    def get(self, id: str) -> PlainSession | None:
        for charter in self._file.read(Charter, "SELECT charter FROM sessions WHERE id = ?", id):
            query = "SELECT entry FROM messages WHERE session_id = ? ORDER BY place"
            return PlainSession(charter, self._file.read(Entry, query, id))
        return None

    def append(self, session: PlainSession, entry: Entry, now: int) -> None:
        """The session falls due with it, so that a crash leaves nothing undone."""
        row = (session.id, len(session.entries) + 1, json.encode(entry).decode())
        with self._file.transaction():
            self._file.run("INSERT INTO messages VALUES (?, ?, ?, 0)", *row)
            self.schedule(session.id, now)
        session.entries.append(entry)

    def schedule(self, id: str, due_at: int | None) -> None:
        self._file.run("UPDATE sessions SET due_at = ? WHERE id = ?", due_at, id)

    def due(self, now: int, most: int) -> list[str]:
        query = "SELECT id FROM sessions WHERE due_at <= ? ORDER BY due_at LIMIT ?"
        return [id for (id,) in self._file.run(query, now, most)]

    def posts(self, id: str, place: int) -> int:
        query = "SELECT posts FROM messages WHERE session_id = ? AND place = ?"
        return int(self._file.run(query, id, place)[0][0])

    def set_posts(self, id: str, place: int, posts: int) -> None:
        query = "UPDATE messages SET posts = ? WHERE session_id = ? AND place = ?"
        self._file.run(query, posts, id, place)

    def silent_since(self, since: int, buyer: str) -> tuple[int, int]:
        """How many sessions have opened since then and had no message: in all, and the buyer's."""
        ((count, own),) = self._file.run(
            "SELECT count(*), coalesce(sum(buyer = ?), 0) FROM sessions"
            " WHERE created_at > ? AND NOT EXISTS (SELECT 1 FROM messages WHERE session_id = id)",
            buyer,
            since,
        )
        return count, own
