"""A sweep from Python."""

import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any
from warnings import warn
from weakref import finalize

from higgle.research.runner.batch import Execution, run_cells
from higgle.research.runner.progress import show_progress
from higgle.research.statistics.json_fields import document
from higgle.research.statistics.sweep_summary import Summary, summarise
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.results import Results
from scenarios.schema import Scenario


class Sweep(Results):
    """A sweep's results, with the fields of `higgle sweep --json`. `Sweep(folder)` reads one."""

    @cached_property
    def _summary(self) -> Summary:
        return summarise(self)

    @cached_property
    def _document(self) -> dict[str, Any]:
        return document(self._summary)

    @property
    def complete(self) -> bool:
        return self._summary.complete

    @property
    def lost(self) -> int:
        return self._summary.lost

    @property
    def unplayed(self) -> int:
        return self._summary.unplayed

    @property
    def offers(self) -> int:
        return int(self._document["offers"])

    @property
    def cells(self) -> list[dict[str, Any]]:
        return list(self._document["cells"])

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        return list(self._document["comparisons"])

    @property
    def diagnoses(self) -> list[dict[str, Any]]:
        return list(self._document["diagnoses"])

    @property
    def leaks(self) -> list[dict[str, Any]]:
        return list(self._document["leaks"])

    def __repr__(self) -> str:
        lines = [
            f"  {cell.label}: {found['deals']:,} deals in {found['runs']:,} runs, "
            f"mean unit price {found['mean_unit_price']}"
            for cell, found in zip(self.manifest.cells, self.cells, strict=True)
        ]
        lacks = [] if self.complete else [f"  Incomplete. {self._summary.shortfall}"]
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
    progress: bool = True,
) -> Sweep:
    """Make `runs` purchases for each combination of the values in `vary`.

    `scenario` is a loaded one, a path or a bundled name. The same call with the same `out` folder
    resumes. Without one, the files last as long as the result does. `timeout` is in seconds for
    each run, and `max_cost` in US dollars for this call's models. If runs were lost to an outage
    or to `max_cost`, it warns, and the result is not `complete`.
    """
    cells = build_cells(scenario, vary or {}, {})
    limit = None if max_cost is None else Decimal(str(max_cost))
    folder = Path(mkdtemp(prefix="higgle-sweep-") if out is None else out)
    try:
        with show_progress(sys.stderr if progress else None) as report:
            run_cells(
                cells, runs, seed, folder, Execution(workers, scheduler, timeout, report, limit)
            )
    except BaseException:
        if out is None:
            rmtree(folder)
        raise
    results = Sweep(folder)
    if out is None:
        finalize(results, rmtree, folder, ignore_errors=True)
    if not results.is_finished():
        again = "With `out`, the same call plays them again."
        warn(f"The sweep is incomplete. {results._summary.shortfall} {again}", stacklevel=2)
    return results
