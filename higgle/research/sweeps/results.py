"""A sweep's results, read from its folder."""

from collections.abc import Collection, Iterator
from os import PathLike
from typing import Any

import pyarrow as pa

from higgle.research.cell import Cell
from higgle.research.runner.folder import Folder
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps import format_1
from higgle.research.sweeps.job import SweepJob
from higgle.research.sweeps.stock_messages import spoken
from higgle.research.tables import SPOKEN, joined, of_runs


class Results(Folder[Cell]):
    """A sweep's folder, with tables such as `runs`, `negotiations`, `offers` and `messages`."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        super().__init__(folder, SweepJob)

    def read(self, name: str, cell: int, block: range) -> pa.Table:
        if name == "lost" and self.manifest.format == 1:
            return format_1.counted(self, name, cell, block)
        stored = super().read(name, cell, block)
        return self._with_wordless(name, cell, block, stored) if name in SPOKEN else stored

    def _with_wordless(self, name: str, cell: int, block: range, stored: pa.Table) -> pa.Table:
        if not (rest := set(self.finished(cell, block)).difference(stored["run"].to_pylist())):
            return stored
        tables = {
            n: of_runs(self.read(n, cell, block), rest) for n in ("runs", "offers", "journals")
        }
        worded = spoken(self.manifest.cells[cell].scenario, tables)[name]
        return joined([stored, worded]).sort_by("run") if len(stored) else worded

    def counted(self, name: str, cell: int, block: range) -> pa.Table:
        """One chunk's table as the figures take it, whatever the folder's format."""
        if self.manifest.format == 1:
            return format_1.counted(self, name, cell, block)
        return self.read(name, cell, block)

    def counted_chunks(self, name: str, cell: int) -> Iterator[pa.Table]:
        return (self.counted(name, *chunk) for chunk in self.written(cell))

    def samples(self, block: range) -> Iterator[tuple[int, Sample]]:
        """Each cell's finished runs of the block, with the cell's index, if it has any."""
        for index, cell in enumerate(self.manifest.cells):
            if self.has(index, block) and len(runs := self.counted("runs", index, block)):
                negotiations = self.counted("negotiations", index, block)
                yield index, Sample(cell.scenario, runs, negotiations)

    def rows_of(self, name: str, cell: int, runs: Collection[int]) -> list[dict[str, Any]]:
        """A table's rows for a few runs, without reading the chunks of the rest."""
        blocks = sorted({self.manifest.block_of(run) for run in runs}, key=lambda one: one.start)
        pieces = (self.read(name, cell, block) for block in blocks if self.has(cell, block))
        return [row for piece in pieces for row in of_runs(piece, runs).to_pylist()]
