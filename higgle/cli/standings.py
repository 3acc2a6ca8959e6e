"""A tournament's, a league's and an exploit search's tables on a terminal."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from higgle.cli.output import say, say_table
from higgle.research.statistics.figures import with_interval
from higgle.research.statistics.intervals import Estimate
from higgle.research.statistics.sweep_summary import Summary
from higgle.research.studies.exploit import Exploit, as_typed, has_one_limit
from higgle.research.studies.league import Failures, League
from higgle.research.studies.seats import OTHER
from higgle.research.studies.tournament import Ranking
from protocol.rulebook import BUYER, SUPPLIER, Side

_DRAWN = {
    BUYER: "buyer.reservation_price={uniform: [LOW, HIGH]}",
    SUPPLIER: "suppliers.*.cost={uniform: [LOW, HIGH]}",
}


def say_standings(
    standings: Sequence[Ranking], summary: Summary, names: list[str], mixes: list[str]
) -> None:
    say("Buyers by surplus_share over all mixes, with 95% intervals. Ties share a rank.")
    rows = [["rank", "buyer", "surplus_share", "lead over the next (* if sure)"]]
    by_mix = [["buyer", *mixes]]
    for one in standings:
        rows.append([*_placing(one), with_interval(one.lead, "share", signed=True)])
        own = summary.cells[names.index(one.negotiator) * len(mixes) :][: len(mixes)]
        shares = [cell.figures["surplus_share"] for cell in own]
        by_mix.append([one.negotiator, *map(_briefly, shares)])
    say_table(rows)
    say()
    say("surplus_share against each mix")
    say_table(by_mix)


def say_league(league: League, runs: int, out: Path | None) -> None:
    say(f"Shares of the available surplus, with 95% intervals, over {runs:,} runs of each pairing.")
    say("A missed deal counts as nothing. Ties share a rank.")
    for side, table in league.tables.items():
        rows = [["rank", f"as {side}", "share", "deals", "worst against"]]
        rows += [[*_placing(n), with_interval(n.deal_rate, "rate"), _worst(n)] for n in table]
        say()
        say_table(rows)
    for failures in league.failures:
        say()
        _say_failures(failures, out)


def say_exploit(found: Exploit, against: Side) -> None:
    side, shares = OTHER[against], found.shares
    say(f"The exploiter, the {side} that took the most of those that the search tried:")
    say(f"  negotiator: {as_typed(found.negotiator or {})}")
    say()
    say(f"Exploitability of the {against}: {with_interval(shares.exploitability, 'share')}")
    say("Shares of the available surplus on fresh draws, with 95% intervals:")
    rows = {
        "the exploiter": (shares.exploitability, shares.left),
        "as in the scenario": (shares.own_share, shares.own_left),
    }
    say_table(
        [
            [side, "takes", f"leaves the {against}"],
            *([name, *(with_interval(one, "share") for one in own)] for name, own in rows.items()),
            ["difference (* if sure)", with_interval(shares.gain, "share", signed=True), ""],
        ]
    )
    if (shares.gain.high or 0) < 0:
        say(f"The scenario's own {side} takes more, so its share is the better bound.")
    if has_one_limit(found.final.cells[0].cell.scenario, against):
        say(f"The {against}'s limit is the same in every run, so the exploiter knows it.")
        say(f"To keep it private, draw it: --set '{_DRAWN[against]}'")


def _say_failures(failures: Failures, out: Path | None) -> None:
    who = f"{failures.negotiator}, as {failures.seat},"
    if failures.cell is None:
        say(f"{who} was left out, since it finished no game of a trial.")
    else:
        games = "1 game" if failures.games == 1 else f"{failures.games:,} games"
        say(f"{who} failed in {games}. It takes nothing there, and no opponent is marked down.")
    say(f"  The first, {failures.cause}: {failures.detail}")
    if out and failures.cell is not None:
        say(f"  higgle replay {shlex.quote(str(out))} --cell {failures.cell} --run {failures.run}")


def _placing(one: Ranking) -> list[str]:
    return [str(one.rank or "-"), one.negotiator, with_interval(one.share, "share")]


def _worst(one: Ranking) -> str:
    shares = {name: share for name, share in one.against.items() if share is not None}
    if not shares:
        return "-"
    opponent = min(shares, key=shares.__getitem__)
    return f"{shares[opponent]:z.2f} {opponent}"


def _briefly(share: Estimate) -> str:
    if share.value is None or share.high is None:
        return "-" if share.value is None else f"{share.value:.2f}"
    return f"{share.value:.2f} ±{share.high - share.value:.2f}"
