"""Auction theory, against sweeps of the engine. Exits with 1 if an interval misses its theory.

A 95% interval misses one time in twenty, so a miss alone is a reason to try more runs.
"""

import sys
from decimal import Decimal

import higgle

RUNS = int(sys.argv[1]) if sys.argv[1:] else 10_000


def suppliers(count: int) -> dict[str, object]:
    mills = [
        {"name": f"Mill {number}", "list_price": 104, "cost": {"uniform": [76, 92]}}
        for number in range(count)
    ]
    return {"suppliers": mills, "buyer.shortlist": count}


def second_lowest(count: int) -> dict[str, float]:
    return {"mean_unit_price": 76 + 16 * 2 / (count + 1)}


# With a reserve of 88, three quarters of the way up the costs, the price is min(second cost, 88).
RESERVED = {"deal_rate": 63 / 64, "mean_unit_price": 76 + 16 * (243 / 512) / (63 / 64)}
# The gains, 9/64 of the range, over the first best, 1/6 of it.
SPLIT = {"deal_rate": 9 / 32, "efficiency": 27 / 32}

CASES = [
    *(
        (f"reverse auction, {n}", "reverse-auction", suppliers(n), second_lowest(n))
        for n in (2, 3, 5)
    ),
    (
        "reverse auction, 3, reserve 88",
        "reverse-auction",
        {"buyer.published_reserve": 88},
        RESERVED,
    ),
    (
        "reverse auction, 3, reserve 94",
        "reverse-auction",
        {"buyer.published_reserve": 94},
        {"deal_rate": 1.0, **second_lowest(3)},
    ),
    ("sealed bids, 3", "reverse-auction", {"mechanism": "sealed-bid"}, second_lowest(3)),
    ("Chatterjee and Samuelson", "double-auction", {}, SPLIT),
]


def main() -> int:
    misses = 0
    for label, name, overrides, theory in CASES:
        (cell,) = higgle.sweep(
            higgle.load_scenario(name, overrides), runs=RUNS, progress=False
        ).cells
        for figure, expected in theory.items():
            low, high = cell[f"{figure}_interval"]
            places = 2 if isinstance(low, Decimal) else 4
            inside = low <= expected <= high
            misses += not inside
            print(
                f"{label}, {figure}: theory {expected:.{places}f}, engine {cell[figure]:.{places}f}"
                f" [{low:.{places}f}, {high:.{places}f}]{'' if inside else '  MISS'}",
                flush=True,
            )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
