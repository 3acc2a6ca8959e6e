"""Every buyer against every mix of suppliers, on the same draws, and the ranking that results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from msgspec import Struct

from higgle.research.cell import Cell, Param
from higgle.research.statistics.figures import FIGURES
from higgle.research.statistics.intervals import Column, Difference, Estimate, Measure, Ratio
from higgle.research.statistics.sample import Mask
from higgle.research.sweeps.grid import MAX_CELLS, build_cell
from higgle.research.sweeps.results import Results
from higgle.research.sweeps.values import split
from protocol.errors import InputError
from scenarios.schema import SupplierSpec

BUYER_PATH = "buyer.negotiator"
SUPPLIERS_PATH = "suppliers.*.negotiator"
MAX_BUYERS = 100


class Ranking(Struct, frozen=True):
    """`rank` is one more than the number of buyers that are surely better, so ties share it.

    `lead` is the paired difference from the next buyer in the list. A buyer with no run that
    finished against every mix has no rank.
    """

    rank: int | None
    buyer: str
    surplus_share: Estimate
    lead: Estimate


def tournament_cells(
    source: str | Path, buyers: Sequence[str], mixes: Sequence[str], settings: Mapping[str, object]
) -> list[Cell]:
    """A mix is a negotiator for every supplier, or several joined by `+`, dealt out in turn."""
    if len(buyers) > MAX_BUYERS or len(buyers) * len(mixes) > MAX_CELLS:
        raise InputError(f"A tournament has at most {MAX_BUYERS} buyers and {MAX_CELLS:,} cells.")
    fields = {mix: _field(source, mix, settings) for mix in mixes}
    cells = []
    for buyer in buyers:
        scenario = build_cell(source, settings, {BUYER_PATH: buyer}, "--buyers").scenario
        for mix, suppliers in fields.items():
            params: dict[str, Param] = {BUYER_PATH: buyer, SUPPLIERS_PATH: mix}
            cells.append(
                Cell(params=params, scenario=scenario.model_copy(update={"suppliers": suppliers}))
            )
    return cells


def rank(results: Results) -> list[Ranking]:
    """By `surplus_share` over all mixes. A run's mixes share their draws, so they count once.

    A run that a buyer lost against one mix is left out against all, or the mixes would weigh
    differently for that buyer.
    """
    names = [str(cell.params[BUYER_PATH]) for cell in results.manifest.cells]
    scores, mixes, counted = {name: Ratio() for name in names}, Counter(names), set()
    gaps = {pair: Difference() for pair in combinations(scores, 2)}
    for block in results.manifest.blocks():
        # For each run: above the line, below it, and the mixes against which it finished.
        sums = {name: np.zeros((3, len(block))) for name in scores}
        for index, sample in results.samples(block):
            measure = (*FIGURES["surplus_share"].measure(sample), np.ones(sample.size))
            sums[names[index]][:, sample.run - block.start] += measure
        whole = {name: own[2] == mixes[name] for name, own in sums.items()}
        counted |= {name for name, runs in whole.items() if runs.any()}
        for name, score in scores.items():
            score.add(_among(sums[name], whole[name]))
        for (one, other), gap in gaps.items():
            both = whole[one] & whole[other]
            gap.add(_among(sums[one], both), _among(sums[other], both))
    leads = {pair: gap.estimate() for pair, gap in gaps.items()}
    leads |= {(other, one): _negated(lead) for (one, other), lead in leads.items()}
    shares = {name: score.estimate() for name, score in scores.items()}
    order = sorted(shares, key=lambda name: (name not in counted, -(shares[name].value or 0.0)))
    standings = []
    for place, name in enumerate(order):
        better = sum((leads[other, name].low or 0.0) > 0 for other in order if other != name)
        lead = leads[name, order[place + 1]] if place + 1 < len(order) else Estimate()
        standings.append(Ranking(better + 1 if name in counted else None, name, shares[name], lead))
    return standings


def _among(sums: Column, runs: Mask) -> Measure:
    return sums[0, runs], sums[1, runs]


def _field(
    source: str | Path, mix: str, settings: Mapping[str, object]
) -> tuple[SupplierSpec, ...]:
    versions = [
        build_cell(source, settings, {SUPPLIERS_PATH: kind}, "--suppliers").scenario.suppliers
        for kind in split(mix, "+")
    ]
    if len(versions) > (count := len(versions[0])):
        raise InputError(
            f"--suppliers: a mix of {len(versions)} is too many for {count} suppliers."
        )
    return tuple(versions[place % len(versions)][place] for place in range(count))


def _negated(estimate: Estimate) -> Estimate:
    return Estimate(estimate.value, estimate.high, estimate.low).map(lambda end: -end)
