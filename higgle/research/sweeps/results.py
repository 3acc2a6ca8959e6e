"""A sweep's results, read from its folder."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa

from higgle.research.inputs.plugin_data import changed_data
from higgle.research.own_plugins import foreign_plugins
from higgle.research.rows import Rows
from higgle.research.runner.changes import changes_here
from higgle.research.runner.chunk import Player
from higgle.research.runner.folder import Folder
from higgle.research.runner.manifest import Manifest
from higgle.research.runner.outages import losses_in_rows
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.cell import run_seed
from higgle.research.tables import SCHEMAS, TableName, of_runs
from higgle.world.models import connect, uses_models
from higgle.world.simulation import Run
from negotiation.llm.recording import Recording, read_calls


class Results:
    """The stored runs of a sweep, which may be unfinished or have lost some."""

    def __init__(self, folder: str | Path) -> None:
        self.path = Path(folder)
        self._folder = Folder(self.path)
        self.manifest = self._folder.manifest()

    def chunks(
        self, name: TableName, cell: int | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """A table in pieces that each fit in memory, ordered by cell and run."""
        for index, block in self._written(cell):
            read = self.counted if name == "lost" else self._folder.read
            table = read(name, index, block)
            yield table if columns is None else table.select(columns)

    def table(self, name: TableName = "runs", cell: int | None = None) -> pa.Table:
        """All of `runs`, `negotiations`, `offers` or `lost`. `to_pandas()` gives a data frame."""
        return pa.concat_tables(list(self.chunks(name, cell)) or [SCHEMAS[name].empty_table()])

    def counted(self, name: TableName, cell: int, block: range) -> pa.Table:
        """One chunk's table as the figures take it: lost runs are in `lost`, and in no other."""
        read, setting = self._folder.read, self.manifest.cells[cell]
        if self.manifest.format > 1:
            return read(name, cell, block)
        stored = read("runs", cell, block), read("negotiations", cell, block)
        losses = losses_in_rows(setting.scenario, *stored)
        if name != "lost":
            return of_runs(read(name, cell, block), set(block).difference(losses))
        rows = Rows(cell, setting)
        for run, loss in losses.items():
            rows.lose(run, run_seed(self.manifest.seed, run), loss)
        return rows.tables()["lost"]

    def counted_chunks(self, name: TableName, cell: int) -> Iterator[pa.Table]:
        return (self.counted(name, *chunk) for chunk in self._written(cell))

    def samples(self, block: range) -> Iterator[tuple[int, Sample]]:
        """Each cell's finished runs of the block, with the cell's index, if it has any."""
        for index, cell in enumerate(self.manifest.cells):
            if self._folder.has(index, block) and len(runs := self.counted("runs", index, block)):
                negotiations = self.counted("negotiations", index, block)
                yield index, Sample(cell.scenario, runs, negotiations)

    def is_finished(self) -> bool:
        """Whether nothing is left to play. It reads no table of a finished sweep."""
        cells, blocks = range(len(self.manifest.cells)), self.manifest.blocks()
        return not any(self._folder.missing(cell, block) for block in blocks for cell in cells)

    def player(self, cell: int) -> "Replayer":
        return Replayer(self._folder, self.manifest, cell)

    def _written(self, cell: int | None) -> Iterator[tuple[int, range]]:
        for index in range(len(self.manifest.cells)) if cell is None else [cell]:
            for block in self.manifest.blocks():
                if self._folder.has(index, block):
                    yield index, block


class Replayer:
    """Plays a cell's runs again, with the files as they were and the models' recorded replies."""

    def __init__(self, folder: Folder, manifest: Manifest, cell: int) -> None:
        self._folder, self._index, self._cell = folder, cell, manifest.cells[cell]
        self._files, self._manifest = folder.copies(manifest), manifest

    def foreign_plugin(self) -> str | None:
        """A plugin that came with the folder, and that this user has never run."""
        return next(foreign_plugins(self._cell.scenario, self._files, self._folder.path), None)

    def change(self) -> str | None:
        """What has changed since the sweep that its folder has no copy of, if anything has."""
        if not (stored := self._manifest.fingerprint):
            return "an earlier release of higgle made it"
        # No model is called, so it does not matter where one is served.
        expected = {name: parts for name, parts in stored.items() if not name.endswith("_URL")}
        code = changes_here(expected, self._cell.scenario, self._files)
        return next(chain(code, changed_data(self._manifest.plugin_data, {})), None)

    async def play(self, seed: int) -> Run:
        scenario, file = self._cell.scenario, self._folder.recording(self._index, seed)
        recording = Recording(read_calls(file), str(file)) if uses_models(scenario) else None
        model_client = connect(scenario, replay=recording)
        player = Player(self._cell, self._files, writes_text=True, model_client=model_client)
        run = await player.play(seed)
        model_client.raise_on_miss()
        return run
