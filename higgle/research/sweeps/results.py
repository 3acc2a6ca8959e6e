"""A sweep's results, read from its folder."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike

import pyarrow as pa

from higgle.research.cell import Cell
from higgle.research.inputs.fingerprint import from_copies
from higgle.research.inputs.plugin_data import changed_data
from higgle.research.own_plugins import foreign_plugins
from higgle.research.runner.changes import changes_here
from higgle.research.runner.folder import Folder
from higgle.research.runner.play import seed_plugins
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps import format_1
from higgle.research.sweeps.job import SweepJob
from higgle.world.simulation import Run, Simulation
from negotiation.llm.recording import Recording, read_calls
from negotiation.registry import files_from
from protocol.errors import HiggleError


class Results(Folder[Cell]):
    """A sweep's folder, with the tables `runs`, `negotiations`, `offers` and `lost`."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        super().__init__(folder, SweepJob)

    def read(self, name: str, cell: int, block: range) -> pa.Table:
        if name == "lost" and self.manifest.format == 1:
            return format_1.counted(self, name, cell, block)
        return super().read(name, cell, block)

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

    def player(self, cell: int) -> "Replayer":
        return Replayer(self, cell)


class Replayer:
    """Plays a cell's runs again, with the files as they were and the models' recorded replies."""

    def __init__(self, results: Results, cell: int) -> None:
        self._results, self._index, self._cell = results, cell, results.manifest.cells[cell]
        try:
            self._files = {n: results.copy(n).read_bytes() for n in results.manifest.plugins}
        except OSError as error:
            raise HiggleError(
                f"{error.filename} is missing. Run the sweep's command again to restore it."
            ) from error

    def foreign_plugin(self) -> str | None:
        """A plugin that came with the folder, and that this user has never run."""
        return next(foreign_plugins(self._cell.scenario, self._files, self._results.path), None)

    def change(self) -> str | None:
        """What has changed since the sweep that its folder has no copy of, if anything has."""
        if not (stored := self._results.manifest.fingerprint):
            return "an earlier release of higgle made it"
        # No model is called, so it does not matter where one is served.
        expected = {name: parts for name, parts in stored.items() if not name.endswith("_URL")}
        code = changes_here(expected, self._cell, self._files)
        return next(chain(code, changed_data(self._results.manifest.plugin_data, {})), None)

    async def play(self, seed: int) -> Run:
        file = self._results.recording(self._index, seed)
        recording = Recording(read_calls(file), str(file)) if self._cell.uses_models else None
        client = self._cell.connect(None, recording)
        with files_from(self._files), from_copies(self._cell, self._files) as cell:
            simulation = Simulation(cell.scenario, writes_text=True, model_client=client)
            seed_plugins(seed)
            run = await simulation.run(seed)
        client.raise_on_miss()
        return run
