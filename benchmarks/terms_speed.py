"""Choosing among a million combinations of terms against a thousand, in CPU time, taking turns.

It times whole 20-round purchases, so that reading the options in is counted with choosing among
them, and divides by the offers made. Each offer is one choice. Values are random for each option.
"""

import asyncio
import json
import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from higgle import load_scenario
from higgle.world.simulation import Simulation
from negotiation.journal import Moved

TURNS, PURCHASES = 5, 5
# Terms, and the options of each.
THOUSAND, MILLIONS = (3, 10), [(6, 10), (3, 100), (2, 1000), (20, 2)]


def simulation(terms, options):
    draws = random.Random(0)

    def values():
        return {
            f"term_{term}": {str(n): draws.randrange(1200 // terms) for n in range(options)}
            for term in range(terms)
        }

    buyer = {"quantity": 100, "reservation_price": 88, "hard_cap": 200, "negotiator": "linear"}
    buyer |= {"approval_threshold": 10**6, "terms": values()}
    supplier = {"name": "Mill", "list_price": 104, "cost": 76, "negotiator": "linear"}
    supplier["terms"] = values()
    with TemporaryDirectory() as folder:
        path = Path(folder, "generated.yaml")
        path.write_text(json.dumps({"item": "Cloth", "buyer": buyer, "suppliers": [supplier]}))
        return Simulation(load_scenario(path))


async def seconds_a_choice(world):
    start, offers = time.process_time(), 0
    for seed in range(PURCHASES):
        run = await world.run(seed)
        offers += sum(type(one) is Moved and one.act.terms is not None for one in run.events)
    return (time.process_time() - start) / offers


async def main():
    small = simulation(*THOUSAND)
    for shape in MILLIONS:
        large = simulation(*shape)
        turns = [[await seconds_a_choice(one) for one in (small, large)] for _ in range(TURNS)]
        base, cost = (median(times) * 1e6 for times in zip(*turns, strict=True))
        ratio = median(many / few for few, many in turns)
        print(
            f"{shape[0]} terms of {shape[1]}: {cost:,.0f} µs against {base:,.0f}, {ratio:.1f} times"
        )


if __name__ == "__main__":
    asyncio.run(main())
