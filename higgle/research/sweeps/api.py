"""A sweep from Python."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from higgle.research.runner.api import Arguments, Field
from higgle.research.statistics.json_fields import document
from higgle.research.statistics.sweep_summary import summarise
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob
from higgle.research.sweeps.results import Results
from scenarios.schema import Scenario


class Sweep(Results):
    """A sweep's results, with the fields of `higgle sweep --json`. `Sweep(folder)` reads one."""

    complete = Field[bool]()
    lost, unplayed, offers = Field[int](), Field[int](), Field[int]()
    cells = Field[list[dict[str, Any]]]()
    comparisons = Field[list[dict[str, Any]]]()
    diagnoses = Field[list[dict[str, Any]]]()
    leaks = Field[list[dict[str, Any]]]()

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
    how = Arguments(out, workers, scheduler, timeout, max_cost, replay, progress)
    return Sweep(how.run(SweepJob, cells, runs, seed))
