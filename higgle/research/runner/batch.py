"""A sweep: every cell of a grid, many times over, written to a folder as it goes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from decimal import Decimal
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from higgle.research.inputs.code import digest
from higgle.research.inputs.fingerprint import Files, fingerprint, read_files, references
from higgle.research.inputs.plugin_data import gathered
from higgle.research.own_plugins import remember
from higgle.research.runner.budget import Budget
from higgle.research.runner.changes import moves
from higgle.research.runner.chunk import Chunk, Played, Player
from higgle.research.runner.cluster import dask_pool
from higgle.research.runner.folder import Folder
from higgle.research.runner.manifest import Manifest, versions
from higgle.research.runner.pool import Pool, local_pool, usable_cores
from higgle.research.sweeps.cell import Cell
from higgle.research.sweeps.results import Results
from higgle.research.tables import Encoded
from higgle.world.models import connect, estimate, uses_models
from protocol.errors import InputError

MAX_RUNS = 10**9
MAX_WORKERS = 1024
MAX_TIMEOUT_SECONDS = 86_400

# A chunk is big enough to be worth its files, and small enough to share out and to lose.
_CHUNKS_WANTED = 32
_MIN_CHUNK_RUNS = 10
_MAX_CHUNK_RUNS = 1000
_MAX_CHUNK_OFFERS = 200_000

# Told the purchases played and the purchases in all, at the start and after each chunk.
Progress = Callable[[int, int], None]


class Execution(Struct, frozen=True):
    """Where and how a sweep runs. Only the timeout can bear on its results."""

    workers: int | None = None
    scheduler: str | None = None
    timeout_seconds: float | None = None
    progress: Progress | None = None
    max_cost_usd: Decimal | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            _check_count("workers", self.workers, MAX_WORKERS)
            if self.scheduler is not None:
                raise InputError("A Dask scheduler has its own workers. Leave out --workers.")
        if self.max_cost_usd is not None and self.scheduler is not None:
            raise InputError(
                "Dask plays a lost worker's runs again, so --max-cost cannot be kept there. "
                "Models gain little from a cluster: use more --workers instead."
            )
        if self.timeout_seconds is not None and not 0 < self.timeout_seconds <= MAX_TIMEOUT_SECONDS:
            raise InputError(f"The timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS:,}.")


def run_cells(
    cells: Sequence[Cell], runs: int, seed: int, out: Path, execution: Execution
) -> Results:
    """Play whatever `out` does not hold yet, the runs that were lost included."""
    _check_count("runs", runs, MAX_RUNS)
    scenarios = [cell.scenario for cell in cells]
    files = read_files(one for scenario in scenarios for one in references(scenario))
    for cell in cells:
        # Whatever a worker would refuse is refused before anything is written.
        Player(cell, files, model_client=connect(cell.scenario, execution.max_cost_usd))
    wanted = Manifest(
        versions=versions(),
        seed=seed,
        runs=runs,
        chunk_runs=_chunk_runs(cells, runs),
        plugins={name: digest(content) for name, content in files.items()},
        fingerprint=fingerprint(scenarios, files),
        timeout_seconds=execution.timeout_seconds,
        cells=tuple(cells),
    )
    folder, progress = Folder(out), execution.progress or (lambda done, total: None)
    with folder.claim(wanted, files) as manifest:
        remember(files)
        total = runs * len(cells)
        missing = partial(_missing, folder, manifest, wanted, files)
        done = total - sum(len(chunk.runs) for chunk in missing())
        progress(done, total)
        if done < total:
            first_names = {new: old for old, new in moves(manifest, wanted).items()}
            address, workers = execution.scheduler, execution.workers or usable_cores()
            with local_pool(workers) if address is None else dask_pool(address) as pool:
                for chunk, played in _play(pool, missing(), _budget(cells, execution)):
                    data = gathered(manifest.plugin_data, played.sightings, first_names)
                    if data != manifest.plugin_data:
                        manifest = manifest.model_copy(update={"plugin_data": data})
                        folder.write_manifest(manifest)
                    folder.write(chunk.index, manifest.block_of(chunk.runs[0]), played)
                    done += len(chunk.runs)
                    progress(done, total)
    return Results(out)


def _missing(folder: Folder, stored: Manifest, wanted: Manifest, files: Files) -> Iterator[Chunk]:
    """Block by block, so that an unfinished sweep has the same runs in every cell."""
    # The rows keep their first labels, and the files are found where they are now.
    cells = [
        Cell(params=old.params, scenario=new.scenario)
        for old, new in zip(stored.cells, wanted.cells, strict=True)
    ]
    for block in stored.blocks():
        for index, cell in enumerate(cells):
            if runs := folder.missing(index, block):
                limit = wanted.time_limit(cell)
                yield Chunk(index, cell, stored.seed, runs, files, limit, wanted.fingerprint)


def _play(
    pool: Pool, chunks: Iterator[Chunk], budget: Budget | None
) -> Iterator[tuple[Chunk, Played[Encoded]]]:
    """Chunks as they finish. Few are in hand at once, so memory does not grow with the sweep."""
    playing: dict[Future[Played[Encoded]], Chunk] = {}
    upcoming, cut_short = next(chunks, None), False
    while True:
        room = 2 * pool.size()
        while upcoming is not None and not cut_short and len(playing) < room:
            allowance = None if budget is None else budget.allow(room)
            if budget is not None and allowance is None:
                break
            chunk, upcoming = replace(upcoming, allowance_usd=allowance), next(chunks, None)
            playing[pool.submit(chunk)] = chunk
        if not playing:
            break
        finished = wait(playing, return_when=FIRST_COMPLETED).done
        for future in sorted(finished, key=lambda one: one.exception() is not None):
            chunk, played = playing.pop(future), future.result()
            if budget is not None and chunk.allowance_usd is not None:
                budget.settle(chunk.allowance_usd, played.spent_usd)
            cut_short |= played.cut_short
            yield chunk, played


def _budget(cells: Sequence[Cell], execution: Execution) -> Budget | None:
    if execution.max_cost_usd is None or not any(uses_models(cell.scenario) for cell in cells):
        return None
    dearest = max(estimate(cell.scenario).cost_usd or Decimal(0) for cell in cells)
    return Budget(execution.max_cost_usd, dearest)


def _chunk_runs(cells: Sequence[Cell], runs: int) -> int:
    scenarios = [cell.scenario for cell in cells]
    if any(map(uses_models, scenarios)):
        # A run that was paid for is written at once.
        return 1
    offers = max(2 * one.rounds * min(one.buyer.shortlist, len(one.suppliers)) for one in scenarios)
    share = max(runs * len(cells) // _CHUNKS_WANTED, _MIN_CHUNK_RUNS)
    return max(min(share, _MAX_CHUNK_RUNS, _MAX_CHUNK_OFFERS // offers), 1)


def _check_count(name: str, count: int, most: int) -> None:
    if not hasattr(count, "__index__") or not 1 <= count <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}.")
