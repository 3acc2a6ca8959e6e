"""A table that is written as it grows, so that a long run's rows do not pile up in memory."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from secrets import token_hex
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from higgle.research.tables import PARQUET, from_parquet, joined
from higgle.store.files import write_whole
from protocol.errors import HiggleError

Row = tuple[Any, ...]

_ROWS_IN_HAND = 20_000


class Spooled(Struct, frozen=True):
    """A finished Parquet file: beside its folder, or in memory if it came from another machine."""

    content: Path | bytes
    rows: int

    def __len__(self) -> int:
        return self.rows

    def read(self) -> pa.Table:
        content = self.content
        return from_parquet(content.read_bytes() if isinstance(content, Path) else content)

    def save(self, path: Path) -> None:
        if isinstance(self.content, bytes):
            write_whole(path, self.content, 0o666)
            return
        with self.content.open("rb") as file:
            os.fsync(file.fileno())
        self.content.replace(path)


def merged(pieces: Sequence[pa.Table | Spooled]) -> pa.Table | Spooled:
    """A spooled file stays as it is, unless other rows must join it."""
    filled = [one for one in pieces if len(one)]
    if len(filled) == 1 and isinstance(filled[0], Spooled):
        return filled[0]
    return joined(one.read() if isinstance(one, Spooled) else one for one in pieces)


class Spool:
    """`scratch` is a folder on the same disk as the results, if this process can reach one."""

    def __init__(self, schema: pa.Schema, scratch: Path | None) -> None:
        self._schema = schema
        self._sink = scratch / token_hex(8) if scratch else pa.BufferOutputStream()
        self._writer: pq.ParquetWriter | None = None
        self._rows: list[Row] = []
        self._written = 0

    def extend(self, rows: Iterable[Row]) -> None:
        self._rows += rows
        if len(self._rows) >= _ROWS_IN_HAND:
            self._write()

    def close(self) -> pa.Table | Spooled:
        """A plain table, if it never grew long."""
        if self._writer is None:
            return self._take()
        self._write(is_last=True)
        sink = self._sink
        content = sink if isinstance(sink, Path) else bytes(sink.getvalue().to_pybytes())
        return Spooled(content, self._written)

    def _write(self, is_last: bool = False) -> None:
        self._written += len(self._rows)
        try:
            if self._writer is None:
                if isinstance(self._sink, Path):
                    self._sink.parent.mkdir(exist_ok=True)
                self._writer = pq.ParquetWriter(self._sink, self._schema, **PARQUET)
            self._writer.write_table(self._take())
            if is_last:
                self._writer.close()
        except OSError as error:
            advice = "Once it can be, the same command resumes."
            raise HiggleError(f"Cannot write {self._sink}: {error.strerror}. {advice}") from error

    def _take(self) -> pa.Table:
        rows, self._rows = self._rows, []
        columns = list(zip(*rows, strict=True))
        return pa.table(columns, schema=self._schema) if rows else self._schema.empty_table()
