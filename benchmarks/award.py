"""The CPU time of choosing a split award as the order grows: `python benchmarks/award.py`."""

import random
import time
import tracemalloc
from fractions import Fraction

from buyer_agent.allocation.explain import constraint_costs
from buyer_agent.allocation.problem import Lot, Problem, Quote
from buyer_agent.allocation.solver import solve
from protocol.terms import Line

SEEDS = 3
# Lines, suppliers, `max_suppliers` and `max_share` in percent.
SIZES = [
    (100, 20, 5, 100),
    (200, 20, 3, 100),
    (200, 20, 5, 100),
    (200, 20, 8, 100),
    (200, 20, 3, 40),
    (200, 20, 5, 25),
    (200, 20, 8, 20),
    (1000, 20, 5, 100),
    (1000, 50, 8, 100),
]


def market(lines: int, suppliers: int, most: int, share: int = 100, seed: int = 0) -> Problem:
    """Each supplier has a price level of its own, and carries from half to all of the lines."""
    draw = random.Random(seed)
    quantities = [12, 24, 60, 120, 240, 600, 1200]
    demand = [
        Line(f"item {place}", draw.choice(quantities), round(draw.lognormvariate(7, 1)))
        for place in range(lines)
    ]
    quotes = []
    for number in range(suppliers):
        level, carried = draw.uniform(0.82, 0.98), draw.uniform(0.5, 1)
        shipping = draw.choice([0, 2_500, 9_000, 25_000])
        min_order = draw.choice([0, 0, 50_000, 250_000])
        lots = []
        for place, line in enumerate(demand):
            if draw.random() > carried:
                continue
            price = line.unit_price_minor * level * draw.uniform(0.85, 1.15)
            prices = [(draw.choice([5, 10, 50]) if draw.random() < 0.15 else 1, round(price))]
            if draw.random() < 0.3:
                prices += [(100, round(price * 0.95)), (500, round(price * 0.9))]
            stock = round(line.quantity * draw.uniform(0.2, 1.5)) if draw.random() < 0.2 else None
            pack = draw.choice([6, 10, 12]) if draw.random() < 0.15 else 1
            is_late = draw.random() < 0.03
            lots.append(Lot(place, tuple(prices), stock, pack, shipping, min_order, is_late))
        quotes.append(Quote(f"supplier {number}", tuple(lots)))
    weights = tuple(line.unit_price_minor for line in demand)
    whole = sum(line.quantity * line.unit_price_minor for line in demand)
    return Problem(tuple(demand), tuple(quotes), (), most, Fraction(share, 100), weights, whole)


def measure(size: tuple[int, int, int, int]) -> float:
    """Prints the mean times and the worst gap, and returns the time of one award."""
    solving = costing = gap = costed = 0.0
    for seed in range(SEEDS):
        problem, start = market(*size, seed), time.process_time()
        award = solve(problem)
        solved = time.process_time()
        if award:
            costed += len(constraint_costs(problem, best=award)) / SEEDS
            gap = max(gap, award.gap)
        solving += (solved - start) / SEEDS
        costing += (time.process_time() - solved) / SEEDS
    print(
        "{:5,} lines, {} suppliers, at most {} with {:3}% each:".format(*size),
        f"award {solving:.2f} s, gap {gap:.0e}, {costed:.1f} constraints costed in {costing:.2f} s",
    )
    return solving


def peak_bytes(size: tuple[int, int, int, int]) -> int:
    problem = market(*size)
    tracemalloc.start()
    solve(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    solve(market(10, 5, 3))
    seconds = {size: measure(size) for size in SIZES}
    short, long = (100, 20, 5, 100), (1000, 20, 5, 100)
    print(
        f"Ten times the lines: {seconds[long] / seconds[short]:.1f} times the time,",
        f"and {peak_bytes(long) / peak_bytes(short):.1f} times Python's memory",
    )


if __name__ == "__main__":
    main()
