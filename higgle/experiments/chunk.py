"""Playing the runs of one chunk."""

import random
from collections.abc import Callable, Mapping
from copy import copy
from decimal import Decimal
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from higgle.experiments.manifest import Cell, run_seed
from higgle.experiments.plugins import plugin_sources
from higgle.experiments.rows import Rows
from higgle.experiments.tables import Tables
from higgle.models import connect, uses_models
from higgle.simulation import Run, Simulation, calls_of
from negotiation.catalogue import files_from
from negotiation.llm.recording import encode
from negotiation.llm.switchboard import Switchboard
from negotiation.llm.usage import tally
from negotiation.view import Decision, NegotiatorFailure, View

_Form = TypeVar("_Form")


class Chunk(Struct, frozen=True):
    """All that a worker needs, on any machine. `lost` is the cause and detail of runs given up."""

    index: int
    cell: Cell
    seed: int
    runs: range
    plugins: Mapping[str, bytes]
    timeout_seconds: float
    allowance_usd: Decimal | None = None
    lost: tuple[str, str] | None = None


class Played(Struct, Generic[_Form], frozen=True):
    """`recordings` has each run's model calls, by seed. A chunk `cut_short` ran out of money."""

    tables: _Form
    recordings: Mapping[int, bytes]
    spent_usd: Decimal
    cut_short: bool


class Player:
    """Plays one cell with any seed. A replay uses it too, so that it gets the sweep's moves."""

    def __init__(
        self,
        cell: Cell,
        plugins: Mapping[str, bytes],
        *,
        writes_text: bool = False,
        switchboard: Switchboard | None = None,
    ) -> None:
        with files_from(plugins):
            self.simulation = Simulation(
                cell.scenario, writes_text=writes_text, switchboard=switchboard
            )
        self._has_plugins = bool(plugin_sources(cell.scenario))

    async def play(self, seed: int) -> Run:
        if self._has_plugins:
            # A plugin should draw from `view.seed`, but many use the global generators.
            random.seed(seed)
            np.random.seed(seed % 2**32)
        return await self.simulation.run(seed)

    async def forfeit(self, seed: int, cause: str, detail: str) -> Run:
        """The run with its draws and no moves, so that what was at stake in it still counts."""
        simulation = copy(self.simulation)
        simulation.buyer_negotiator = partial(_Absent, NegotiatorFailure(cause, detail))
        return await simulation.run(seed)


class _Absent(Struct):
    failure: NegotiatorFailure

    def decide(self, view: View) -> Decision:
        raise self.failure


async def play_chunk(chunk: Chunk, on_run: Callable[[int | None], None]) -> Played[Tables]:
    """`on_run` is told each run's number as it begins, and None after the last."""
    scenario, rows = chunk.cell.scenario, Rows(chunk.index, chunk.cell)
    switchboard, has_models = connect(scenario, chunk.allowance_usd), uses_models(scenario)
    player = Player(chunk.cell, chunk.plugins, switchboard=switchboard)
    recordings = {}
    for number in chunk.runs:
        on_run(number)
        seed = run_seed(chunk.seed, number)
        run = await (player.forfeit(seed, *chunk.lost) if chunk.lost else player.play(seed))
        cost_usd: Decimal | None = Decimal(0)
        if has_models:
            recordings[seed] = encode(calls := calls_of(run))
            # What a run spent before it took its worker down is not known.
            cost_usd = None if chunk.lost else tally(calls).cost_usd
        rows.add(number, seed, run, None if cost_usd is None else float(cost_usd))
    on_run(None)
    spent_usd = (chunk.lost and has_models and chunk.allowance_usd) or switchboard.committed_usd
    return Played(rows.tables(), recordings, spent_usd, switchboard.stopped)
