"""A whole sweep's model calls in one file, each marked with the run that made it.

Cells share their seeds, so nothing else in a call would tell one cell's from another's.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from higgle.research.cell import Cell
from higgle.research.sweeps.job import SweepJob
from higgle.research.sweeps.results import Results
from negotiation.llm.call import Call
from negotiation.llm.recording import Recording, read_calls
from protocol.errors import InputError


def calls_of(results: Results) -> Iterator[Call]:
    """Those of the finished runs, in an order that does not depend on the workers."""
    for index, cell in enumerate(results.manifest.cells):
        for row in results.rows("runs", index) if cell.uses_models else ():
            origin, file = SweepJob.origin(cell, row["seed"]), results.recording(index, row["seed"])
            if file.exists():
                yield from (replace(call, origin=origin) for call in read_calls(file))


def replaying(cells: Sequence[Cell], recording: Recording, runs: int, seed: int) -> list[Cell]:
    """The cells, to be played from the recording. It must have something for each with a model."""
    for cell in (cell for cell in cells if cell.uses_models):
        wanted = (SweepJob.origin(cell, SweepJob.run_seed(seed, run)) for run in range(runs))
        if recording.origins.isdisjoint(wanted):
            first = min(recording.origins)
            has = f"It has runs such as {first}" if first else "No sweep made it"
            raise InputError(
                f"{recording.name} has no run of the cell {cell.label}. {has}. "
                "Give the --vary, --seed and speech of the `higgle sweep --record` that made it."
            )
    return [cell.model_copy(update={"replay": recording.name}) for cell in cells]
