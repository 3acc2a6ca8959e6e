"""A whole job's model calls in one file, each marked with the run that made it.

Cells share their seeds, so nothing else in a call would tell one cell's from another's.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from higgle.research.cell import BaseCell
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import AnyCell, Job
from negotiation.llm.call import Call
from negotiation.llm.recording import Recording, read_calls
from protocol.errors import InputError
from scenarios.document import key_form


def origin_of(cell: BaseCell, seed: int) -> str:
    """The same however the paths were spelt or ordered, and wherever the speech was set."""
    values = {".".join(map(key_form, path.split("."))): x for path, x in cell.params.items()}
    values["research.speech"] = cell.speech
    return ", ".join([*(f"{path}={values[path]}" for path in sorted(values)), f"seed {seed}"])


def calls_of(folder: Folder[Any]) -> Iterator[Call]:
    """Those of the finished runs, in an order that does not depend on the workers."""
    for index, cell in enumerate(folder.manifest.cells):
        for row in folder.rows("runs", index) if cell.uses_models else ():
            origin, file = origin_of(cell, row["seed"]), folder.recording(index, row["seed"])
            if file.exists():
                yield from (replace(call, origin=origin) for call in read_calls(file))


def replaying(
    job: type[Job[AnyCell]], cells: Sequence[AnyCell], recording: Recording, runs: int, seed: int
) -> list[AnyCell]:
    """The cells, to be played from the recording. It must have something for each with a model."""
    for cell in (cell for cell in cells if cell.uses_models):
        wanted = (origin_of(cell, job.run_seed(seed, run)) for run in range(runs))
        if recording.origins.isdisjoint(wanted):
            first = min(recording.origins)
            has = f"It has runs such as {first}" if first else f"No {job.command} made it"
            raise InputError(
                f"{recording.name} has no run of the cell {cell.label}. {has}. Give the --vary, "
                f"--seed and speech of the `higgle {job.command} --record` that made it."
            )
    return [cell.model_copy(update={"replay": recording.name}) for cell in cells]
