"""How much a buyer's bids give away about its reservation price.

An observer is fitted on half of the runs and guesses in the other half, and then the halves swap.
It sees the bids to every supplier, which is more than any one supplier does. A cleverer observer
might do better, so the figure is a floor under the leak.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.cell import Cell
from higgle.research.statistics.figures import in_units, money_places
from higgle.research.statistics.intervals import Column, Estimate, Ratio
from higgle.research.sweeps.results import Results
from protocol.rulebook import ACCEPT, BUYER
from scenarios.schema import substance

LEAST_RUNS = 20
# More would narrow the intervals little, and the observer keeps its runs in memory.
MOST_PURCHASES = 20_000

# The shares of the rounds at which the observer notes the highest bid so far.
_CHECKPOINTS = np.array([0, 0.25, 0.5, 0.75, 0.9, 1])
_NEIGHBOURS = 15
_RESERVATION = ("reservation_price_minor", "lowest_reservation_minor")


class Leak(Struct, frozen=True):
    """The errors are the mean distances of a guess from the reservation price, per unit."""

    cells: tuple[int, ...]
    error_without_bids: Estimate
    error_with_bids: Estimate
    leak: Estimate
    """The share of the squared error that the bids remove: 0 is none of it, and 1 is all."""

    @property
    def sentence(self) -> str:
        """The finding, for a terminal or a report."""
        leak, with_bids, without = self.leak, self.error_with_bids, self.error_without_bids
        form = f",.{money_places(without)}f"
        return (
            f"The bids give away {leak.value:.0%} [{leak.low:.0%}, {leak.high:.0%}] of the "
            f"reservation price. An observer's guess of it is out by {with_bids.value:{form}} "
            f"with them, and by {without.value:{form}} without."
        )


def audit(results: Results) -> list[Leak]:
    """One for each set of cells that differ only in their reservation prices, or that draw them."""
    found = (_audit(results, cells) for cells in _groups(results.manifest.cells))
    return [leak for leak in found if leak is not None]


def _groups(cells: Sequence[Cell]) -> list[tuple[int, ...]]:
    groups: dict[str, list[int]] = {}
    for index, cell in enumerate(cells):
        rest = substance(cell.scenario)
        rest["buyer"] |= dict.fromkeys(_RESERVATION)
        groups.setdefault(repr(rest), []).append(index)
    return [
        tuple(group)
        for group in groups.values()
        if len(group) > 1 or cells[group[0]].scenario.buyer.lowest_reservation_minor is not None
    ]


def _audit(results: Results, cells: tuple[int, ...]) -> Leak | None:
    most = max(MOST_PURCHASES // len(cells), LEAST_RUNS)
    pieces = [piece for cell in cells for piece in _observe(results, cell, most)]
    if not pieces:
        return None
    run, truth, bids = (np.concatenate(column) for column in zip(*pieces, strict=True))
    # One run has the same draws in every cell, so its purchases stay in one half and count as one.
    numbers, run = np.unique(run, return_inverse=True)
    if len(numbers) < LEAST_RUNS or np.ptp(truth) == 0 or not bids.any():
        return None
    guesses = np.empty((3, len(truth)))
    for unseen in (run % 2 == 0, run % 2 == 1):
        guesses[:, unseen] = _guess(bids[~unseen], truth[~unseen], bids[unseen])
    blind, *informed = np.abs(guesses - truth)
    best = min(informed, key=lambda errors: float(errors @ errors))

    def ratio(above: Column, below: Column) -> Estimate:
        by_run = [np.bincount(run, amounts).astype(np.float64) for amounts in (above, below)]
        return Ratio().add((by_run[0], by_run[1])).estimate()

    each = np.ones(len(truth))
    currency, prices = results.manifest.cells[cells[0]].scenario.currency, np.unique(bids)
    without, with_bids = (
        in_units(ratio(one, each).within(0.0, np.inf), currency, prices) for one in (blind, best)
    )
    return Leak(cells, without, with_bids, ratio(blind**2 - best**2, blind**2).within(0.0, 1.0))


def _observe(
    results: Results, cell: int, most: int
) -> list[tuple[NDArray[np.int64], Column, Column]]:
    """For each chunk: its runs' numbers, their reservation prices, and a row of bids for each."""
    rounds = results.manifest.cells[cell].scenario.rounds
    read = results.counted_chunks
    chunks = zip(read("runs", cell), read("offers", cell), strict=False)
    pieces, seen = [], 0
    for runs, offers in (chunk for chunk in chunks if len(chunk[0])):
        numbers = runs["run"].to_numpy()
        truth = runs["value_minor"].to_numpy() / runs["quantity"].to_numpy()
        bids = _highest_bids(offers, numbers, rounds)
        pieces.append((numbers, truth, bids))
        if (seen := seen + len(numbers)) >= most:
            break
    return pieces


def _highest_bids(offers: pa.Table, runs: NDArray[np.int64], rounds: int) -> Column:
    sender, move = (offers[name].cast(pa.string()).to_numpy() for name in ("sender", "move"))
    # An acceptance repeats the supplier's price, when the bargaining is over.
    is_bid = (sender == BUYER.value) & (move != ACCEPT.value)
    run, round, price = (
        offers[name].to_numpy()[is_bid] for name in ("run", "round", "unit_price_minor")
    )
    last_rounds = 1 + np.floor(_CHECKPOINTS * (rounds - 1))
    checkpoint = np.minimum(np.searchsorted(last_rounds, round), len(last_rounds) - 1)
    highest = np.zeros((len(runs), len(last_rounds)))
    np.maximum.at(highest, (np.searchsorted(runs, run), checkpoint), price)
    return np.maximum.accumulate(highest, axis=1)


def _guess(known: Column, truth: Column, unseen: Column) -> list[Column]:
    """Guesses from the mean alone, from a straight line, and from the most similar runs."""
    from scipy.spatial import KDTree

    mean, centre = truth.mean(), known.mean(axis=0)
    weights = np.linalg.lstsq(known - centre, truth - mean)[0]
    line = np.clip(mean + (unseen - centre) @ weights, truth.min(), truth.max())
    # Runs with the same bids are pooled, or the order of the cells would break their ties.
    rows, row = np.unique(known, axis=0, return_inverse=True)
    counts, sums = np.bincount(row.ravel()), np.bincount(row.ravel(), truth)
    nearest = KDTree(rows).query(unseen, k=[*range(1, min(_NEIGHBOURS, len(rows)) + 1)])[1]
    wanted = counts[nearest].cumsum(axis=1) - counts[nearest] < _NEIGHBOURS
    similar = (sums[nearest] * wanted).sum(axis=1) / (counts[nearest] * wanted).sum(axis=1)
    return [np.full(len(unseen), mean), line, similar]
