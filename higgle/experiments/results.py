"""A sweep's results, read from its folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from higgle.experiments.chunk import Player
from higgle.experiments.folder import Folder
from higgle.experiments.manifest import Manifest
from higgle.experiments.sample import Sample
from higgle.experiments.tables import SCHEMAS, TableName
from higgle.models import connect, uses_models
from higgle.simulation import Run
from negotiation.llm.recording import read_recording


class Results:
    """The finished chunks of a sweep, which may itself be unfinished."""

    def __init__(self, folder: str | Path) -> None:
        self.path = Path(folder)
        self._folder = Folder(self.path)
        self.manifest = self._folder.manifest()

    def chunks(
        self, name: TableName, cell: int | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """A table in pieces that each fit in memory, ordered by cell and run."""
        for index in range(len(self.manifest.cells)) if cell is None else [cell]:
            for block in self.manifest.blocks():
                if self._folder.has(index, block):
                    yield self._folder.read(name, index, block, columns)

    def table(self, name: TableName = "runs", cell: int | None = None) -> pa.Table:
        """All of `runs`, `negotiations` or `offers`. Its `to_pandas()` gives a data frame."""
        return pa.concat_tables(list(self.chunks(name, cell)) or [SCHEMAS[name].empty_table()])

    def samples(self, block: range) -> Iterator[tuple[int, Sample]]:
        """The same runs of each cell that has finished them, with the cell's index."""
        read = self._folder.read
        for index, cell in enumerate(self.manifest.cells):
            if self._folder.has(index, block):
                tables = read("runs", index, block), read("negotiations", index, block)
                yield index, Sample(cell.scenario, *tables)

    def player(self, cell: int) -> "Replayer":
        return Replayer(self._folder, self.manifest, cell)


class Replayer:
    """Plays a cell's runs again, with the plugins as they were and the models' recorded replies."""

    def __init__(self, folder: Folder, manifest: Manifest, cell: int) -> None:
        self._folder, self._index, self._cell = folder, cell, manifest.cells[cell]
        self._plugins = folder.plugins(manifest)

    async def play(self, seed: int) -> Run:
        scenario, file = self._cell.scenario, self._folder.recording(self._index, seed)
        recording = read_recording(file) if uses_models(scenario) else None
        switchboard = connect(scenario, replay=recording)
        player = Player(self._cell, self._plugins, writes_text=True, switchboard=switchboard)
        run = await player.play(seed)
        switchboard.raise_on_miss()
        return run
