"""Sweep folders of format 1, which have no fingerprint, and keep lost runs among the rest."""

from typing import Any

import pyarrow as pa

from higgle.research.cell import Cell
from higgle.research.inputs.fingerprint import Files
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import Chunk
from higgle.research.runner.manifest import Manifest
from higgle.research.runner.outages import (
    CATALOGUE_ERROR,
    UNCONFIRMED,
    Loss,
    lost_table,
    with_catalogues,
)
from higgle.research.runner.pool import Pool, local_pool
from higgle.research.runner.process import EXITED, TIMED_OUT
from higgle.research.runner.writing import write_tables
from higgle.research.tables import of_runs
from negotiation.llm.call import OUTAGES
from negotiation.llm.recording import Recording, read_calls
from protocol.errors import HiggleError

_CHECKED_RUNS = 100


def counted(folder: Folder[Cell], name: str, cell: int, block: range) -> pa.Table:
    """The table as format 2 would have it. With no journals, the rows must tell what was lost."""
    live = with_catalogues(folder.manifest.cells[cell].scenario)
    runs = {row["run"]: row for row in folder.stored("runs", cell, block).to_pylist()}
    # Not `folder.read`, since a sweep's own comes back here.
    losses, columns = {}, ["run", "supplier", "cause"]
    for one in Folder.read(folder, "negotiations", cell, block).select(columns).to_pylist():
        row, cause = runs[one["run"]], one["cause"]
        left_waiting = cause == "open" and row["cause"] == "awaiting_reply"
        silent = left_waiting or cause == "no_answer" or row["cause"] in UNCONFIRMED
        if cause in OUTAGES or (silent and one["supplier"] in live):
            losses[one["run"]] = Loss(cause if cause in OUTAGES else CATALOGUE_ERROR, row["detail"])
    stored = Folder.read(folder, name, cell, block)
    if name != "lost":
        return of_runs(stored, set(block).difference(losses))
    found = [(run, runs[run]["seed"], loss) for run, loss in losses.items()]
    return pa.concat_tables([stored, lost_table(cell, found)])


def upgrade(folder: Folder[Cell], now: Manifest[Cell], files: Files) -> str | None:
    """Nothing says what code made the rows, so some are played again and compared."""
    with local_pool(1) as pool:
        for cell in range(len(now.cells)):
            if difference := _difference(folder, now, files, cell, pool):
                return f"an earlier release of higgle began it, and {difference}"
    for cell, block in folder.written():
        if len(counted(folder, "lost", cell, block)):
            # `lost` and `runs` come first, so that a stop half way leaves the folder as sound.
            names = ("lost", "runs", "negotiations", "offers")
            write_tables(folder, cell, block, {n: [counted(folder, n, cell, block)] for n in names})
    return None


def _difference(
    folder: Folder[Cell], now: Manifest[Cell], files: Files, index: int, pool: Pool
) -> str | None:
    """In the cell's first chunk that has a run to check. Models give their recorded replies."""
    cell, job = now.cells[index], folder.job
    limit = now.timeout_seconds or job.time_limit(cell)
    for _, block in folder.written(index):
        rows = counted(folder, "runs", index, block).slice(0, _CHECKED_RUNS).to_pylist()
        rows = [row for row in rows if row["cause"] not in (TIMED_OUT, EXITED)]
        files_of_calls = [folder.recording(index, row["seed"]) for row in rows if cell.uses_models]
        calls = [call for file in files_of_calls for call in read_calls(file)]
        if not rows or (cell.uses_models and not calls):
            continue
        runs = [row["run"] for row in rows]
        replay = Recording(calls, str(files_of_calls[0])) if calls else None
        try:
            chunk = Chunk(job, index, cell, now.seed, runs, files, limit, replay=replay)
            played = pool.submit(chunk).result().tables
        except HiggleError as error:
            return f"cell {index} cannot be played as it was ({error})"
        then = [folder.read(name, index, block) for name in ("runs", "offers")]
        for run in runs:
            if _moves(run, *then) != _moves(run, played["runs"], played["offers"]):
                return f"run {run} of cell {index} now makes other moves than it did"
        break
    return None


def _moves(run: int, runs: pa.Table, offers: pa.Table) -> Any:
    outcome = runs.select(["run", "outcome", "supplier", "total_minor", "lowest_cost_minor"])
    return [of_runs(table, [run]).to_pylist() for table in (outcome, offers)]
