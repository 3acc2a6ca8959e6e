"""A whole state folder as one file, taken while other processes use it.

The file is a copy of the store's database. The folder's other files are in its table `sqlar`, which
is SQLite's own archive format, and are put back the first time that it is opened as a store.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from higgle.store.database import DATABASE_FILE, Database, StoreError
from higgle.store.files import write_whole
from protocol.errors import InputError

_ARCHIVE = "CREATE TABLE sqlar (name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB)"
_TRANSIENT = (".lock", "-wal", "-shm", "-journal")
_PRIVATE_FILE = 0o100600
# SQLite's limit on one value.
_MAX_FILE_BYTES = 1_000_000_000


def back_up(database: Database, folder: Path, out: Path) -> list[str]:
    """Write the file, whole or not at all, and return the names of the other files in it."""
    if os.path.lexists(out):
        raise InputError(f"{out} already exists. Name a new file.")
    with _explained(f"Cannot write {out}"), ExitStack() as stack:
        # Under the write lock no payment can begin, so that the snapshots are of one moment.
        with database.transaction():
            files = _files_of(folder)
            # The store comes last: its snapshot holds nobody up, and the simulator's does.
            names = sorted((n for n in files if n.endswith(".sqlite")), key=DATABASE_FILE.__eq__)
            snapshots = {name: stack.enter_context(_snapshot(files[name])) for name in names}
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=out.parent)))
        for number, (name, snapshot) in enumerate(snapshots.items()):
            files[name] = _copy(snapshot, scratch / str(number))
        draft = files.pop(DATABASE_FILE)
        _archive(draft, files)
        draft.replace(out)
    return sorted(files)


def restore(backup: Path, folder: Path) -> None:
    """Make the backup a folder's store. A store that is there already is never overwritten."""
    store = folder / DATABASE_FILE
    if os.path.lexists(store):
        raise InputError(
            f"{folder} has a store already. Move that folder aside, or name a new one with --state."
        )
    try:
        with _snapshot(backup) as source:
            source.execute("SELECT 1 FROM secret, purchases LIMIT 1")
    except sqlite3.Error as error:
        raise InputError(f"{backup} is not a backup that can be read: {error}.") from error
    with _explained(f"Cannot restore into {folder}"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch, _snapshot(backup) as source:
            draft = _copy(source, Path(scratch, DATABASE_FILE))
            # A log that a deleted store left behind would be replayed into this one.
            for end in ("-wal", "-shm"):
                store.with_name(store.name + end).unlink(missing_ok=True)
            draft.replace(store)


def unpack(database: Database, folder: Path) -> None:
    """If the store came from a backup, put back those of its other files that the folder lacks."""
    is_packed = "SELECT 1 FROM sqlite_master WHERE name = 'sqlar'"
    if not database.run(is_packed):
        return
    with database.transaction():
        if not database.run(is_packed):
            return
        for name, content in database.scan("SELECT name, data FROM sqlar"):
            path = (folder / name).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise StoreError(f"The backup in {folder} names a file outside it: {name!r}.")
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_whole(path, content)
        database.run("DROP TABLE sqlar")


def _files_of(folder: Path) -> dict[str, Path]:
    return {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.parent.name != "locks" and not path.name.endswith(_TRANSIENT)
    }


@contextmanager
def _snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that goes on seeing the database as it is now."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, timeout=60, isolation_level=None, uri=True)) as source:
        source.execute("BEGIN")
        source.execute("SELECT 1 FROM sqlite_master").fetchall()
        yield source


def _copy(snapshot: sqlite3.Connection, path: Path) -> Path:
    path.touch(0o600)
    with closing(sqlite3.connect(path)) as copy:
        snapshot.backup(copy)
        snapshot.rollback()
        copy.execute("PRAGMA journal_mode = DELETE")
    return path


def _archive(database: Path, files: dict[str, Path]) -> None:
    with closing(sqlite3.connect(database)) as archive, archive:
        archive.execute(_ARCHIVE)
        for name, path in files.items():
            with suppress(FileNotFoundError):  # It was a draft of another file.
                if (stat := path.stat()).st_size >= _MAX_FILE_BYTES:
                    raise StoreError(f"{name} is over 1 GB, the most for a file in a backup.")
                content = path.read_bytes()
                row = (name, _PRIVATE_FILE, int(stat.st_mtime), len(content), content)
                archive.execute("INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)", row)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"{what}: {getattr(error, 'strerror', None) or error}.") from error
