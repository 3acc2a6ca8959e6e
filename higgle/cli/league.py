"""`higgle league`: every negotiator against every other, in both seats."""

from typing import Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, OptionalOut, Runs, batch_command
from higgle.cli.output import quietly, say_json
from higgle.cli.tournament import named

# The bundled negotiators that are one coded way of haggling. A talker moves as its strategy does.
_FIELD = "adaptive,advised,boulware,linear,conceder,tit-for-tat,micro,holder,walker"


@batch_command
def league(
    batch: Batch,
    file: options.ScenarioFile = "panel",
    guests: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="NEGOTIATOR", help="Enter another in both seats, as in mine.py:Mine."
        ),
    ] = None,
    with_buyer: Annotated[
        list[str] | None, typer.Option(metavar="NEGOTIATOR", help="Enter one that only buys.")
    ] = None,
    with_supplier: Annotated[
        list[str] | None, typer.Option(metavar="NEGOTIATOR", help="Enter one that only sells.")
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help=f"Those that they join.  [default: {_FIELD}]"),
    ] = None,
    out: OptionalOut = None,
    runs: Runs = 300,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    max_cost: models.MaxCost = None,
    json: options.Json = False,
) -> None:
    """Play every negotiator against every other, and rank them as buyers and as suppliers."""
    from higgle.cli.standings import say_league
    from higgle.research.statistics.json_fields import plain
    from higgle.research.studies.league import TRIAL_RUNS, after_trial, league_cells, standings
    from higgle.research.sweeps.job import SweepJob
    from higgle.research.sweeps.results import Results
    from protocol.rulebook import BUYER, SUPPLIER

    both = named(field or [_FIELD], "--field") + named(guests, "--with")
    entrants = {
        side: list(dict.fromkeys(both + named(own, f"--with-{side}")))
        for side, own in ((BUYER, with_buyer), (SUPPLIER, with_supplier))
    }
    with quietly():
        cells = league_cells(file, entrants, options.overrides(settings))
    cells, barred = after_trial(
        cells, lambda tried: Results(batch.run(SweepJob, tried, TRIAL_RUNS, seed, None))
    )
    results = Results(batch.run_with_models(SweepJob, cells, runs, seed, out, max_cost))
    found = standings(results, barred)
    if json:
        tables = {f"{side}s": table for side, table in found.tables.items()}
        head = {"out": out and str(out), "runs": runs, **results.completion().fields()}
        say_json(head | plain(tables | {"failures": found.failures}))
    else:
        say_league(found, runs, out)
