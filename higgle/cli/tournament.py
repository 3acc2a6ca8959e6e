"""`higgle tournament`: every buyer against every mix of suppliers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options, sweep
from higgle.cli.output import quietly, say, say_json, say_table

if TYPE_CHECKING:
    from higgle.research.statistics.intervals import Estimate
    from higgle.research.statistics.sweep_summary import Summary
    from higgle.research.studies.tournament import Standing

_BUYERS = "adaptive,boulware,linear,conceder,tit-for-tat,micro"
_MIXES = "boulware,linear,tit-for-tat,micro,holder,walker,mixed"


def tournament(
    out: sweep.Out,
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
    runs: sweep.Runs = 200,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    workers: sweep.Workers = None,
    scheduler: sweep.Scheduler = None,
    timeout: sweep.Timeout = None,
    max_cost: models.MaxCost = None,
    json: options.Json = False,
) -> None:
    """Play every buyer against every mix of suppliers, and rank the buyers."""
    from higgle.cli.figures import say_notes
    from higgle.research.runner.batch import Execution
    from higgle.research.statistics.json_fields import document, fields
    from higgle.research.statistics.sweep_summary import summarise
    from higgle.research.studies.tournament import rank, tournament_cells

    names = _names(buyers or [_BUYERS], "--buyers")
    mixes = _names(suppliers or [_MIXES], "--suppliers")
    with quietly():
        cells = tournament_cells(file, names, mixes, options.overrides(settings))
    execution = Execution(workers, scheduler, timeout, max_cost_usd=max_cost)
    results = sweep.play(cells, runs, seed, out, execution)
    standings, summary = rank(results), summarise(results)
    if json:
        ranking = [
            {"rank": one.rank, "buyer": one.buyer}
            | fields("surplus_share", one.surplus_share, "share")
            | fields("lead", one.lead, "share")
            for one in standings
        ]
        say_json({"out": str(out), "ranking": ranking, **document(summary)})
    else:
        _say_standings(standings, summary, names, mixes)
        say_notes(summary, out)
    sweep.exit_if_incomplete(summary)


def _names(typed: Sequence[str], option: str) -> list[str]:
    from higgle.research.sweeps.values import read_values

    return list(dict.fromkeys(name for text in typed for name in read_values(text, option)))


def _say_standings(
    standings: Sequence["Standing"], summary: "Summary", names: list[str], mixes: list[str]
) -> None:
    from higgle.research.statistics.figures import with_interval

    say("Buyers by surplus_share over all mixes, with 95% intervals. Ties share a rank.")
    rows = [["rank", "buyer", "surplus_share", "lead over the next (* if sure)"]]
    by_mix = [["buyer", *mixes]]
    for one in standings:
        lead = with_interval(one.lead, "share", signed=True)
        share = with_interval(one.surplus_share, "share")
        rows.append([str(one.rank or "-"), one.buyer, share, lead])
        own = summary.cells[names.index(one.buyer) * len(mixes) :][: len(mixes)]
        shares = [cell.figures["surplus_share"] for cell in own]
        by_mix.append([one.buyer, *map(_briefly, shares)])
    say_table(rows)
    say()
    say("surplus_share against each mix")
    say_table(by_mix)


def _briefly(share: "Estimate") -> str:
    if share.value is None or share.high is None:
        return "-" if share.value is None else f"{share.value:.2f}"
    return f"{share.value:.2f} ±{share.high - share.value:.2f}"
