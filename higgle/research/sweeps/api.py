"""A sweep from Python."""

import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any, Generic, TypeVar, cast
from warnings import warn

from higgle.research.runner.batch import Execution, run_job
from higgle.research.runner.progress import ProgressLine
from higgle.research.statistics.json_fields import document
from higgle.research.statistics.sweep_summary import summarise
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob
from higgle.research.sweeps.recordings import replaying
from higgle.research.sweeps.results import Results
from negotiation.llm.recording import Recording, read_calls
from scenarios.schema import Scenario

_T = TypeVar("_T")


class _Field(Generic[_T]):
    """The field of that name in the sweep's JSON."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, sweep: "Sweep | None", owner: type) -> _T:
        return cast(_T, self if sweep is None else sweep._document[self._name])


class Sweep(Results):
    """A sweep's results, with the fields of `higgle sweep --json`. `Sweep(folder)` reads one."""

    complete = _Field[bool]()
    lost, unplayed, offers = _Field[int](), _Field[int](), _Field[int]()
    cells = _Field[list[dict[str, Any]]]()
    comparisons = _Field[list[dict[str, Any]]]()
    diagnoses = _Field[list[dict[str, Any]]]()
    leaks = _Field[list[dict[str, Any]]]()

    @cached_property
    def _document(self) -> dict[str, Any]:
        return document(summarise(self))

    def __repr__(self) -> str:
        lines = [
            f"  {cell.label}: {found['deals']:,} deals in {found['runs']:,} runs, "
            f"mean unit price {found['mean_unit_price']}"
            for cell, found in zip(self.manifest.cells, self.cells, strict=True)
        ]
        lacks = [] if self.complete else [f"  Incomplete. {self.completion().shortfall}"]
        return "\n".join([f"Sweep in {self.path}", *lines, *lacks])


def sweep(
    scenario: Scenario | str | Path = "demo",
    *,
    vary: Mapping[str, Iterable[object]] | None = None,
    runs: int = 1000,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    max_cost: Decimal | float | None = None,
    replay: str | Path | None = None,
    progress: bool = True,
) -> Sweep:
    """Make `runs` purchases for each combination of the values in `vary`.

    `scenario` is a loaded one, a path or a bundled name. The same call with the same `out` folder
    resumes. Without one, the files last as long as the result does. `timeout` is in seconds for
    each run, and `max_cost` in US dollars for this call's models. If runs were lost to an outage
    or to `max_cost`, it warns, and the result is not `complete`. `replay` is a file that
    `higgle sweep --record` wrote, from which the models' replies are taken.
    """
    cells = build_cells(scenario, vary or {}, {})
    recording = None if replay is None else Recording(read_calls(Path(replay)), str(replay), warn)
    if recording is not None:
        cells = replaying(cells, recording, runs, seed)
    limit = None if max_cost is None else Decimal(str(max_cost))
    with ProgressLine(sys.stderr if progress else StringIO(), SweepJob.unit) as line:
        execution = Execution(workers, scheduler, timeout, limit, line, recording)
        folder = run_job(SweepJob, cells, runs, seed, None if out is None else Path(out), execution)
    results = Sweep(folder)
    if not (completion := results.completion()).complete:
        again = "With `out`, the same call plays them again."
        warn(f"The sweep is incomplete. {completion.shortfall} {again}", stacklevel=2)
    return results
