"""The tables of docs/adaptive.md: the default negotiators against strangers, on paired draws.

    python benchmarks/adaptive_results.py [buyer] [conditions] [supplier] [must_buy]

A lead is over whichever simple negotiator did best in that row, so it errs against the default.
"""

import sys
from pathlib import Path

import numpy as np
from markets_to_play import Market, first_suppliers_share, play, strangers
from msgspec.structs import replace

from higgle.research.statistics.figures import FIGURES
from higgle.research.statistics.intervals import Difference, Ratio, mean
from negotiation.strategies.strangers.stranger import FITTED, HELD_OUT

SEED = 1
FAMILIES = [*HELD_OUT, *FITTED]
LIMITS = (88, 94)
SIMPLE_SUPPLIERS = ("boulware", "linear", "tit-for-tat", "micro", "holder")
CONDITIONS = {
    "`mixed`": Market("mixed"),
    "`generated`": Market("generated"),
    "`adaptive`": Market("adaptive"),
    "Stonewallers": Market({"kind": "blend", "clock": 0, "bluff": 1}),
    "`mixed`, costs from 45": Market("mixed", costs=(45, 92)),
    "Held out, all mixed": Market(strangers("held-out")),
    "Held out, one supplier": Market(strangers("held-out"), count=1),
    "Held out, 5 rounds": Market(strangers("held-out"), rounds=5),
}
buyers_share = FIGURES["surplus_share"].measure


def simple(*names):
    return {
        name.lower(): f"{Path(__file__).resolve().parent}/simple_buyers.py:{name}" for name in names
    }


SIMPLE_BUYERS = simple("Boulware", "Linear", "Still", "Creep")


def shown(estimate, sign=""):
    return f"{estimate.value:{sign}.3f} ±{estimate.high - estimate.value:.3f}"


def judged(own, rivals):
    """Two cells of a row: the default's share, and its lead."""
    best = max(rivals, key=lambda name: rivals[name][0].sum())
    lead = Difference()
    lead.add(own, rivals[best])
    return [shown(Ratio().add(own).estimate()), f"{shown(lead.estimate(), '+')} {best}"]


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def buyers_row(label, market, runs):
    """Returns the default's surplus, and what was possible, at each limit."""
    cells, measures = [], []
    for limit in LIMITS:
        buyers = ["adaptive", *SIMPLE_BUYERS.values()]
        markets = [replace(market, buyer=buyer, limits=(limit, limit)) for buyer in buyers]
        own, *rivals = map(buyers_share, play(markets, runs, SEED))
        cells += judged(own, dict(zip(SIMPLE_BUYERS, rivals, strict=True)))
        measures.append(own)
    row(label, *cells)
    return measures


def buyer():
    row("Suppliers", *(f"{what} at {limit}" for limit in LIMITS for what in ("Share", "Lead")))
    found = {name: buyers_row(name, Market(strangers(name)), 400) for name in FAMILIES}
    for label, group in (("Mean, held out", HELD_OUT), ("Mean, fitted", FITTED)):
        # The families share their draws, so a run counts once.
        sums = np.sum([found[name] for name in group], axis=0)
        row(label, *(shown(Ratio().add(tuple(one)).estimate()) for one in sums))


def conditions():
    for label, market in CONDITIONS.items():
        buyers_row(label, market, 300)


def supplier():
    row("Buyers", "Share alone", "Lead", "Share with two rivals", "Lead")
    for family in (*HELD_OUT, "fitted"):
        cells = []
        for count in (1, 3):
            market = Market(strangers("fitted"), strangers(family), limits=(86, 100), count=count)
            markets = [replace(market, first=kind) for kind in ("adaptive", *SIMPLE_SUPPLIERS)]
            own, *rivals = map(first_suppliers_share, play(markets, 400, SEED))
            cells += judged(own, dict(zip(SIMPLE_SUPPLIERS, rivals, strict=True)))
        row(family, *cells)


def must_buy():
    """A deal is *within reach* if any of eight buyers makes it, and *covered* if some cost is."""
    others = [*SIMPLE_BUYERS.values(), *simple("Eager", "AtLimit").values()]
    row("Suppliers", "Closed of covered", "Closed of within reach", "Price rise")
    kinds = {name: strangers(name) for name in (*FAMILIES, "any")}
    for label, kind in (kinds | {"mixed": "mixed", "adaptive": "adaptive"}).items():
        market = Market(kind, limits=(88, 88))
        markets = [market, replace(market, must_buy=True)]
        samples = play([*markets, *(replace(market, buyer=one) for one in others)], 300, SEED)
        usual, must = samples[:2]
        pools = (must.lowest_cost <= must.value, np.any([one.deal for one in samples], axis=0))
        closed = [f"{usual.deal[of].mean():.1%} to {must.deal[of].mean():.1%}" for of in pools]
        rise = (must.total - usual.total)[must.deal & usual.deal] / 100
        row(label, *closed, shown(mean(rise), "+"))


if __name__ == "__main__":
    tables = {one.__name__: one for one in (buyer, conditions, supplier, must_buy)}
    for name in sys.argv[1:] or tables:
        print(f"\n{name}\n")
        tables[name]()
