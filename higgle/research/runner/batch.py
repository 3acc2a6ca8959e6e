"""Running a job: every cell, many times over, written to a folder as it goes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from decimal import Decimal
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any
from weakref import finalize

from msgspec import Struct
from msgspec.structs import replace

from higgle.research.inputs.code import digest
from higgle.research.inputs.fingerprint import Files, fingerprint, read_files
from higgle.research.inputs.plugin_data import gathered
from higgle.research.runner.budget import Budget
from higgle.research.runner.changes import moves
from higgle.research.runner.folder import Folder, manifest_type
from higgle.research.runner.job import AnyCell, Chunk, Job
from higgle.research.runner.manifest import Manifest, versions
from higgle.research.runner.play import Played, opened
from higgle.research.runner.pool import Pool, dask_pool, local_pool
from higgle.research.runner.progress import Progress
from higgle.research.runner.writing import claim, write_chunk, write_manifest
from negotiation.llm.call import Call
from negotiation.llm.recording import Recording
from protocol.errors import InputError

MAX_RUNS = 10**9
MAX_WORKERS = 1024
MAX_TIMEOUT_SECONDS = 86_400

# A chunk is big enough to be worth its files, and small enough to share out and to lose.
_CHUNKS_WANTED = 32
_MIN_CHUNK_RUNS = 10
_MAX_CHUNK_RUNS = 1000


class Execution(Struct, frozen=True):
    """Where and how a job runs. `record` is shown each model call once its run is over."""

    workers: int | None = None
    scheduler: str | None = None
    timeout_seconds: float | None = None
    max_cost_usd: Decimal | None = None
    progress: Progress = lambda done, total: None
    replay: Recording | None = None
    record: Callable[[Call], None] | None = None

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


def run_job(
    job: type[Job[AnyCell]],
    cells: Sequence[AnyCell],
    runs: int,
    seed: int,
    out: Path | None,
    execution: Execution,
) -> Folder[AnyCell]:
    """Play whatever `out` does not hold yet, the runs that were lost included.

    Without `out`, the files last as long as the result does.
    """
    _check_count("runs", runs, MAX_RUNS)
    if not all(-(2**63) <= job.run_seed(seed, run) < 2**63 for run in (0, runs - 1)):
        raise InputError("The seed is too large to store. Give one of at most 18 digits.")
    files, limit = read_files(cells), execution.max_cost_usd
    for cell in cells:
        # Whatever a worker would refuse is refused before anything is written.
        with opened(
            Chunk(job, 0, cell, seed, (), files, replay=execution.replay, allowance_usd=limit)
        ):
            pass
    share = min(max(runs * len(cells) // _CHUNKS_WANTED, _MIN_CHUNK_RUNS), _MAX_CHUNK_RUNS)
    wanted = manifest_type(job)(
        command=job.command,
        versions=versions(),
        seed=seed,
        runs=runs,
        chunk_runs=max(min(share, *map(job.most_runs, cells)), 1),
        plugins={name: digest(content) for name, content in files.items()},
        fingerprint=fingerprint(cells, files),
        timeout_seconds=execution.timeout_seconds,
        cells=tuple(cells),
    )
    path = out or Path(mkdtemp(prefix="higgle-"))
    try:
        with claim(path, job, wanted, files) as folder:
            _fill(folder, wanted, files, execution)
    except BaseException:
        if out is None:
            rmtree(path)
        raise
    if out is None:
        finalize(folder, rmtree, path, ignore_errors=True)
    return folder


def _fill(folder: Folder[AnyCell], now: Manifest[AnyCell], files: Files, how: Execution) -> None:
    first_names = {new: old for old, new in moves(folder.manifest, now).items()}
    now = now.continuing(folder.manifest)
    total = now.runs * len(now.cells)
    done = total - sum(len(chunk.runs) for chunk in _missing(folder, now, files, how))
    how.progress(done, total)
    if done == total:
        return
    workers = how.workers or folder.job.workers(now.cells[0])
    with local_pool(workers) if how.scheduler is None else dask_pool(how.scheduler) as pool:
        for chunk, played in _play(pool, _missing(folder, now, files, how), _budget(now, how)):
            _pass_on_calls(chunk, played, how)
            data = gathered(folder.manifest.plugin_data, played.sightings, first_names)
            if data != folder.manifest.plugin_data:
                folder.manifest = folder.manifest.model_copy(update={"plugin_data": data})
                write_manifest(folder.path, folder.manifest)
            write_chunk(folder, chunk.index, now.block_of(chunk.runs[0]), played)
            folder.spent_usd += played.spent_usd
            folder.added += len(played.tables["runs"])
            done += len(chunk.runs)
            how.progress(done, total)


def _pass_on_calls(chunk: Chunk[Any], played: Played, how: Execution) -> None:
    for seed, calls in played.calls.items():
        for call in calls:
            if how.record is not None:
                how.record(call)
            if how.replay is not None:
                # Asked here too, so that it tells of a reworded prompt once for all workers.
                how.replay.reply_to(call.request, call.turn, chunk.job.origin(chunk.cell, seed))


def _missing(
    folder: Folder[AnyCell], now: Manifest[AnyCell], files: Files, how: Execution
) -> Iterator[Chunk[AnyCell]]:
    """Block by block, so that an unfinished job has the same runs in every cell."""
    job, scratch = folder.job, None if how.scheduler else folder.scratch
    limits = [now.timeout_seconds or job.time_limit(cell) for cell in now.cells]
    for block in now.blocks():
        for index, (cell, limit) in enumerate(zip(now.cells, limits, strict=True)):
            if runs := folder.missing(index, block):
                # A job whose runs have origins plays those with a model one at a time.
                seed = job.run_seed(now.seed, runs[0])
                replay = how.replay and how.replay.part(job.origin(cell, seed))
                inputs = (files, limit, now.fingerprint, replay)
                yield Chunk(job, index, cell, now.seed, runs, *inputs, scratch=scratch)


def _play(
    pool: Pool, chunks: Iterator[Chunk[Any]], budget: Budget | None
) -> Iterator[tuple[Chunk[Any], Played]]:
    """Chunks as they finish. Few are in hand at once, so memory does not grow with the job."""
    playing: dict[Future[Played], Chunk[Any]] = {}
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


def _budget(manifest: Manifest[Any], how: Execution) -> Budget | None:
    if how.max_cost_usd is None or not any(cell.uses_models for cell in manifest.cells):
        return None
    dearest = max(cell.estimate().cost_usd or Decimal(0) for cell in manifest.cells)
    return Budget(how.max_cost_usd, dearest)


def _check_count(name: str, count: int, most: int) -> None:
    if not hasattr(count, "__index__") or not 1 <= count <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}.")
