"""`higgle market`: many buyers and suppliers, over many periods."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.batch import Batch, OptionalOut, batch_command
from higgle.cli.output import quietly, say, say_json, say_table

if TYPE_CHECKING:
    from higgle.research.markets.findings import Figures, Findings

_BY_PERIOD = ("deal_rate", "mean_unit_price", "efficiency", "reneged_rate")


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
    from higgle.research.markets import findings
    from higgle.research.markets.job import MarketJob, market_cells
    from higgle.research.sweeps.values import read_vary

    with quietly():
        cells = market_cells(file, read_vary(vary or ()), options.overrides(settings))
    folder = batch.run(MarketJob, cells, replications, seed, out)
    found, population = findings.summarise(folder), cells[0].population
    if json:
        head = {"name": population.name, "seed": seed, "replications": replications}
        cells_found = [findings.document(one) for one in found]
        say_json({**head, **folder.completion().fields(), "cells": cells_found})
        return
    purchases = sum(one.whole.purchases for one in found)
    say(f"{population.name}: {purchases:,} purchases. Amounts in {population.currency}.")
    say(f"95% intervals over {replications:,} independent replications.")
    for one in found:
        _say_cell(one)


def _say_cell(found: "Findings") -> None:
    say()
    if params := found.cell.params:
        say(", ".join(f"{path}={value}" for path, value in params.items()))
    rows = [["all periods", "", *(["less the first cell"] if found.change else [])]]
    for name in found.figures:
        change = [_shown(found.change, name, signed=True)] if found.change else []
        rows.append([name, _shown(found.figures, name), *change])
    say_table(rows)
    outcomes = ", ".join(f"{count:,} {name}" for name, count in found.whole.outcomes.most_common())
    say(f"Outcomes: {outcomes or 'none'}.")
    _say_rows("period", _BY_PERIOD, {str(n): one for n, one in enumerate(found.periods, 1)})
    _say_rows("suppliers", ("market_share", "reputation"), found.groups)


def _say_rows(heading: str, names: Sequence[str], rows: Mapping[str, "Figures"]) -> None:
    body = [[label, *(_shown(figures, name) for name in names)] for label, figures in rows.items()]
    say()
    say_table([[heading, *names], *body])


def _shown(figures: "Figures", name: str, *, signed: bool = False) -> str:
    from higgle.research.markets.findings import KINDS
    from higgle.research.statistics.figures import with_interval

    return with_interval(figures[name], KINDS[name], signed=signed)
