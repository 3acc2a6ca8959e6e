"""A league: every negotiator against every other and itself, with a table for each seat.

It is a tournament in which the suppliers are ranked too. A game in which a negotiator fails is
worth nothing to it. Its opponent is not to blame, so in the other seat's table nobody's game
against it counts in that run, and all there are still judged on the same games.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from higgle.research.cell import Cell
from higgle.research.inputs.fingerprint import references
from higgle.research.runner.process import EXITED, TIMED_OUT
from higgle.research.studies.seats import OTHER, require_haggling
from higgle.research.studies.tournament import Ranking, rank, seated, tournament_cells
from higgle.research.sweeps.results import Results
from negotiation.people.seats import PERSON
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.schema import NegotiatorSpec

TRIAL_RUNS = 2

_SPARRING = NegotiatorSpec(kind="linear")
_FORFEITS = (TIMED_OUT, EXITED)


class Failures(Struct):
    """How many games a negotiator lost by its own fault in one seat, and the first of them.

    One that did not get through its trial has no games, and no `cell` or `run`.
    """

    seat: Side
    negotiator: str
    games: int
    cause: str
    detail: str
    cell: int | None = None
    run: int | None = None


class League(Struct, frozen=True):
    tables: dict[Side, list[Ranking]]
    failures: list[Failures]


def league_cells(
    source: str | Path, entrants: Mapping[Side, Sequence[str]], settings: Mapping[str, object]
) -> list[Cell]:
    for path in settings:
        if "negotiator" in path.split("."):
            raise InputError(f"--set {path}: a league fills both seats. Enter it with --with.")
    suppliers = {name: [name] for name in entrants[SUPPLIER]}
    options = ("A league's buyer", "A league's supplier")
    cells = tournament_cells(source, entrants[BUYER], suppliers, settings, options)
    require_haggling(cells[0].scenario, "rank")
    if any(spec.kind == PERSON for cell in cells for spec, _ in cell.seats()):
        raise InputError("A league cannot wait for a person. Enter code or a model.")
    return cells


def after_trial(
    cells: Sequence[Cell], play: Callable[[Sequence[Cell]], Results]
) -> tuple[list[Cell], list[Failures]]:
    """The cells without the plugins that hang or end their process in every run of a trial.

    Each such game costs a whole timeout or a new worker, and a league has thousands.
    """
    alone = {(side, seated(cell, side)): _alone(cell, side) for cell in cells for side in Side}
    tried = {entry: one for entry, one in alone.items() if not (one.is_coded or one.uses_models)}
    if not tried:
        return list(cells), []
    results, barred = play(list(tried.values())), []
    for index, (side, name) in enumerate(tried):
        forfeits = [row for row in results.rows("runs", index) if row["cause"] in _FORFEITS]
        if len(forfeits) == TRIAL_RUNS:
            barred.append(Failures(side, name, 0, forfeits[0]["cause"], forfeits[0]["detail"]))
    kept = [one for one in cells if all(seated(one, n.seat) != n.negotiator for n in barred)]
    if not kept:
        raise InputError(f"Nobody is left to play. {barred[0].negotiator}: {barred[0].detail}")
    return kept, barred


def standings(results: Results, barred: Sequence[Failures] = ()) -> League:
    failures: dict[tuple[Side, str], Failures] = {}
    failed_runs = {side: defaultdict[str, set[int]](set) for side in Side}
    for side, index, run in _failed_games(results):
        name = seated(results.manifest.cells[index], side)
        first = Failures(side, name, 0, run["cause"], run["detail"], index, run["run"])
        failures.setdefault((side, name), first).games += 1
        failed_runs[side][name].add(run["run"])
    tables = {side: rank(results, side, failed_runs[OTHER[side]]) for side in Side}
    for one in barred:
        tables[one.seat].append(Ranking(None, one.negotiator))
    return League(tables, [*barred, *failures.values()])


def _failed_games(results: Results) -> Iterator[tuple[Side, int, dict[str, Any]]]:
    """The seat at fault in each, its cell, and its row of `runs`."""
    for index, block in results.written():
        runs = results.read("runs", index, block).to_pylist()
        if not (failed := [run for run in runs if run["outcome"] == "failed"]):
            continue
        cell = results.manifest.cells[index]
        sources = {side: [one.source for one in references(_alone(cell, side))] for side in Side}
        negotiations = results.read("negotiations", index, block).to_pylist()
        ended = {(one["run"], one["cause"]): one["supplier"] for one in negotiations}
        offers = results.read("offers", index, block).select(["run", "supplier", "sender"])
        last_to_offer = {(one["run"], one["supplier"]): one["sender"] for one in offers.to_pylist()}
        for run in failed:
            if run["cause"] in _FORFEITS:
                # Its moves went down with its worker. The detail names the plugin, or all of them.
                named = [side for side in Side if any(n in run["detail"] for n in sources[side])]
                yield from ((side, index, run) for side in named or Side)
            else:
                # The fault lies with whoever was to move in the negotiation that failed.
                supplier = ended.get((run["run"], run["cause"]))
                is_unanswered = last_to_offer.get((run["run"], supplier)) == BUYER
                yield SUPPLIER if is_unanswered else BUYER, index, run


def _alone(cell: Cell, side: Side) -> Cell:
    """The cell with that seat's negotiator, and a built-in that cannot fail in the other."""
    sparring = cell.with_negotiators(lambda _: _SPARRING).scenario
    kept = "buyer" if side is BUYER else "suppliers"
    return Cell(scenario=sparring.model_copy(update={kept: getattr(cell.scenario, kept)}))
