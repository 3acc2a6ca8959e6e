"""`higgle sweep`: many purchases."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options
from higgle.cli.output import quietly, say, say_json, warn
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.runner.batch import Execution
    from higgle.research.statistics.assertions import Verdict
    from higgle.research.statistics.sweep_summary import Summary
    from higgle.research.sweeps.cell import Cell
    from higgle.research.sweeps.results import Results

_INTERRUPTED = 130

Out = Annotated[
    Path, typer.Option(metavar="DIR", help="Where results go. The same command resumes there.")
]
Runs = Annotated[int, typer.Option(metavar="N", help="Purchases in each cell.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Processes to use.  [default: one a core]")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Timeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="A run that takes longer fails.  [default: 10; 3600 with models]"
    ),
]
Vary = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH=A,B", help="Try each value, as in buyer.reservation_price=88,94."),
]
Assertions = Annotated[
    list[str] | None,
    typer.Option(
        "--assert", metavar="TEST", help="Exit with 1 unless it holds, as in 'deal_rate>=0.9'."
    ),
]


def sweep(
    file: options.ScenarioFile,
    out: Out,
    vary: Vary = None,
    runs: Runs = 1000,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    assertions: Assertions = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    model: models.Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    json: options.Json = False,
) -> None:
    """Make many purchases over a grid of values, and give figures with intervals."""
    from higgle.cli.figures import say_summary
    from higgle.research.runner.batch import Execution
    from higgle.research.statistics.assertions import Assertion
    from higgle.research.statistics.json_fields import document
    from higgle.research.statistics.sweep_summary import summarise
    from higgle.research.sweeps.grid import build_cells, seat_models
    from higgle.research.sweeps.values import read_vary

    checks = [Assertion(text) for text in assertions or ()]
    with quietly():
        cells = build_cells(file, read_vary(vary or ()), options.overrides(settings))
    cells = seat_models(cells, model, supplier_model)
    if len(cells) == 1 and any(check.compares_cells for check in checks):
        raise InputError("--assert: a change needs two cells. Give --vary two values or more.")
    execution = Execution(workers, scheduler, timeout, max_cost_usd=max_cost)
    summary = summarise(play(cells, runs, seed, out, execution))
    verdicts = [verdict for check in checks for verdict in check.verdicts(summary)]
    if json:
        say_json({"out": str(out), **document(summary), "assertions": verdicts})
    else:
        say_summary(summary, out)
        _say_verdicts(verdicts)
    exit_if_incomplete(summary)
    if not all(verdict.passed for verdict in verdicts):
        raise typer.Exit(1)


def play(
    cells: Sequence["Cell"], runs: int, seed: int, out: Path, execution: "Execution"
) -> "Results":
    """Run the cells as a command does: with notices, progress and a word after Ctrl-C."""
    from msgspec.structs import replace

    from higgle.research.runner.batch import run_cells
    from higgle.research.runner.progress import show_progress

    for notice in dict.fromkeys(notice for cell in cells for notice in cell.scenario.notices):
        warn(notice)
    _warn_of_cost(cells, runs)
    try:
        with quietly(), show_progress(sys.stderr) as progress:
            return run_cells(cells, runs, seed, out, replace(execution, progress=progress))
    except KeyboardInterrupt:
        warn(f"the finished runs are in {out}, and the same command resumes.", "Stopped")
        raise typer.Exit(_INTERRUPTED) from None


def exit_if_incomplete(summary: "Summary") -> None:
    from negotiation.llm.call import Failure

    if not summary.complete:
        capped = any(Failure.MAX_COST in cell.losses for cell in summary.cells)
        cost = " It stopped at --max-cost, and may spend as much again." * capped
        warn(f"{summary.shortfall} The same command plays them again.{cost}", "Incomplete")
        raise typer.Exit(1)


def _warn_of_cost(cells: Sequence["Cell"], runs: int) -> None:
    from decimal import Decimal

    from higgle.world.models import Estimate, estimate

    each = [estimate(cell.scenario, runs) for cell in cells]
    costs = [one.cost_usd for one in each if one.cost_usd is not None]
    cost = sum(costs, Decimal(0)) if len(costs) == len(each) else None
    if cost != 0:
        warn(str(Estimate(sum(one.calls for one in each), cost)))


def _say_verdicts(verdicts: Sequence["Verdict"]) -> None:
    for text in dict.fromkeys(verdict.assertion for verdict in verdicts):
        failed = [one for one in verdicts if one.assertion == text and not one.passed]
        say()
        say(f"{'FAIL' if failed else 'PASS'} {text}")
        for one in failed:
            found = "the runs do not give it" if one.value is None else f"it is {one.value:.8g}"
            say(f"  In cell {one.cell}, {found}.")
