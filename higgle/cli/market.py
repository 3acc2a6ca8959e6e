"""`higgle market`: many buyers and suppliers, over many periods. `higgle bias` tests its buyers."""

import shlex
from typing import Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, OptionalOut, Replay, batch_command
from higgle.cli.output import quietly, say, say_json

File = Annotated[str, typer.Argument(metavar="FILE", help="A population file, or a bundled name.")]
Replications = Annotated[
    int,
    typer.Option(
        "--replications",
        "--runs",
        min=1,
        max=10_000,
        metavar="N",
        help="Independent markets in each cell.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a key, as in periods=20."),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="Let this model play every buyer.")]


@batch_command
def market(
    batch: Batch,
    file: File = "denim",
    replications: Replications = 10,
    seed: options.Seed = 0,
    settings: Settings = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH=A,B", help="Try each value, as in mechanism=haggle,sealed-bid."),
    ] = None,
    out: OptionalOut = None,
    words: Annotated[
        bool, typer.Option("--words", help="Have coded agents word their messages too.")
    ] = False,
    assertions: Annotated[
        list[str] | None,
        typer.Option(
            "--assert", metavar="TEST", help="Exit with 1 unless it holds, as in 'efficiency>=0.9'."
        ),
    ] = None,
    model: Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    record: models.Record = None,
    replay: Replay = None,
    example: Annotated[
        bool, typer.Option("--example", help="Print a population file to start from, and exit.")
    ] = False,
    json: options.Json = False,
) -> bool:
    """Run a market of many buyers and suppliers, who set prices, learn, enter and leave."""
    from scenarios.population import find_population

    if example:
        print(find_population(file).read_text(encoding="utf-8"), end="")
        return True
    from higgle.cli.figures import say_verdicts
    from higgle.cli.market_figures import say_market
    from higgle.research.markets.api import MarketResults
    from higgle.research.markets.assertions import MarketAssertion
    from higgle.research.markets.cell import market_cells
    from higgle.research.markets.job import MarketJob
    from higgle.research.sweeps.values import read_vary

    checks = [MarketAssertion(text) for text in assertions or ()]
    with quietly():
        cells = market_cells(
            *(file, read_vary(vary or ()), options.overrides(settings)),
            model=model,
            supplier_model=supplier_model,
            writes_text=words,
            keeps_moves=out is not None,
        )
    for check in checks:
        check.require_cells(len(cells))
    run = (MarketJob, cells, replications, seed, out, max_cost, record, replay)
    results = MarketResults(batch.run_with_models(*run))
    verdicts = [verdict for check in checks for verdict in check.verdicts(results.findings)]
    if json:
        say_json({"out": out and str(out), **results.document(), "assertions": verdicts})
    else:
        say_market(results)
        say_verdicts(verdicts)
        if out:
            say()
            say(f"For plots: higgle report {shlex.quote(str(out))}")
    return all(verdict.passed for verdict in verdicts)


@batch_command
def bias(
    batch: Batch,
    file: File = "denim",
    replications: Replications = 10,
    seed: options.Seed = 0,
    settings: Settings = None,
    out: OptionalOut = None,
    model: Model = None,
    max_cost: models.MaxCost = None,
    record: models.Record = None,
    replay: Replay = None,
    json: options.Json = False,
) -> None:
    """Measure how far a market's buyers favour the first listing, and the first offer."""
    from higgle.cli.market_figures import say_biases
    from higgle.research.markets.bias import bias_cells, measure
    from higgle.research.markets.job import MarketJob
    from higgle.research.statistics.json_fields import plain

    with quietly():
        cells = bias_cells(file, options.overrides(settings), model)
    run = (MarketJob, cells, replications, seed, out, max_cost, record, replay)
    found = list(measure(folder := batch.run_with_models(*run)))
    if json:
        head = {"seed": seed, "replications": replications}
        say_json({**head, **folder.completion().fields(), "biases": plain(found)})
    else:
        say_biases(found, folder)
