"""`higgle market`: many buyers and suppliers, over many periods."""

from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.batch import Batch, OptionalOut, batch_command
from higgle.cli.output import quietly, say, say_json


@batch_command
def market(
    batch: Batch,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A population file, or the bundled one's name.")
    ] = "denim",
    replications: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="Independent markets in each cell.")
    ] = 10,
    seed: options.Seed = 0,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PATH=VALUE", help="Change a key, as in periods=20."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH=A,B", help="Try each value, as in mechanism=haggle,sealed-bid."),
    ] = None,
    out: OptionalOut = None,
    example: Annotated[
        bool, typer.Option("--example", help="Print a population file to start from, and exit.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Run a market of many buyers and suppliers, with shared stock, budgets and reputations."""
    from scenarios.population import example_path

    if example:
        print(example_path().read_text(encoding="utf-8"), end="")
        return
    from higgle.cli.figures import say_market
    from higgle.research.markets.findings import summarise
    from higgle.research.markets.job import MarketJob, market_cells
    from higgle.research.statistics.json_fields import plain
    from higgle.research.sweeps.values import read_vary

    with quietly():
        cells = market_cells(file, read_vary(vary or ()), options.overrides(settings))
    folder = batch.run(MarketJob, cells, replications, seed, out)
    found, population = list(summarise(folder)), cells[0].population
    if json:
        head = {"name": population.name, "seed": seed, "replications": replications}
        say_json({**head, **folder.completion().fields(), "cells": plain(found)})
        return
    purchases = sum(one.purchases for one in found)
    say(f"{population.name}: {purchases:,} purchases. Amounts in {population.currency}.")
    say(f"95% intervals over {replications:,} independent replications.")
    for one in found:
        say_market(one)
