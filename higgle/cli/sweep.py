"""`higgle sweep`: many purchases."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, Out, Replay, Runs, batch_command
from higgle.cli.output import quietly, say_json

if TYPE_CHECKING:
    from higgle.research.cell import Cell
    from higgle.research.statistics.assertions import Assertion
    from higgle.research.sweeps.results import Results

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


@batch_command
def sweep(
    batch: Batch,
    file: options.ScenarioFile,
    out: Out,
    vary: Vary = None,
    runs: Runs = 1000,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    assertions: Assertions = None,
    model: models.Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    record: models.Record = None,
    replay: Replay = None,
    json: options.Json = False,
) -> bool:
    """Make many purchases over a grid of values, and give figures with intervals."""
    from higgle.research.statistics.assertions import Assertion
    from higgle.research.sweeps.grid import build_cells, seat_models
    from higgle.research.sweeps.values import read_vary

    checks = [Assertion(text) for text in assertions or ()]
    with quietly():
        cells = build_cells(file, read_vary(vary or ()), options.overrides(settings))
    cells = seat_models(cells, model, supplier_model)
    for check in checks:
        check.require_cells(len(cells))
    return show(play(batch, cells, runs, seed, out, max_cost, record, replay), json, checks)


def show(results: "Results", json: bool, checks: Sequence["Assertion"] = ()) -> bool:
    """Print a sweep's figures, and say whether every check passed."""
    from higgle.cli.figures import say_summary, say_verdicts
    from higgle.research.statistics.json_fields import document
    from higgle.research.statistics.sweep_summary import summarise

    summary = summarise(results)
    verdicts = [verdict for check in checks for verdict in check.verdicts(summary)]
    if json:
        say_json({"out": str(results.path), **document(summary), "assertions": verdicts})
    else:
        say_summary(summary, results.path)
        say_verdicts(verdicts)
    return all(verdict.passed for verdict in verdicts)


def play(
    batch: Batch,
    cells: Sequence["Cell"],
    runs: int,
    seed: int,
    out: Path,
    max_cost: Decimal | None = None,
    record: Path | None = None,
    replay: Path | None = None,
) -> "Results":
    from higgle.research.sweeps.job import SweepJob
    from higgle.research.sweeps.results import Results

    return Results(
        batch.run_with_models(SweepJob, cells, runs, seed, out, max_cost, record, replay)
    )
