"""Every buyer against every mix of suppliers on the same draws, and either seat's ranking."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from msgspec import Struct

from higgle.research.cell import Cell, Param
from higgle.research.statistics.intervals import Column, Difference, Estimate, Measure, Ratio
from higgle.research.statistics.sample import Mask
from higgle.research.studies.seats import OTHER, PATHS, SHARES
from higgle.research.sweeps.grid import MAX_CELLS, build_cell
from higgle.research.sweeps.results import Results
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.schema import SupplierSpec

MAX_BUYERS = 100

# What is added up for each run, over a negotiator's opponents.
_TAKEN, _POSSIBLE, _DEALS, _GAMES, _FINISHED = range(5)


class Ranking(Struct, frozen=True):
    """`rank` is one more than the number of negotiators that are surely better, so ties share it.

    `lead` is the paired difference from the next in the list, and `against` has its share against
    each opponent. One with no run that finished against every opponent has no rank.
    """

    rank: int | None
    negotiator: str
    share: Estimate = Estimate()
    lead: Estimate = Estimate()
    deal_rate: Estimate = Estimate()
    against: dict[str, float | None] = {}


def tournament_cells(
    source: str | Path,
    buyers: Sequence[str],
    mixes: Mapping[str, Sequence[str]],
    settings: Mapping[str, object],
    options: tuple[str, str] = ("--buyers", "--suppliers"),
) -> list[Cell]:
    """A mix's negotiators are dealt out to the suppliers in turn. An error names its option."""
    if len(buyers) > MAX_BUYERS or len(buyers) * len(mixes) > MAX_CELLS:
        raise InputError(f"A tournament has at most {MAX_BUYERS} buyers and {MAX_CELLS:,} cells.")
    fields = {mix: _field(source, kinds, settings, options[1]) for mix, kinds in mixes.items()}
    cells = []
    for buyer in buyers:
        scenario = build_cell(source, settings, {PATHS[BUYER]: buyer}, options[0]).scenario
        for mix, suppliers in fields.items():
            params: dict[str, Param] = {PATHS[BUYER]: buyer, PATHS[SUPPLIER]: mix}
            cells.append(
                Cell(params=params, scenario=scenario.model_copy(update={"suppliers": suppliers}))
            )
    return cells


def seated(cell: Cell, side: Side) -> str:
    """The name under which that seat's negotiator was entered."""
    return str(cell.params[PATHS[side]])


def rank(
    results: Results, side: Side, void: Mapping[str, Collection[int]] | None = None
) -> list[Ranking]:
    """That seat's negotiators, by their share of the surplus over all opponents.

    A run's opponents share their draws, so they count once. A run that was lost against one is
    left out against all, or the opponents would weigh differently for that negotiator. `void` has,
    for an opponent, the runs in which nobody's game against it counts.
    """
    cells = results.manifest.cells
    table = _Table(Counter(seated(cell, side) for cell in cells))
    for block in results.manifest.blocks():
        sums = {name: np.zeros((5, len(block))) for name in table.opponents}
        for index, sample in results.samples(block):
            name, opponent = seated(cells[index], side), seated(cells[index], OTHER[side])
            counts = ~np.isin(sample.run, list((void or {}).get(opponent, ())))
            taken, possible = (column * counts for column in SHARES[side].measure(sample))
            games = (taken, possible, sample.deal * counts, counts, np.ones(sample.size))
            sums[name][:, sample.run - block.start] += games
            table.against[name][opponent].add((taken, possible))
        table.add(sums)
    return table.standings()


class _Table:
    """One seat's sums, gathered a block of runs at a time."""

    def __init__(self, opponents: Mapping[str, int]) -> None:
        self.opponents = opponents
        self.against = {name: defaultdict[str, Ratio](Ratio) for name in opponents}
        self._shares = {name: Ratio() for name in opponents}
        self._deals = {name: Ratio() for name in opponents}
        self._gaps = {pair: Difference() for pair in combinations(opponents, 2)}
        self._counted: set[str] = set()

    def add(self, sums: Mapping[str, Column]) -> None:
        whole = {name: own[_FINISHED] == self.opponents[name] for name, own in sums.items()}
        for name, own in sums.items():
            self._shares[name].add(_share(own, whole[name]))
            self._deals[name].add((own[_DEALS, whole[name]], own[_GAMES, whole[name]]))
            if own[_GAMES, whole[name]].any():
                self._counted.add(name)
        for (one, other), gap in self._gaps.items():
            both = whole[one] & whole[other]
            gap.add(_share(sums[one], both), _share(sums[other], both))

    def standings(self) -> list[Ranking]:
        leads = {pair: gap.estimate() for pair, gap in self._gaps.items()}
        leads |= {(other, one): _negated(lead) for (one, other), lead in leads.items()}
        shares = {name: own.estimate() for name, own in self._shares.items()}
        counted = self._counted
        order = sorted(shares, key=lambda name: (name not in counted, -(shares[name].value or 0.0)))
        standings = []
        for place, name in enumerate(order):
            better = sum((leads[other, name].low or 0.0) > 0 for other in order if other != name)
            lead = leads[name, order[place + 1]] if place + 1 < len(order) else Estimate()
            deal_rate = self._deals[name].estimate().within(0, 1)
            against = {other: own.estimate().value for other, own in self.against[name].items()}
            own_rank = better + 1 if name in counted else None
            standings.append(Ranking(own_rank, name, shares[name], lead, deal_rate, against))
        return standings


def _share(sums: Column, runs: Mask) -> Measure:
    return sums[_TAKEN, runs], sums[_POSSIBLE, runs]


def _field(
    source: str | Path, kinds: Sequence[str], settings: Mapping[str, object], option: str
) -> tuple[SupplierSpec, ...]:
    versions = [
        build_cell(source, settings, {PATHS[SUPPLIER]: kind}, option).scenario.suppliers
        for kind in kinds
    ]
    if len(versions) > (count := len(versions[0])):
        raise InputError(f"{option}: a mix of {len(versions)} is too many for {count} suppliers.")
    return tuple(versions[place % len(versions)][place] for place in range(count))


def _negated(estimate: Estimate) -> Estimate:
    return Estimate(estimate.value, estimate.high, estimate.low).map(lambda end: -end)
