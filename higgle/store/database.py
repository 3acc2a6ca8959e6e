"""The store's SQLite file, with its clock and its secret."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from higgle.store.migrations import MIGRATIONS
from higgle.store.quote_upgrade import in_a_book
from higgle.store.upgrade import in_lines
from higgle.store.words import approval_words
from negotiation.journal import Event
from protocol.errors import HiggleError
from protocol.storage import FileKind, SqliteFile

DATABASE_FILE = "higgle.sqlite"

# The audit trail's head at the time, the last row's position, the main item, and the events.
_JournalRead = tuple[tuple[int, str], int, str, tuple[Event, ...]]


def wall_clock() -> int:
    return int(time.time())


class StoreError(HiggleError):
    """The state folder cannot be read or written."""


class Database(SqliteFile):
    """The store's connection, for one thread at a time. With no path it is empty and in memory."""

    def __init__(self, path: Path | None, clock: Callable[[], int] = wall_clock) -> None:
        kind = FileKind(
            "store",
            MIGRATIONS,
            StoreError,
            0,
            "run `higgle resume`",
            [in_lines, in_a_book, approval_words],
        )
        super().__init__(path, kind, any_thread=True)
        self.clock = clock
        # The journals that were read last, by owner and stream.
        self.journals: dict[tuple[str, str], _JournalRead] = {}

    def check_format(self) -> None:
        """For a connection that was kept open while a newer higgle may have migrated the file."""
        self._format()

    def secret(self) -> bytes:
        """What every key derives from. It is drawn the first time that it is asked for."""
        query = "SELECT value FROM secret"
        if not self.run(query):
            insert = f"INSERT INTO secret SELECT ? WHERE NOT EXISTS ({query})"
            self.run(insert, secrets.token_bytes(32))
        return bytes(self.run(query)[0][0])
