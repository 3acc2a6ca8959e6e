"""`higgle sweep`: many purchases."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, Out, Runs, batch_command
from higgle.cli.output import quietly, say_json, warn
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.cell import Cell
    from higgle.research.statistics.assertions import Assertion
    from higgle.research.sweeps.results import Results
    from negotiation.llm.recording import Recording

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
Replay = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Take models' replies from a sweep's recording."),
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
    from higgle.research.sweeps.recordings import replaying
    from higgle.research.sweeps.values import read_vary
    from negotiation.llm.recording import Recording, read_calls

    checks = [Assertion(text) for text in assertions or ()]
    with quietly():
        cells = build_cells(file, read_vary(vary or ()), options.overrides(settings))
    cells = seat_models(cells, model, supplier_model)
    if len(cells) == 1 and any(check.compares_cells for check in checks):
        raise InputError("--assert: a change needs two cells. Give --vary two values or more.")
    if record or replay:
        models.require_model(any(cell.uses_models for cell in cells))
    recording = Recording(read_calls(replay), str(replay), warn) if replay else None
    if recording:
        cells = replaying(cells, recording, runs, seed)
    with _recorded(record, out) as keep:
        keep(results := play(batch, cells, runs, seed, out, max_cost, replay=recording))
    return show(results, json, checks)


@contextmanager
def _recorded(path: Path | None, out: Path) -> Iterator[Callable[["Results"], None]]:
    """The folder keeps each run's calls as it goes, so they are copied from there at the end."""
    from higgle.research.runner.folder import MANIFEST
    from higgle.research.sweeps.recordings import calls_of
    from negotiation.llm.recording import read_calls

    if path is None:
        yield lambda results: None
        return

    def keep(results: "Results") -> None:
        earlier = {call.origin for call in read_calls(path)}
        for call in calls_of(results):
            if record and call.origin not in earlier:
                record(call)

    # A command that was refused leaves an empty file, which must not stop the corrected one.
    is_begun = (out / MANIFEST).exists() or (path.is_file() and not path.stat().st_size)
    with models.recorder(path, is_begun) as record:
        yield keep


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
    replay: "Recording | None" = None,
) -> "Results":
    """Say what the cells' models should cost, and sweep them."""
    from higgle.research.sweeps.job import SweepJob
    from higgle.research.sweeps.results import Results
    from higgle.world.models import CostEstimate

    each = [cell.estimate(runs) for cell in cells]
    costs = [one.cost_usd for one in each if one.cost_usd is not None]
    cost = sum(costs, Decimal(0)) if len(costs) == len(each) else None
    if cost != 0:
        warn(str(CostEstimate(sum(one.calls for one in each), cost)))
    return Results(batch.run(SweepJob, cells, runs, seed, out, max_cost, replay=replay))
