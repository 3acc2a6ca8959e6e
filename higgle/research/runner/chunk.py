"""Playing the runs of one chunk."""

import random
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from decimal import Decimal
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from higgle.research.inputs.fingerprint import Files, Fingerprint, from_copies, references
from higgle.research.inputs.plugin_data import Sighting, Watch, watching
from higgle.research.rows import Rows
from higgle.research.runner.changes import changes_here
from higgle.research.runner.outages import CATALOGUE_ERROR, loss_of
from higgle.research.sweeps.cell import Cell, run_seed
from higgle.research.tables import Tables
from higgle.world.models import connect, uses_models
from higgle.world.simulation import Run, Simulation, calls_of
from negotiation.llm.client import ModelClient
from negotiation.llm.recording import encode
from negotiation.llm.usage import tally
from negotiation.registry import files_from
from negotiation.view import Decision, NegotiatorFailure, View
from protocol.errors import HiggleError

_Form = TypeVar("_Form")


class Chunk(Struct, frozen=True):
    """All that a worker needs, on any machine.

    `forfeit` is the cause and detail of runs that a negotiator would never let finish.
    """

    index: int
    cell: Cell
    seed: int
    runs: Sequence[int]
    files: Files
    timeout_seconds: float
    fingerprint: Fingerprint | None = None
    allowance_usd: Decimal | None = None
    forfeit: tuple[str, str] | None = None


class Played(Struct, Generic[_Form], frozen=True):
    """`recordings` has each run's model calls, by seed. A chunk `cut_short` ran out of money."""

    tables: _Form
    recordings: Mapping[int, bytes]
    spent_usd: Decimal
    cut_short: bool
    sightings: set[Sighting] = set()


class Player:
    """Plays one cell with any seed. A replay uses it too, so that it gets the sweep's moves."""

    def __init__(
        self,
        cell: Cell,
        files: Files,
        *,
        writes_text: bool = False,
        model_client: ModelClient | None = None,
    ) -> None:
        with files_from(files), from_copies(cell.scenario, files) as scenario:
            self.simulation = Simulation(
                scenario, writes_text=writes_text, model_client=model_client
            )
        self._files = files
        self._has_plugins = any(one.is_plugin for one in references(scenario))

    async def play(self, seed: int) -> Run:
        if not self._has_plugins:
            return await self.simulation.run(seed)
        # A plugin should draw from `view.seed`, but many use the global generators.
        random.seed(seed)
        np.random.seed(seed % 2**32)
        # A catalogue is loaded when it is first asked.
        with files_from(self._files):
            return await self.simulation.run(seed)

    async def forfeit(self, seed: int, cause: str, detail: str) -> Run:
        """The run with its draws and no moves, so that what was at stake in it still counts."""
        simulation = copy(self.simulation)
        simulation.buyer_negotiator = partial(_Absent, NegotiatorFailure(cause, detail))
        with files_from(self._files):
            return await simulation.run(seed)


class _Absent(Struct):
    failure: NegotiatorFailure

    def decide(self, view: View) -> Decision:
        raise self.failure


async def play_chunk(chunk: Chunk, on_run: Callable[[int | None], None]) -> Played[Tables]:
    """`on_run` is told each run's number as it begins, and None after the last."""
    plugins = {one.source for one in references(chunk.cell.scenario) if one.is_plugin}
    modules = (name for one in plugins for name in (chunk.fingerprint or {}).get(one, ()) if name)
    with watching(plugins, modules) as watch:
        return await _play_runs(chunk, on_run, watch)


async def _play_runs(
    chunk: Chunk, on_run: Callable[[int | None], None], watch: Watch
) -> Played[Tables]:
    scenario, rows = chunk.cell.scenario, Rows(chunk.index, chunk.cell)
    model_client, has_models = connect(scenario, chunk.allowance_usd), uses_models(scenario)
    player = Player(chunk.cell, chunk.files, model_client=model_client)
    _check_inputs(chunk)
    # What the plugins read as they were loaded belongs to no run, and is kept for all.
    watch.end_run(finished=False)
    catalogues = {one.source for one in references(scenario) if one.key == "catalogue"}
    recordings, forfeit = {}, chunk.forfeit
    for number in chunk.runs:
        seed = run_seed(chunk.seed, number)
        # A second try shows whether a catalogue reads a new file each time, or has kept it.
        for _ in range(2):
            on_run(number)
            run = await (player.forfeit(seed, *forfeit) if forfeit else player.play(seed))
            loss = loss_of(run, scenario)
            first_readers = watch.end_run(finished=loss is None)
            if loss is None or loss.cause != CATALOGUE_ERROR or not first_readers & catalogues:
                break
        if loss is not None:
            rows.lose(number, seed, loss)
            continue
        cost_usd: Decimal | None = Decimal(0)
        if has_models:
            recordings[seed] = encode(calls := calls_of(run))
            # What a run spent before it took its worker down is not known.
            cost_usd = None if forfeit else tally(calls).cost_usd
        rows.add(number, seed, run, None if cost_usd is None else float(cost_usd))
    on_run(None)
    # Again, since a plugin may import a module as late as its last move.
    _check_inputs(chunk)
    spent_usd = (forfeit and has_models and chunk.allowance_usd) or model_client.committed_usd
    return Played(
        rows.tables(), recordings, spent_usd, model_client.stopped, watch.take_sightings()
    )


def _check_inputs(chunk: Chunk) -> None:
    if chunk.fingerprint is not None:
        for change in changes_here(chunk.fingerprint, chunk.cell.scenario, chunk.files):
            raise HiggleError(
                f"A worker does not see what the sweep began with: {change}. The finished runs "
                "are kept. Once it is the same for every worker, the same command resumes."
            )
