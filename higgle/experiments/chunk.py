"""Playing the runs of one chunk."""

import random
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial

import numpy as np
from msgspec import Struct

from higgle.experiments.manifest import Cell, run_seed
from higgle.experiments.plugins import plugin_sources
from higgle.experiments.rows import Rows
from higgle.experiments.tables import Tables
from higgle.simulation import Run, Simulation
from negotiation.catalogue import files_from
from negotiation.failures import CRASHED
from negotiation.view import Decision, NegotiatorFailure, View


class Chunk(Struct, frozen=True):
    """All that a worker needs, on any machine. `lost` is the cause and detail of runs given up."""

    index: int
    cell: Cell
    seed: int
    runs: range
    plugins: Mapping[str, bytes]
    timeout_seconds: float
    lost: tuple[str, str] | None = None


class Player:
    """Plays one cell with any seed. A replay uses it too, so that it gets the sweep's moves."""

    def __init__(
        self, cell: Cell, plugins: Mapping[str, bytes], *, writes_text: bool = False
    ) -> None:
        with files_from(plugins):
            self.simulation = Simulation(cell.scenario, writes_text=writes_text)
        self._has_plugins = bool(plugin_sources(cell.scenario))

    async def play(self, seed: int) -> Run:
        if self._has_plugins:
            # A plugin should draw from `view.seed`, but many use the global generators.
            random.seed(seed)
            np.random.seed(seed % 2**32)
        try:
            return await self.simulation.run(seed)
        except SystemExit as error:
            return await self.forfeit(seed, CRASHED, f"A negotiator called exit({error.code!r}).")

    async def forfeit(self, seed: int, cause: str, detail: str) -> Run:
        """The run with its draws and no moves, so that what was at stake in it still counts."""
        simulation = copy(self.simulation)
        simulation.buyer_negotiator = partial(_Absent, NegotiatorFailure(cause, detail))
        return await simulation.run(seed)


class _Absent(Struct):
    failure: NegotiatorFailure

    def decide(self, view: View) -> Decision:
        raise self.failure


async def play_chunk(chunk: Chunk, on_run: Callable[[int | None], None]) -> Tables:
    """`on_run` is told each run's number as it begins, and None after the last."""
    player, rows = Player(chunk.cell, chunk.plugins), Rows(chunk.index, chunk.cell)
    for number in chunk.runs:
        on_run(number)
        seed = run_seed(chunk.seed, number)
        run = await (player.forfeit(seed, *chunk.lost) if chunk.lost else player.play(seed))
        rows.add(number, seed, run)
    on_run(None)
    return rows.tables()
