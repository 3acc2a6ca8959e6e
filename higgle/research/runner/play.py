"""Playing the runs of one chunk, in this process."""

import asyncio
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from higgle.research.inputs.fingerprint import from_copies, references
from higgle.research.inputs.plugin_data import Sighting, Watch, watching
from higgle.research.runner.changes import changes_here
from higgle.research.runner.job import AnyCell, Chunk, Job
from higgle.research.runner.outages import CATALOGUE_ERROR, Loss, lost_table
from higgle.research.runner.spool import Spooled
from negotiation.llm.call import Call
from negotiation.llm.token_prices import to_usd
from negotiation.registry import files_from
from protocol.errors import HiggleError

# Told each run's number as it begins, and None after the last.
OnRun = Callable[[int | None], None]


class Played(Struct, frozen=True):
    """`calls` has each run's model calls, by seed. A chunk `cut_short` ran out of money."""

    tables: Mapping[str, pa.Table | Spooled]
    calls: Mapping[int, list[Call]] = {}
    spent_usd: Decimal = Decimal(0)
    cut_short: bool = False
    sightings: set[Sighting] = set()


def play_chunk(chunk: Chunk[Any], on_run: OnRun = lambda run: None) -> Played:
    plugins = {one.source for one in references(chunk.cell) if one.is_plugin}
    modules = (name for one in plugins for name in (chunk.fingerprint or {}).get(one, ()) if name)
    with watching(plugins, modules) as watch, opened(chunk) as job:
        _check_inputs(chunk)
        # What the plugins read as they were loaded belongs to no run, and is kept for all.
        watch.end_run(finished=False)
        lost = asyncio.run(_play_runs(job, watch if plugins else None, on_run))
        # Again, since a plugin may import a module as late as its last move.
        _check_inputs(chunk)
        sightings, meter = watch.take_sightings(), job.model_client.meter
    # What a run spent before it took its worker down is not known, so it is charged in full.
    charged = (chunk.lost or chunk.forfeit) and chunk.cell.uses_models and chunk.allowance_usd
    tables = {**job.tables(), "lost": lost_table(chunk.index, lost)}
    spent_usd = charged or to_usd(meter.committed_nano)
    return Played(tables, job.calls, spent_usd, meter.stopped, sightings)


@contextmanager
def opened(chunk: Chunk[AnyCell]) -> Iterator[Job[AnyCell]]:
    """The chunk's job, which takes its plugins, prompts and desk files from the chunk's copies."""
    with files_from(chunk.files), from_copies(chunk.cell, chunk.files) as cell:
        yield chunk.job(replace(chunk, cell=cell))


def seed_plugins(seed: int) -> None:
    """A plugin should draw from `view.seed`, but many use the global generators."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


async def _play_runs(
    job: Job[Any], watch: Watch | None, on_run: OnRun
) -> list[tuple[int, int, Loss]]:
    chunk, lost = job.chunk, []
    for run in chunk.runs:
        seed = job.run_seed(chunk.seed, run)
        on_run(run)
        loss = chunk.lost or await (
            _watched(job, run, seed, watch) if watch else job.play(run, seed)
        )
        if loss is not None:
            lost.append((run, seed, loss))
    on_run(None)
    return lost


async def _watched(job: Job[Any], run: int, seed: int, watch: Watch) -> Loss | None:
    # A second try shows whether a catalogue reads a new file each time, or has kept it.
    for _ in range(2):
        seed_plugins(seed)
        loss = await job.play(run, seed)
        first_readers = watch.end_run(finished=loss is None)
        if loss is None or loss.cause != CATALOGUE_ERROR:
            break
        if first_readers.isdisjoint(one.rpartition(":")[0] for one in job.cell.catalogues()):
            break
    return loss


def _check_inputs(chunk: Chunk[Any]) -> None:
    if chunk.fingerprint is not None:
        for change in changes_here(chunk.fingerprint, chunk.cell, chunk.files):
            raise HiggleError(
                f"A worker does not see what the job began with: {change}. The finished runs "
                "are kept. Once it is the same for every worker, the same command resumes."
            )
