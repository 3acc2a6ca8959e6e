"""`higgle tournament`: every buyer against every mix of suppliers."""

from typing import Annotated

import typer

from higgle.cli import models, options, sweep
from higgle.cli.batch import Batch, Out, Runs, batch_command
from higgle.cli.output import quietly, say_json

_BUYERS = "adaptive,boulware,linear,conceder,tit-for-tat,micro"
_MIXES = "boulware,linear,tit-for-tat,micro,holder,walker,mixed"


@batch_command
def tournament(
    batch: Batch,
    out: Out,
    file: options.ScenarioFile = "panel",
    buyers: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help=f"The negotiators to rank.  [default: {_BUYERS}]"),
    ] = None,
    suppliers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B+C", help=f"Their opponents; + mixes several.  [default: {_MIXES}]"
        ),
    ] = None,
    runs: Runs = 200,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    max_cost: models.MaxCost = None,
    json: options.Json = False,
) -> None:
    """Play every buyer against every mix of suppliers, and rank the buyers."""
    from higgle.cli.figures import say_notes
    from higgle.cli.standings import say_standings
    from higgle.research.statistics.json_fields import document, plain
    from higgle.research.statistics.sweep_summary import summarise
    from higgle.research.studies.tournament import rank, tournament_cells
    from higgle.research.sweeps.values import split
    from protocol.rulebook import BUYER

    names = named(buyers or [_BUYERS], "--buyers")
    mixes = named(suppliers or [_MIXES], "--suppliers")
    with quietly():
        dealt = {mix: split(mix, "+") for mix in mixes}
        cells = tournament_cells(file, names, dealt, options.overrides(settings))
    results = sweep.play(batch, cells, runs, seed, out, max_cost)
    standings, summary = rank(results, BUYER), summarise(results)
    if json:
        ranking = [
            {"rank": n.rank, "buyer": n.negotiator, "surplus_share": n.share, "lead": n.lead}
            for n in standings
        ]
        say_json({"out": str(out), "ranking": plain(ranking), **document(summary)})
    else:
        say_standings(standings, summary, names, mixes)
        say_notes(summary, out)


def named(typed: list[str] | None, option: str) -> list[str]:
    """The negotiators in a repeatable option, each once."""
    from higgle.research.sweeps.values import read_values

    return list(dict.fromkeys(name for text in typed or () for name in read_values(text, option)))
