"""What a batch job's Python function shares with the others': progress, recordings, warnings."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from io import StringIO
from pathlib import Path
from typing import Any, Generic, TypeVar, cast
from warnings import warn

from msgspec import Struct

from higgle.research.runner.batch import Execution, run_job
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import AnyCell, Job
from higgle.research.runner.progress import ProgressLine
from higgle.research.runner.recordings import replaying
from negotiation.llm.recording import Recording, read_calls
from negotiation.llm.token_prices import dollars

_T = TypeVar("_T")
# From here to the line of the user's that called the job's function.
_CALLER = 3


class Field(Generic[_T]):
    """The field of that name in its owner's `_document`, which is the command's JSON."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, results: Any, owner: type) -> _T:
        return cast(_T, self if results is None else results._document[self._name])


class Arguments(Struct, frozen=True):
    """The arguments that every such function takes."""

    out: str | Path | None
    workers: int | None
    scheduler: str | None
    timeout: float | None
    max_cost: Decimal | float | None
    replay: str | Path | None
    progress: bool

    def run(
        self, job: type[Job[AnyCell]], cells: Sequence[AnyCell], runs: int, seed: int
    ) -> Folder[AnyCell]:
        recording = None
        if self.replay is not None:
            recording = Recording(read_calls(Path(self.replay)), str(self.replay), warn)
            cells = replaying(job, cells, recording, runs, seed)
        limit = dollars(self.max_cost)
        out = None if self.out is None else Path(self.out)
        with ProgressLine(sys.stderr if self.progress else StringIO(), job.unit) as line:
            how = Execution(self.workers, self.scheduler, self.timeout, limit, line, recording)
            folder = run_job(job, cells, runs, seed, out, how)
        if failures := folder.failures():
            warn(failures, stacklevel=_CALLER)
        if not (completion := folder.completion()).complete:
            again = "With `out`, the same call plays them again."
            lacks = f"The {job.command} is incomplete. {completion.shortfall} {again}"
            warn(f"{lacks} {folder.advice_on_cost()}".strip(), stacklevel=_CALLER)
        return folder
