"""Writing a results folder, so that a stop at any point loses only the runs in hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from shutil import rmtree
from typing import Any

from filelock import FileLock, Timeout

from higgle.research.inputs.code import digest
from higgle.research.inputs.fingerprint import Files
from higgle.research.runner.changes import changes
from higgle.research.runner.folder import MANIFEST, Folder
from higgle.research.runner.job import AnyCell, Job
from higgle.research.runner.manifest import FORMAT, Manifest
from higgle.research.runner.play import Played
from higgle.research.runner.spool import Spooled, merged
from higgle.research.tables import to_parquet
from higgle.store.files import write_whole
from negotiation.llm.recording import encode
from protocol.errors import HiggleError, InputError

_MOST_CHANGES = 5


@contextmanager
def claim(
    path: Path, job: type[Job[AnyCell]], manifest: Manifest[AnyCell], files: Files
) -> Iterator[Folder[AnyCell]]:
    """Begin this job here, or carry on with it. Nothing else is ever overwritten."""
    lock = FileLock(path / ".lock", blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        names = {file.name for file in path.iterdir()}
        if MANIFEST not in names and names & {*job.schemas, "lost", "plugins", "recordings"}:
            raise InputError(f"{path} holds other results. Choose a new or empty folder.")
        lock.acquire()
    except Timeout as error:
        raise HiggleError(f"Another command is writing to {path}.") from error
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from error
    try:
        if (path / MANIFEST).exists():
            _carry_on(Folder(path, job), manifest, files)
        else:
            write_manifest(path, manifest)
        folder, by_hash = Folder(path, job), {digest(one): one for one in files.values()}
        for name, hash in folder.manifest.plugins.items():
            if hash in by_hash:
                _write(folder.copy(name), by_hash[hash])
        try:
            yield folder
        finally:
            rmtree(folder.scratch, ignore_errors=True)
    finally:
        lock.release()


def write_manifest(path: Path, manifest: Manifest[Any]) -> None:
    _write(path / MANIFEST, manifest.model_dump_json(indent=2).encode())


def write_chunk(folder: Folder[Any], cell: int, block: range, played: Played) -> None:
    """Add the runs to those that the chunk has."""
    for seed, calls in played.calls.items() if folder.job.keeps_recordings else ():
        _write(folder.recording(cell, seed), encode(calls))
    tables: dict[str, list[Any]] = {name: [] for name in folder.job.schemas}
    if folder.has(cell, block):
        tables = {name: [folder.read(name, cell, block)] for name in tables}
    else:
        folder.file("runs", cell, block).unlink(missing_ok=True)
    for name in tables.keys() & played.tables.keys():
        tables[name].append(played.tables[name])
    write_tables(folder, cell, block, {"lost": [played.tables["lost"]], **tables})


def write_tables(
    folder: Folder[Any], cell: int, block: range, tables: dict[str, list[Any]]
) -> None:
    """In the order given, from each one's pieces.

    No file is kept for an empty `lost`, or for an empty table that the job can do without.
    """
    needless = {"lost", *folder.job.optional_tables}
    empty = [name for name in tables if name in needless and not any(map(len, tables[name]))]
    for name, pieces in tables.items():
        if name not in empty:
            _write(folder.file(name, cell, block), _as_one(pieces))
    for name in empty:
        folder.file(name, cell, block).unlink(missing_ok=True)


def _as_one(pieces: list[Any]) -> bytes | Spooled:
    """In the order of the runs."""
    if isinstance(whole := merged(pieces), Spooled):
        return whole
    return to_parquet(whole.sort_by("run") if len(pieces) > 1 else whole)


def _carry_on(folder: Folder[AnyCell], now: Manifest[AnyCell], files: Files) -> None:
    earlier, job = folder.manifest, folder.job
    changed = list(islice(changes(job, earlier, now), _MOST_CHANGES))
    if changed and _is_all_lost(folder):
        # Putting right a wrong address is a change, and here there is nothing to mix it with.
        for table in (*reversed([*job.schemas]), "lost"):
            rmtree(folder.path / table, ignore_errors=True)
        write_manifest(folder.path, now)
    elif changed:
        raise InputError(_refusal(folder, "; ".join(changed), can_undo=True))
    elif earlier.format != FORMAT:
        if why_not := job.upgrade(folder, now := now.continuing(earlier), files):
            raise InputError(_refusal(folder, why_not, can_undo=False))
        write_manifest(folder.path, now)


def _is_all_lost(folder: Folder[Any]) -> bool:
    """Whether every run that was played here was lost."""
    manifest = folder.manifest
    chunks = ((n, block) for block in manifest.blocks() for n in range(len(manifest.cells)))
    return any(folder.path.glob("lost/*.parquet")) and not any(
        folder.file("runs", *chunk).is_file() and folder.finished(*chunk) for chunk in chunks
    )


def _refusal(folder: Folder[Any], what: str, can_undo: bool) -> str:
    undo = ", or undo the change to carry this one on" * can_undo
    edited = [name for name in folder.manifest.plugins if f"{Path(name).name} has changed" in what]
    kept = "".join(f" {folder.copy(name)} is {Path(name).name} as it was." for name in edited)
    return (
        f"{folder.path} holds a different job: {what}. Nothing in it was touched, and it can "
        f"still be read. Give --out a new folder{undo}.{kept}"
    )


def _write(path: Path, content: bytes | Spooled) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, Spooled):
            content.save(path)
        else:
            write_whole(path, content, 0o666)
    except OSError as error:
        raise HiggleError(
            f"Cannot write {path}: {error.strerror}. Once it can be, the same command resumes."
        ) from error
