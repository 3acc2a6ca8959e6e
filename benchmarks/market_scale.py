"""The cost of a market of 1,000 buyers and 300 suppliers, against one of 100 and 30.

The two take turns in one process, and each is timed in CPU seconds, set-up included.
"""

import time
from statistics import median

from higgle.research.markets.tally import total
from higgle.research.markets.trading import Market
from scenarios.population import load_population

REPEATS = 3


def cost(scale: int, periods: int, seed: int) -> tuple[float, int]:
    counts = {"buyers.0": 100, "suppliers.0": 20, "suppliers.1": 5, "suppliers.2": 5}
    overrides: dict[str, object] = {f"{path}.count": n * scale for path, n in counts.items()}
    # With no budget and no late entry, a long market has the same work in each period.
    overrides |= {"periods": periods, "buyers.0.budget": None, "suppliers.2.enters": 1}
    population = load_population("denim", overrides)
    began = time.process_time()
    tally = total(Market(population, seed).run())
    return time.process_time() - began, tally.purchases


def main() -> None:
    sizes = {
        "100 x 30, 3 periods": (1, 3),
        "1,000 x 300, 3 periods": (10, 3),
        "100 x 30, 30 periods": (1, 30),
    }
    cost(1, 1, 0)
    runs = [{name: cost(*size, seed) for name, size in sizes.items()} for seed in range(REPEATS)]
    for name in sizes:
        seconds, purchases = median(run[name][0] for run in runs), runs[0][name][1]
        ratios = sorted(run[name][0] / next(iter(run.values()))[0] for run in runs)
        print(
            f"{name}: {purchases:,} purchases, {seconds:.2f} s, "
            f"{median(ratios):.1f} times the first ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        )


if __name__ == "__main__":
    main()
