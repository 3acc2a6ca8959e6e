"""A sweep: every cell of a grid, many times over, written to a folder as it goes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path

from msgspec import Struct

from higgle.experiments.chunk import Chunk, Player
from higgle.experiments.cluster import dask_pool
from higgle.experiments.folder import Folder
from higgle.experiments.manifest import Cell, Manifest, versions
from higgle.experiments.plugins import digest, read_plugins
from higgle.experiments.pool import Pool, local_pool, usable_cores
from higgle.experiments.results import Results
from higgle.experiments.tables import Encoded
from protocol.errors import InputError

MAX_RUNS = 10**9
MAX_WORKERS = 1024
MAX_TIMEOUT_SECONDS = 86_400
DEFAULT_TIMEOUT_SECONDS = 10.0

# A chunk is big enough to be worth its files, and small enough to share out and to lose.
_CHUNKS_WANTED = 32
_MIN_CHUNK_RUNS = 10
_MAX_CHUNK_RUNS = 1000
_MAX_CHUNK_OFFERS = 200_000

# Told the purchases finished and the purchases in all, at the start and after each chunk.
Progress = Callable[[int, int], None]


class Execution(Struct, frozen=True):
    """Where and how a sweep runs. Only the timeout can bear on its results."""

    workers: int | None = None
    scheduler: str | None = None
    timeout_seconds: float | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            _check_count("workers", self.workers, MAX_WORKERS)
            if self.scheduler is not None:
                raise InputError("A Dask scheduler has its own workers. Leave out --workers.")
        if self.timeout_seconds is not None and not 0 < self.timeout_seconds <= MAX_TIMEOUT_SECONDS:
            raise InputError(f"The timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS:,}.")


def run_cells(
    cells: Sequence[Cell], runs: int, seed: int, out: Path, execution: Execution
) -> Results:
    """Play whatever `out` does not hold yet."""
    _check_count("runs", runs, MAX_RUNS)
    plugins = read_plugins(cell.scenario for cell in cells)
    for cell in cells:
        # Whatever a worker would refuse is refused before anything is written.
        Player(cell, plugins)
    wanted = Manifest(
        versions=versions(),
        seed=seed,
        runs=runs,
        chunk_runs=_chunk_runs(cells, runs),
        plugins={name: digest(code) for name, code in plugins.items()},
        cells=tuple(cells),
    )
    folder, timeout = Folder(out), execution.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
    with folder.claim(wanted, plugins) as manifest:

        def missing() -> Iterator[Chunk]:
            # Block by block, so that an unfinished sweep has the same runs in every cell.
            for block in manifest.blocks():
                for index, cell in enumerate(cells):
                    if not folder.has(index, block):
                        yield Chunk(index, cell, manifest.seed, block, plugins, timeout)

        total = runs * len(cells)
        done = total - sum(len(chunk.runs) for chunk in missing())
        progress = execution.progress or (lambda done, total: None)
        progress(done, total)
        if done < total:
            address, workers = execution.scheduler, execution.workers or usable_cores()
            with local_pool(workers) if address is None else dask_pool(address) as pool:
                for chunk, files in _play(pool, missing()):
                    folder.write(chunk.index, chunk.runs, files)
                    done += len(chunk.runs)
                    progress(done, total)
    return Results(out)


def _play(pool: Pool, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Encoded]]:
    """Chunks as they finish. Few are in hand at once, so memory does not grow with the sweep."""
    playing: dict[Future[Encoded], Chunk] = {}
    while True:
        for chunk in islice(chunks, max(2 * pool.size() - len(playing), 0)):
            playing[pool.submit(chunk)] = chunk
        if not playing:
            return
        finished = wait(playing, return_when=FIRST_COMPLETED).done
        for future in sorted(finished, key=lambda one: one.exception() is not None):
            yield playing.pop(future), future.result()


def _chunk_runs(cells: Sequence[Cell], runs: int) -> int:
    scenarios = [cell.scenario for cell in cells]
    offers = max(2 * one.rounds * min(one.buyer.shortlist, len(one.suppliers)) for one in scenarios)
    share = max(runs * len(cells) // _CHUNKS_WANTED, _MIN_CHUNK_RUNS)
    return max(min(share, _MAX_CHUNK_RUNS, _MAX_CHUNK_OFFERS // offers), 1)


def _check_count(name: str, count: int, most: int) -> None:
    if not hasattr(count, "__index__") or not 1 <= count <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}.")
