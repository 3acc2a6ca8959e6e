"""A sweep's folder: its manifest, copies of its plugins, and a Parquet file a table a chunk."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from higgle.experiments.chunk import Played
from higgle.experiments.manifest import FORMAT, Manifest
from higgle.experiments.tables import SCHEMAS, Encoded, TableName
from protocol.errors import HiggleError, InputError

_MANIFEST = "manifest.json"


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
            raise InputError(
                f"{self.path} holds no sweep. Give the folder that `higgle sweep --out` wrote."
            ) from error
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{file} is not a sweep's manifest. Choose another folder.") from error

    @contextmanager
    def claim(self, manifest: Manifest, plugins: Mapping[str, bytes]) -> Iterator[Manifest]:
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
            yield self._begin(manifest, plugins)
        finally:
            lock.release()

    def has(self, cell: int, block: range) -> bool:
        return all(self._file(name, cell, block).is_file() for name in SCHEMAS)

    def write(self, cell: int, block: range, played: Played[Encoded]) -> None:
        for seed, calls in played.recordings.items():
            _write(self.recording(cell, seed), calls)
        for name in SCHEMAS:
            _write(self._file(name, cell, block), played.tables[name])

    def recording(self, cell: int, seed: int) -> Path:
        return self.path / "recordings" / f"{cell:04}-{seed}.jsonl"

    def read(
        self, name: TableName, cell: int, block: range, columns: Sequence[str] | None = None
    ) -> pa.Table:
        path = self._file(name, cell, block)
        try:
            with pq.ParquetFile(path) as file:
                return file.read(columns, use_threads=False)
        except (OSError, pa.ArrowException) as error:
            raise HiggleError(
                f"{path} is damaged. Delete it, and run the sweep's command again."
            ) from error

    def plugins(self, manifest: Manifest) -> dict[str, bytes]:
        """The code that the sweep ran, whatever has become of the user's files since."""
        try:
            return {name: self._copy(hash).read_bytes() for name, hash in manifest.plugins.items()}
        except OSError as error:
            raise HiggleError(
                f"{error.filename} is missing. Run the sweep's command again to restore it."
            ) from error

    def _refuse_other_files(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        names = [file.name for file in self.path.iterdir() if not file.name.startswith(".")]
        if _MANIFEST not in names and {*SCHEMAS, "plugins", "recordings"}.intersection(names):
            raise InputError(f"{self.path} holds other results. Choose a new or empty folder.")

    def _begin(self, manifest: Manifest, plugins: Mapping[str, bytes]) -> Manifest:
        if (self.path / _MANIFEST).exists():
            earlier = self.manifest()
            if (difference := earlier.difference(manifest)) is not None:
                raise InputError(
                    f"{self.path} holds a different sweep: {difference}. "
                    "Choose another folder, or delete this one."
                )
            manifest = earlier
        else:
            _write(self.path / _MANIFEST, manifest.model_dump_json(indent=2).encode())
        for name, hash in manifest.plugins.items():
            _write(self._copy(hash), plugins[name])
        return manifest

    def _file(self, name: TableName, cell: int, block: range) -> Path:
        return self.path / name / f"{cell:04}-{block.start:010}.parquet"

    def _copy(self, hash: str) -> Path:
        return self.path / "plugins" / f"{hash}.py"


def _write(path: Path, content: bytes) -> None:
    """All or nothing. Parquet readers pass over a name that begins with a dot."""
    draft = path.with_name(f".{path.name}")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise HiggleError(
            f"Cannot write {path}: {error.strerror}. Once it can be, the same command resumes."
        ) from error
