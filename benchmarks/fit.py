"""Fits the default negotiators' constants, and writes negotiation/strategies/fitted.json.

    make fit

CMA-ES searches each constant's range from its middle, so the result does not depend on the file
that it replaces. A generation's candidates share their draws, and each generation has new ones.
The buyer is fitted first, and is then one of the buyers that the supplier meets. Neither ever
meets a held-out family or an agent of NegMAS.
"""

import argparse
import json
import sys
from pathlib import Path

import cma
import numpy as np
from markets_to_play import Market, first_suppliers_share, play, strangers
from msgspec.inspect import type_info
from msgspec.structs import replace

from higgle.research.statistics.figures import FIGURES
from negotiation.strategies.constants import FILE, Buying, Selling
from negotiation.strategies.strangers.stranger import FITTED
from protocol.seeds import derive_seed

ANY = strangers("fitted")
# So that no constant is right for one spread of costs alone.
SPREADS = (
    {"costs": (45, 92), "limits": (80, 95)},
    {"costs": (56, 76), "limits": (68, 85)},
    {"costs": (86, 100), "limits": (95, 104)},
)
# Against these a simple buyer does best, so the mean alone would give them up.
WEIGHTS = {"stubborn": 2, "impatient": 2}
# The result is the mean of the last third of the generations, which evens out their noise.
SETTLED = 1 / 3


def buyers_markets():
    return [
        *((WEIGHTS.get(family, 1), Market(strangers(family))) for family in FITTED),
        *((1, Market(panel)) for panel in ("mixed", "generated")),
        *((1, Market(ANY, **spread)) for spread in SPREADS),
        (1, Market("mixed", **SPREADS[0])),
        (1, Market(ANY, count=1, limits=(86, 100))),
        (1, Market(ANY, rounds=8)),
    ]


def suppliers_markets(default_buyer):
    return [
        (weight, Market(ANY, buyer, count=count, **spread))
        for weight, buyer in ((2, ANY), (1, default_buyer))
        for count in (1, 3)
        for spread in ({"limits": (86, 100)}, *SPREADS)
    ]


def fit(constants, seat, markets, measure, generations, runs, seed):
    """`seat` puts a candidate's constants into a market."""
    fields = type_info(constants).fields

    def scaled(point):
        return {
            field.name: round(field.type.ge + float(at) * (field.type.le - field.type.ge), 3)
            for field, at in zip(fields, point, strict=True)
        }

    options = {"bounds": [0, 1], "popsize": 12, "seed": seed % 2**31 + 1, "verbose": -9}
    search, centres = cma.CMAEvolutionStrategy([0.5] * len(fields), 0.25, options), []
    for generation in range(1, generations + 1):
        points = search.ask()
        seated = [seat(market, scaled(point)) for point in points for _, market in markets]
        samples = play(seated, runs, derive_seed(seed, str(generation)))
        shares = [above.sum() / below.sum() for above, below in map(measure, samples)]
        weights = [weight for weight, _ in markets]
        scores = np.average(np.reshape(shares, (len(points), -1)), axis=1, weights=weights)
        search.tell(points, list(-scores))
        centres.append(search.result.xfavorite)
        progress = f"{constants.__name__} {generation} of {generations}: {scores.mean():.3f}"
        print(progress, scaled(centres[-1]), file=sys.stderr)
    return scaled(np.mean(centres[int(generations * (1 - SETTLED)) :], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--generations", type=int, default=21, help="the supplier has a third")
    parser.add_argument("--runs", type=int, default=40, help="for each candidate in each market")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=FILE)
    how = parser.parse_args()
    buying = fit(
        Buying,
        lambda market, own: replace(market, buyer={"kind": "adaptive", "buying": own}),
        buyers_markets(),
        FIGURES["surplus_share"].measure,
        *(how.generations, how.runs, derive_seed(how.seed, "buying")),
    )
    selling = fit(
        Selling,
        lambda market, own: replace(market, first={"kind": "adaptive", "selling": own}),
        suppliers_markets({"kind": "adaptive", "buying": buying}),
        first_suppliers_share,
        *(max(how.generations // 3, 1), how.runs, derive_seed(how.seed, "selling")),
    )
    how.out.write_text(json.dumps({"buying": buying, "selling": selling}, indent=2) + "\n")


if __name__ == "__main__":
    main()
