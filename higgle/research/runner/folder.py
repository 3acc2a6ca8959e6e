"""A sweep's folder: its manifest, copies of its inputs, and a Parquet file a table a chunk."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from shutil import rmtree

import pyarrow as pa
from filelock import FileLock, Timeout

from higgle.research.inputs.code import digest
from higgle.research.inputs.fingerprint import Files
from higgle.research.runner.changes import changes
from higgle.research.runner.chunk import Played
from higgle.research.runner.manifest import FORMAT, Manifest
from higgle.research.tables import (
    FINISHED,
    SCHEMAS,
    Encoded,
    TableName,
    from_parquet,
    of_runs,
    to_parquet,
)
from higgle.store.files import write_whole
from protocol.errors import HiggleError, InputError

_MANIFEST = "manifest.json"
_MOST_CHANGES = 5


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def manifest(self) -> Manifest:
        file = self.path / _MANIFEST
        try:
            document = json.loads(file.read_bytes())
            if document["format"] > FORMAT:
                raise InputError(f"{file} was written by a newer higgle. Upgrade to read it.")
            return Manifest.model_validate(document)
        except OSError as error:
            is_there = os.path.isdir(self.path)  # noqa: PTH112 (it answers for any string)
            what = f"{self.path} holds no sweep" if is_there else f"There is no folder {self.path}"
            raise InputError(f"{what}. Give the folder that `higgle sweep --out` wrote.") from error
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{file} is not a sweep's manifest. Choose another folder.") from error

    @contextmanager
    def claim(self, manifest: Manifest, files: Files) -> Iterator[Manifest]:
        """Begin this sweep here, or carry on with it. Nothing else is ever overwritten."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self._refuse_other_files()
            lock.acquire()
        except Timeout as error:
            raise HiggleError(f"Another sweep is writing to {self.path}.") from error
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from error
        try:
            yield self._begin(manifest, files)
        finally:
            lock.release()

    def write_manifest(self, manifest: Manifest) -> None:
        _write(self.path / _MANIFEST, manifest.model_dump_json(indent=2).encode())

    def has(self, cell: int, block: range) -> bool:
        """Whether the chunk was written. Some of its runs may still be lost."""
        return all(self._file(name, cell, block).is_file() for name in FINISHED)

    def missing(self, cell: int, block: range) -> Sequence[int]:
        """The chunk's runs that were lost, or never played."""
        if not self.has(cell, block):
            return block
        if not self._file("lost", cell, block).is_file():
            return ()
        return sorted(set(block).difference(self._finished(cell, block)))

    def write(self, cell: int, block: range, played: Played[Encoded]) -> None:
        """Add the runs to those that the chunk has. A stop at any point loses only the new ones."""
        for seed, calls in played.recordings.items():
            _write(self.recording(cell, seed), calls)
        tables, lost = dict(played.tables), self._file("lost", cell, block)
        if self.has(cell, block):
            for name in FINISHED:
                pieces = self.read(name, cell, block), from_parquet(tables[name])
                tables[name] = to_parquet(pieces)
        else:
            self._file("runs", cell, block).unlink(missing_ok=True)
        if any_lost := len(from_parquet(tables["lost"])):
            _write(lost, tables["lost"])
        for name in FINISHED:
            _write(self._file(name, cell, block), tables[name])
        if not any_lost:
            lost.unlink(missing_ok=True)

    def recording(self, cell: int, seed: int) -> Path:
        return self.path / "recordings" / f"{cell:04}-{seed}.jsonl"

    def read(self, name: TableName, cell: int, block: range) -> pa.Table:
        """One table of a chunk that was written."""
        if not self._file("lost", cell, block).is_file():
            return SCHEMAS[name].empty_table() if name == "lost" else self._read(name, cell, block)
        # A retry that was stopped half way leaves rows that `runs` does not bear out.
        wanted = self.missing(cell, block) if name == "lost" else self._finished(cell, block)
        return of_runs(self._read(name, cell, block), wanted)

    def copies(self, manifest: Manifest) -> dict[str, bytes]:
        """The files that the sweep ran, whatever has become of the user's own since."""
        try:
            return {name: self._copy(manifest, name).read_bytes() for name in manifest.plugins}
        except OSError as error:
            raise HiggleError(
                f"{error.filename} is missing. Run the sweep's command again to restore it."
            ) from error

    def _read(self, name: TableName, cell: int, block: range) -> pa.Table:
        path = self._file(name, cell, block)
        try:
            return from_parquet(path.read_bytes())
        except (OSError, pa.ArrowException) as error:
            delete = self._file("runs", cell, block) if name == "lost" else "it"
            raise HiggleError(
                f"{path} is damaged. Delete {delete}, and run the sweep's command again."
            ) from error

    def _finished(self, cell: int, block: range) -> list[int]:
        return list(self._read("runs", cell, block)["run"].to_pylist())

    def _refuse_other_files(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        names = [file.name for file in self.path.iterdir() if not file.name.startswith(".")]
        if _MANIFEST not in names and {*SCHEMAS, "plugins", "recordings"}.intersection(names):
            raise InputError(f"{self.path} holds other results. Choose a new or empty folder.")

    def _begin(self, manifest: Manifest, files: Files) -> Manifest:
        earlier = self.manifest() if (self.path / _MANIFEST).exists() else None
        if earlier and (changed := list(islice(changes(earlier, manifest), _MOST_CHANGES))):
            if not self._is_all_lost(earlier):
                raise InputError(self._refusal(earlier, changed))
            # Putting right a wrong address is a change, and here there is nothing to mix it with.
            for table in reversed(SCHEMAS):
                rmtree(self.path / table, ignore_errors=True)
            earlier = None
        if earlier is None:
            self.write_manifest(manifest)
        stored, by_hash = earlier or manifest, {digest(one): one for one in files.values()}
        for name, hash in stored.plugins.items():
            if hash in by_hash:
                _write(self._copy(stored, name), by_hash[hash])
        return stored

    def _is_all_lost(self, manifest: Manifest) -> bool:
        """Whether every run that was played here was lost."""
        chunks = ((n, block) for block in manifest.blocks() for n in range(len(manifest.cells)))
        return any(self.path.glob("lost/*.parquet")) and not any(
            self._file("runs", *chunk).is_file() and self._finished(*chunk) for chunk in chunks
        )

    def _refusal(self, earlier: Manifest, changed: list[str]) -> str:
        what = "; ".join(changed)
        undo = ", or undo the change to carry this one on" * (earlier.format == FORMAT)
        edited = [name for name in earlier.plugins if f"{Path(name).name} has changed" in what]
        kept = "".join(f" {self._copy(earlier, n)} is {Path(n).name} as it was." for n in edited)
        return (
            f"{self.path} holds a different sweep: {what}. Nothing in it was touched, and "
            f"`higgle report` still reads it. Give --out a new folder{undo}.{kept}"
        )

    def _file(self, name: TableName, cell: int, block: range) -> Path:
        return self.path / name / f"{cell:04}-{block.start:010}.parquet"

    def _copy(self, manifest: Manifest, name: str) -> Path:
        suffix = Path(name).suffix if Path(name).is_absolute() else ".py"
        return self.path / "plugins" / f"{manifest.plugins[name]}{suffix}"


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        write_whole(path, content, 0o666)
    except OSError as error:
        raise HiggleError(
            f"Cannot write {path}: {error.strerror}. Once it can be, the same command resumes."
        ) from error
