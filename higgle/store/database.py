"""The connection: transactions, errors, and bringing an older format up to date."""

import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from higgle.store.schema import MIGRATIONS, statements
from protocol.errors import HiggleError, InputError

_T = TypeVar("_T")

_BUSY_TIMEOUT_SECONDS = 60
_OWNER_ONLY = 0o600


DATABASE_FILE = "higgle.sqlite"


def wall_clock() -> int:
    return int(time.time())


class StoreError(HiggleError):
    """The state folder cannot be read or written."""


class Database:
    """Outside `transaction`, each statement commits, and is on disk when it returns.

    With no path it is empty and in memory.
    """

    def __init__(self, path: Path | None, clock: Callable[[], int] = wall_clock) -> None:
        self.clock = clock
        self._path = path
        if path is not None:
            _keep_private(path)
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", _BUSY_TIMEOUT_SECONDS, isolation_level=None
            )
        except sqlite3.Error as error:
            raise self._explain(error) from error
        try:
            if path is not None:
                # SQLite does not wait its turn when two processes switch a new file to WAL at once.
                with FileLock(path.with_suffix(".lock")):
                    self._version()
                    self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = FULL")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def secret(self) -> bytes:
        """What every key derives from. It is drawn the first time that it is asked for."""
        query = "SELECT value FROM secret"
        if not self.run(query):
            insert = f"INSERT INTO secret SELECT ? WHERE NOT EXISTS ({query})"
            self.run(insert, secrets.token_bytes(32))
        return bytes(self.run(query)[0][0])

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object!a:.100} is not valid text.") from error
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def scan(self, query: str, *values: object) -> Iterator[Any]:
        """Row by row, for a result of any size."""
        try:
            yield from self._connection.execute(query, values)
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def read(self, shape: type[_T], query: str, *values: object) -> list[_T]:
        """Decode a query's one column of JSON."""
        try:
            return [msgspec.json.decode(body, type=shape) for (body,) in self.run(query, *values)]
        except msgspec.DecodeError as error:
            raise StoreError(
                f"The store {self._path} is damaged: {error}. Restore it from a backup."
            ) from error

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it see one moment, and hold up no writer. It must not span an `await`."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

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

    def _explain(self, error: sqlite3.Error) -> StoreError:
        problem = f"Cannot use the store {self._path}: {error}."
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            problem += (
                " Nothing already stored is lost. Check that the disk has room, then run"
                " `higgle resume`."
            )
        return StoreError(problem)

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
                for statement in statements(migration):
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _keep_private(path: Path) -> None:
    """It holds the secret behind every key, and a copy or a backup may have loosened its mode."""
    if not path.exists():
        path.touch(mode=_OWNER_ONLY)
    for file in (path, *(path.with_name(path.name + end) for end in ("-wal", "-shm"))):
        # The last two exist only while some process has the store open, or after a crash.
        with suppress(FileNotFoundError):
            if file.stat().st_mode & 0o077:
                file.chmod(_OWNER_ONLY)
