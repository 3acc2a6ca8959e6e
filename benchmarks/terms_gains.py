"""Negotiating every term against price alone, on generated scenarios with opposed priorities.

Each has four terms of five options. On every term the two sides pull opposite ways; two terms
matter 1.5 to 4 times more to the buyer, and two to the supplier. Values are curved at random, and
the listed option is a random one. Price alone is the same scenario, with the listed options fixed.
No deal counts as no surplus. Usage: terms_gains.py [SCENARIOS [FIRST_SEED]]
"""

import asyncio
import json
import random
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from higgle import load_scenario
from higgle.research.frontier import Pair, basket_for
from higgle.research.statistics import intervals
from higgle.store.log import PurchaseLog
from higgle.world import parties
from higgle.world.simulation import Simulation

QUANTITY, LIST_PRICE, TERMS, OPTIONS = 100, 100, 4, 5
PAIRS = [
    ("linear", "linear"),
    ("adaptive", "linear"),
    ("boulware", "boulware"),
    ("adaptive", "mixed"),
    ("linear", "conceder"),
]


def curve(draws, span, listed):
    """Each option's value, from the supplier's end to the buyer's, with the listed one at zero."""
    power = 2 ** draws.uniform(-1, 1)
    values = [span * (place / (OPTIONS - 1)) ** power for place in range(OPTIONS)]
    return [round(value - values[listed]) for value in values]


def generate(seed):
    """The two sides' terms, the listed options, the cost, the reservation price and the best."""
    draws, worths, costs, fixed = random.Random(seed), {}, {}, {}
    cost, reservation = draws.randint(72, 82), draws.randint(86, 94)
    best = (reservation - cost) * QUANTITY
    for number in range(TERMS):
        lesser = draws.uniform(0.01, 0.025) * LIST_PRICE * QUANTITY
        spans = [lesser, lesser * draws.uniform(1.5, 4)][:: 1 if number % 2 else -1]
        listed, name = draws.randrange(OPTIONS), f"term_{number}"
        worth, outlay = (curve(draws, span, listed) for span in spans)
        order = [listed, *(place for place in range(OPTIONS) if place != listed)]
        worths[name] = {str(place): worth[place] for place in order}
        costs[name] = {str(place): outlay[place] for place in order}
        fixed[name] = str(listed)
        best += max(w - c for w, c in zip(worth, outlay, strict=True))
    return worths, costs, fixed, cost, reservation, best * 100


def scenario_file(folder, seed, pair, all_terms):
    worths, costs, fixed, cost, reservation, best = generate(seed)
    buyer = {"quantity": QUANTITY, "target_price": 65, "reservation_price": reservation}
    buyer |= {"hard_cap": 200, "approval_threshold": 10**6, "negotiator": pair[0]}
    supplier = {"name": "Mill", "list_price": LIST_PRICE, "cost": cost, "negotiator": pair[1]}
    scenario = {
        "item": "Cloth",
        "buyer": buyer | {"terms": worths if all_terms else fixed},
        "suppliers": [supplier | {"terms": costs if all_terms else fixed}],
    }
    path = Path(folder, "generated.yaml")
    path.write_text(json.dumps(scenario))
    return path, best


async def play(folder, seed, pair, all_terms):
    """Each side's surplus as a share of the best joint one, or None with no deal."""
    path, best = scenario_file(folder, seed, pair, all_terms)
    scenario = load_scenario(path)
    run = await Simulation(scenario).run(seed)
    log = PurchaseLog(run.events)
    if log.winner is None:
        return None
    opening, terms = log.openings[log.winner], log.asks[log.winner]
    reservation = scenario.buyer.reservation_price_minor
    basket = basket_for(run.suppliers[0], terms.lines)
    sides = Pair(parties.brief_of(scenario), basket, opening.list_terms, opening.negotiable)
    surplus = sides.surplus(reservation, terms)
    if all_terms and surplus.best_minor != best:
        raise RuntimeError(f"Seed {seed}: the frontier is not where the generator put it.")
    return surplus.buyer_minor / best, surplus.supplier_minor / best


async def compare(folder, pair, seeds):
    both = [[await play(folder, seed, pair, way) for seed in seeds] for way in (False, True)]
    alone, full = ([one or (0, 0) for one in runs] for runs in both)
    gains = [
        intervals.mean([new[side] - old[side] for old, new in zip(alone, full, strict=True)])
        for side in (0, 1)
    ]
    cells = [f"{mean(map(sum, runs)):.1%}" for runs in (alone, full)]
    cells += [f"{gain.value:+.1%} ({gain.low:+.1%} to {gain.high:+.1%})" for gain in gains]
    cells += [" and ".join(f"{mean(one is not None for one in runs):.0%}" for runs in both)]
    print(f"| {' against '.join(pair)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    count, first = [*map(int, sys.argv[1:]), *(200, 1000)[len(sys.argv) - 1 :]]
    print("| Pair | Joint, price alone | Joint, all terms | Buyer gains | Supplier gains | Deals |")
    with TemporaryDirectory() as scratch:
        for each in PAIRS:
            asyncio.run(compare(scratch, each, range(first, first + count)))
