"""The directory's SQLite file, and its format."""

import sqlite3
from pathlib import Path

from protocol.errors import InputError

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"hgld")

# A slot is the place that each version of a record takes over from the last. Withdrawal and expiry
# empty it, and it stays for as long as an older proof could still be replayed.
_SCHEMA = f"""
BEGIN;
CREATE TABLE slots (
    owner TEXT NOT NULL, name TEXT NOT NULL, cid TEXT NOT NULL, issued_at_us INTEGER NOT NULL,
    forget_at_us INTEGER NOT NULL, PRIMARY KEY (owner, name)
);
CREATE INDEX slots_by_age ON slots (forget_at_us);
CREATE TABLE entries (
    cid TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL,
    expires_at_us INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (owner, name)
);
CREATE INDEX entries_by_expiry ON entries (expires_at_us);
CREATE TABLE terms (
    cid TEXT NOT NULL REFERENCES entries ON DELETE CASCADE, field TEXT NOT NULL, value TEXT NOT NULL
);
CREATE INDEX terms_by_entry ON terms (cid, field);

-- Running totals, so that checking the limits does not scan the tables.
CREATE TABLE totals (slots INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER slot_added AFTER INSERT ON slots BEGIN UPDATE totals SET slots = slots + 1; END;
CREATE TRIGGER slot_gone AFTER DELETE ON slots BEGIN UPDATE totals SET slots = slots - 1; END;
CREATE TRIGGER entry_added AFTER INSERT ON entries
    BEGIN UPDATE totals SET bytes = bytes + length(new.body); END;
CREATE TRIGGER entry_gone AFTER DELETE ON entries
    BEGIN UPDATE totals SET bytes = bytes - length(old.body); END;

PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def open_database(path: Path | None) -> sqlite3.Connection:
    """Open or create the file; with no path, a database in memory."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        # One event loop uses the connection, though another thread may have built the app.
        db = sqlite3.connect(path or ":memory:", check_same_thread=False)
        try:
            _prepare(db)
        except sqlite3.Error:
            db.close()
            raise
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot keep records in {path}: {error}. Name another file.") from error
    return db


def _prepare(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        db.executescript(_SCHEMA)
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise sqlite3.DatabaseError("it is not a directory's database")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version != FORMAT_VERSION:
        raise sqlite3.DatabaseError(f"it has format {version}; this release reads {FORMAT_VERSION}")
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")
