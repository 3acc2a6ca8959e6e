"""The markets in which the default negotiators are fitted and judged, and a way to play them.

Every list price is 104, since the negotiators' moves scale with it.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import Struct

from higgle.research.runner.batch import Execution, run_job
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.grid import build_cell
from higgle.research.sweeps.job import SweepJob

LIST_PRICE = 104
FIRST = "Mill 1"


class Market(Struct, frozen=True):
    """Costs and the buyer's limit are drawn evenly between their two ends.

    With `first`, the supplier named `FIRST` plays that, and the rest are its rivals.
    """

    suppliers: object = "adaptive"
    buyer: object = "adaptive"
    first: object = None
    costs: tuple[int, int] = (76, 92)
    limits: tuple[int, int] = (86, 95)
    count: int = 3
    rounds: int = 20
    must_buy: bool = False

    def scenario(self):
        mill = {"list_price": LIST_PRICE, "cost": {"uniform": self.costs}}
        kinds = [self.first or self.suppliers, *[self.suppliers] * (self.count - 1)]
        return {
            "item": "Jeans",
            "rounds": self.rounds,
            "buyer": {
                "quantity": 1,
                "reservation_price": {"uniform": self.limits},
                "hard_cap": LIST_PRICE,
                "approval_threshold": 2 * LIST_PRICE,
                "shortlist": self.count,
                "must_buy": self.must_buy,
                "negotiator": self.buyer,
            },
            "suppliers": [
                {"name": f"Mill {n}", "negotiator": kind, **mill} for n, kind in enumerate(kinds, 1)
            ],
        }


def strangers(family):
    return {"kind": "stranger", "family": family}


def play(markets, runs, seed):
    """A sample for each market, all on the same draws."""
    with TemporaryDirectory() as folder:
        cells = []
        for place, market in enumerate(markets):
            (file := Path(folder, f"{place}.yaml")).write_text(json.dumps(market.scenario()))
            cells.append(build_cell(file, {}, {}))
        results = run_job(SweepJob, cells, runs, seed, None, Execution(timeout_seconds=180))
        samples = [
            Sample(cell.scenario, results.table("runs", at), results.table("negotiations", at))
            for at, cell in enumerate(cells)
        ]
    for market, sample in zip(markets, samples, strict=True):
        if "failed" in sample.outcome:
            raise SystemExit(f"A run failed in {market}.")
    return samples


def first_suppliers_share(sample):
    """Its profit in each run, and the most that it could have made."""
    profit = (sample.total - sample.winner_cost) * (sample.words("supplier") == FIRST)
    is_first = sample.of_negotiations("supplier") == FIRST
    cost = sample.by_run(sample.of_negotiations("cost_minor") * is_first)
    return profit, np.maximum(sample.value - cost, 0)
