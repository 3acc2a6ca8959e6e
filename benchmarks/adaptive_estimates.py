"""How often a supplier's true cost is inside the estimated range, and how wide that range is."""

import asyncio
from collections import defaultdict
from statistics import fmean

from adaptive_results import FAMILIES

from higgle import load_scenario
from higgle.research.statistics.intervals import wilson
from higgle.world.simulation import Simulation
from negotiation.strategies.adaptive import Adaptive
from negotiation.zopa import estimate

RUNS, ROUNDS = 200, (5, 10, 20)
estimates = {}


class Noting(Adaptive):
    def decide(self, view):
        if view.round in ROUNDS and not view.closing:
            estimates[view.round, view.counterparty] = estimate(view)
        return super().decide(view)


for family, supplier in FAMILIES.items():
    simulation = Simulation(load_scenario("panel", {"suppliers.*.negotiator": supplier}))
    simulation.buyer_negotiator = Noting
    found = defaultdict(list)
    for seed in range(RUNS):
        estimates.clear()
        sellers = asyncio.run(simulation.run(seed)).suppliers
        costs = {one.party.name: next(iter(one.products.values())).cost_minor for one in sellers}
        for (round, name), them in estimates.items():
            low, high = them.furthest_minor, them.nearest_minor
            found[round].append((low <= costs[name] <= high, (high - low) / 100))
    for round, rows in found.items():
        hits, widths = zip(*rows, strict=True)
        rate = wilson(sum(hits), len(hits))
        interval = f"{rate.value:.0%} [{rate.low:.0%}, {rate.high:.0%}]"
        print(f"{family}, round {round}: inside {interval}, {fmean(widths):.2f} wide")
