"""How often a sweep's 95% intervals hold the truth, over many sweeps through the real engine.

In one round a `holder` asks its cost plus 2.00, and the buyer takes the lowest ask within its
limit. Every figure then follows exactly from the distribution of the lowest of three costs.

    python benchmarks/sweep_coverage.py [--sweeps 500] [--runs 50]
"""

import argparse
from collections import Counter

import numpy as np

from higgle.research.runner.job import Chunk
from higgle.research.runner.play import play_chunk
from higgle.research.statistics.cell_summary import Tally
from higgle.research.statistics.figures import FIGURES, estimates
from higgle.research.statistics.intervals import Difference
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob

SETTINGS = {"rounds": 1, "buyer.negotiator": "linear", "suppliers.*.negotiator": "holder"}
RESERVATIONS = (82, 85)
COSTS = np.arange(7600, 9201) / 100
MARGIN, QUANTITY = 2, 100


def truth(reservation):
    none_lower = np.linspace(1, 0, len(COSTS) + 1) ** 3
    lowest, price = -np.diff(none_lower), COSTS + MARGIN
    deal = lowest * (price <= reservation + 1e-9)
    possible = lowest @ np.maximum(reservation - COSTS, 0)
    return {
        "deal_rate": deal.sum(),
        "mean_unit_price": deal @ price / deal.sum(),
        "median_unit_price": price[np.searchsorted(deal.cumsum(), deal.sum() / 2)].round(2),
        "buyer_surplus": deal @ (reservation - price) * QUANTITY,
        "supplier_surplus": deal.sum() * MARGIN * QUANTITY,
        "surplus_share": deal @ (reservation - price) / possible,
        "efficiency": deal @ (reservation - COSTS) / possible,
    }


def sample(cell, seed, runs):
    chunk = Chunk(SweepJob, 0, cell, seed, range(runs))
    tables = play_chunk(chunk).tables
    return Sample(cell.scenario, tables["runs"], tables["negotiations"])


def coverage(sweeps, runs):
    cells = build_cells("panel", {"buyer.reservation_price": RESERVATIONS}, SETTINGS)
    first, second = map(truth, RESERVATIONS)
    covered = Counter()
    for seed in range(sweeps):
        samples = [sample(cell, seed, runs) for cell in cells]
        measures = [{name: f.measure(one) for name, f in FIGURES.items()} for one in samples]
        tally = Tally()
        tally.add(samples[0], measures[0])
        figures = tally.figures("USD")
        for name, value in first.items():
            covered[name] += figures[name].low <= value <= figures[name].high
        for name in (name for name in first if name in FIGURES):
            difference = Difference()
            difference.add(measures[1][name], measures[0][name])
            change = estimates({name: difference}, "USD", ())[name]
            covered[f"change.{name}"] += change.low <= second[name] - first[name] <= change.high
    return {name: count / sweeps for name, count in covered.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sweeps", type=int, default=500)
    parser.add_argument("--runs", type=int, default=50)
    arguments = parser.parse_args()
    for name, share in coverage(arguments.sweeps, arguments.runs).items():
        print(f"{name:<26}{share:.1%}")
