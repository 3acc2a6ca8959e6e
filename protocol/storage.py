"""SQLite files: transactions, errors for people, and bringing an older format up to date."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from protocol.errors import HiggleError, InputError

_T = TypeVar("_T")

_BUSY_TIMEOUT_SECONDS = 60
_OWNER_ONLY = 0o600
_HEADER = (
    "SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_master)"
    " FROM pragma_user_version, pragma_application_id"
)


class FileKind(msgspec.Struct, frozen=True):
    """One kind of SQLite file: what errors call it, and the scripts that make its tables.

    Migration n takes a file from format n to format n + 1. Never edit one that has been released.
    A migration may call the `functions`, by name.
    """

    name: str
    migrations: Sequence[str]
    error: type[HiggleError] = HiggleError
    application_id: int = 0
    after_full_disk: str = "try again"
    functions: Sequence[Callable[..., str]] = ()


class SqliteFile:
    """An open file, private to its owner. With no path it is empty and in memory.

    Outside `transaction`, each statement commits, and is on disk when it returns.
    """

    def __init__(self, path: Path | None, kind: FileKind, *, any_thread: bool = False) -> None:
        self._path = path
        self._kind = kind
        try:
            self._open(path, any_thread)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except OSError as error:
            raise kind.error(
                f"Cannot keep state in {path and path.parent}: {error.strerror}. "
                "Check the folder and its disk, or name another with --state."
            ) from error

    def close(self) -> None:
        self._connection.close()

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
        return [self.decode(shape, body) for (body,) in self.run(query, *values)]

    def decode(self, shape: type[_T], body: str) -> _T:
        try:
            return msgspec.json.decode(body, type=shape)
        except msgspec.DecodeError as error:
            raise self._fault(f"is damaged: {error}. Restore it from a backup.") from error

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

    def _open(self, path: Path | None, any_thread: bool) -> None:
        if path is not None:
            _keep_private(path)
        self._connection = sqlite3.connect(
            path or ":memory:",
            _BUSY_TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=not any_thread,
        )
        try:
            if path is not None:
                # SQLite does not wait its turn when two processes switch a new file to WAL at once.
                with FileLock(path.with_suffix(".lock")):
                    self._format()
                    self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = FULL")
            self.run("PRAGMA foreign_keys = ON")
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _format(self) -> int:
        """The file's format. It raises for a newer one, and for another kind of file."""
        ((format, application_id, has_tables),) = self.run(_HEADER)
        if has_tables and application_id != self._kind.application_id:
            raise self._fault("is another kind of database. Name another folder with --state.")
        if format > (newest := len(self._kind.migrations)):
            raise self._fault(
                f"has format {format}, and this higgle reads formats up to {newest}. "
                "Upgrade higgle, or name another folder with --state."
            )
        return int(format)

    def _migrate(self) -> None:
        migrations = self._kind.migrations
        if self._format() == len(migrations):
            return
        for function in self._kind.functions:
            self._connection.create_function(function.__name__, -1, function)
        with self.transaction():
            for migration in migrations[self._format() :]:
                for statement in _statements(migration):
                    self.run(statement)
            self.run(f"PRAGMA application_id = {self._kind.application_id}")
            self.run(f"PRAGMA user_version = {len(migrations)}")

    def _fault(self, problem: str) -> HiggleError:
        return self._kind.error(f"The {self._kind.name} {self._path} {problem}")

    def _explain(self, error: sqlite3.Error) -> HiggleError:
        problem = f"Cannot use the {self._kind.name} {self._path}: {error}."
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            problem += (
                " Nothing already stored is lost. Check that the disk has room, then"
                f" {self._kind.after_full_disk}."
            )
        return self._kind.error(problem)


def _statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit the migration's transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _keep_private(path: Path) -> None:
    """Make the file if need be. A copy or a backup may have loosened its mode."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=_OWNER_ONLY)
    for file in (path, *(path.with_name(path.name + end) for end in ("-wal", "-shm"))):
        # The last two exist only while some process has the file open, or after a crash.
        with suppress(FileNotFoundError):
            if file.stat().st_mode & 0o077:
                file.chmod(_OWNER_ONLY)
