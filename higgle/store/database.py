"""The connection, the schema and its version."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from protocol.errors import HiggleError

_BUSY_TIMEOUT_SECONDS = 60

# Entry n takes a store from format n to format n + 1. Never edit one that has been released.
MIGRATIONS = (
    """
    CREATE TABLE secret (value BLOB NOT NULL);
    CREATE TABLE purchases (
        id TEXT PRIMARY KEY, created_at INTEGER NOT NULL, seed TEXT NOT NULL,
        transport TEXT NOT NULL, scenario TEXT NOT NULL
    );
    CREATE TABLE journal (
        position INTEGER PRIMARY KEY, owner TEXT NOT NULL, stream TEXT NOT NULL, event TEXT NOT NULL
    );
    CREATE INDEX journal_by_stream ON journal (stream, owner);
    CREATE TABLE stock (
        session_id TEXT PRIMARY KEY, supplier TEXT NOT NULL, item TEXT NOT NULL,
        quantity INTEGER NOT NULL, held_until INTEGER
    );
    CREATE INDEX stock_by_item ON stock (supplier, item);
    CREATE TABLE reservations (
        deal_id TEXT PRIMARY KEY, buyer TEXT NOT NULL, item TEXT NOT NULL, at INTEGER NOT NULL,
        unapproved_minor INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX reservations_by_item ON reservations (buyer, item, at);
    CREATE TABLE approvals (
        id TEXT PRIMARY KEY, deal_id TEXT NOT NULL, status TEXT NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX approvals_by_deal ON approvals (deal_id);
    CREATE INDEX approvals_by_status ON approvals (status);
    CREATE TABLE attempts (key TEXT PRIMARY KEY, deal_id TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX attempts_by_deal ON attempts (deal_id)
    """,
)


class StoreError(HiggleError):
    """The state folder cannot be read or written."""


class Database:
    """Outside `transaction`, each statement commits, and is on disk when it returns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # It holds the secret from which every party's key is derived.
        path.touch(mode=0o600)
        self._connection = sqlite3.connect(path, _BUSY_TIMEOUT_SECONDS, isolation_level=None)
        try:
            # SQLite does not wait its turn when two processes switch a new file to WAL at once.
            with FileLock(path.with_suffix(".lock")):
                self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = FULL")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise StoreError(f"Cannot use the store {self._path}: {error}.") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock throughout. It may nest, and must not span an `await`."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def _version(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(
                f"The store {self._path} has format {version}, and this higgle reads formats up "
                f"to {len(MIGRATIONS)}. Upgrade higgle, or name another folder with --state."
            )
        return version

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration.split(";"):
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
