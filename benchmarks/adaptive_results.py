"""The tables of docs/adaptive.md: the adaptive buyer against its rivals, in paired sweeps.

python benchmarks/adaptive_results.py [families] [kinds] [conditions] [held_out] [hard] [negmas]
"""

import json
import sys
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from adaptive_held_out import ASKING

from higgle.research.runner.batch import Execution, run_job
from higgle.research.statistics.intervals import Difference, Ratio, mean, wilson
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob

HERE = Path(__file__).resolve().parent
SIMPLE = {
    name.lower(): f"{HERE}/adaptive_rivals.py:{name}"
    for name in ("Boulware", "Linear", "Still", "Creep")
}
NEGMAS = {
    f"negmas {agent}": {"kind": "negmas", "agent": agent}
    for agent in ("boulware", "conceder", "hybrid", "linear", "micro")
}
AWKWARD = f"{HERE}/adaptive_awkward.py:Awkward"
HELD_OUT = f"{HERE}/adaptive_held_out.py:HeldOut"
FAMILIES = {"mixed": "mixed", "generated": "generated", "awkward": AWKWARD, "held-out": HELD_OUT}
KINDS = ("boulware", "linear", "tit-for-tat", "micro", "holder", "walker")
CONDITIONS = {
    "prices x 0.02": {"scale": "0.02"},
    "prices x 5,000": {"scale": "5000"},
    **{f"{rounds} rounds": {"rounds": rounds} for rounds in (5, 10, 50)},
    **{f"{count} supplier{'s' * (count > 1)}": {"count": count} for count in (1, 2, 10)},
}
HEADER = (
    "| Suppliers | Share at 88 | Share at 94 | Best rival | Lead at 88 | Lead at 94 "
    "| Price rise | Closed at 88 | Closed at 94 |\n" + "|---" * 9 + "|"
)


def scenario(supplier, price, rounds=20, count=3, costs=(76, 92)):
    mill = {"list_price": price(104), "cost": {"uniform": [*map(price, costs)]}}
    limits = {"reservation_price": price(88), "hard_cap": price(104)}
    return {
        "item": "Jeans",
        "rounds": rounds,
        "buyer": {"quantity": 1, "approval_threshold": price(200), "shortlist": count, **limits},
        "suppliers": [{"name": f"Mill {n}", "negotiator": supplier, **mill} for n in range(count)],
    }


def play(supplier, buyers, runs, scale="1", **market):
    """For each buyer, at 88 and at 94: each run's deal, price and costs, as if unscaled."""

    def price(amount):
        return f"{amount * Decimal(scale):.2f}"

    def column(table, name):
        return np.nan_to_num(table[name].to_numpy().astype(float)) / 100 / float(scale)

    vary = {"buyer.negotiator": buyers.values(), "buyer.reservation_price": [price(88), price(94)]}
    with TemporaryDirectory() as folder:
        file = Path(folder, "market.yaml")
        file.write_text(json.dumps(scenario(supplier, price, **market)))
        results = run_job(SweepJob, build_cells(file, vary, {}), runs, 1, None, Execution(1))
        tables = [results.table("runs", cell) for cell in range(2 * len(buyers))]
    if any("failed" in table["outcome"].to_pylist() for table in tables):
        raise SystemExit(f"A run failed against {supplier}.")
    cells = [
        {
            "deal": table["deal"].to_numpy(),
            "price": column(table, "total_minor"),
            "value": column(table, "value_minor"),
            "room": column(table, "value_minor") - column(table, "lowest_cost_minor"),
        }
        for table in tables
    ]
    return {name: cells[2 * place : 2 * place + 2] for place, name in enumerate(buyers)}


def surplus(cell):
    return cell["deal"] * cell["value"] - cell["price"], np.maximum(cell["room"], 0)


def share(cell):
    ratio = Ratio()
    ratio.add(surplus(cell))
    return ratio.estimate()


def lead(cell, rival):
    difference = Difference()
    difference.add(surplus(cell), surplus(rival))
    return difference.estimate()


def closed(cell):
    worthwhile = cell["room"] >= 2
    found = wilson(int(cell["deal"][worthwhile].sum()), int(worthwhile.sum()))
    return f"{found.value:.1%} ({found.low:.1%} to {found.high:.1%})".replace("%", "", 2)


def shown(estimate, form=".3f"):
    if estimate.high is None:
        return "-"
    return f"{estimate.value:{form}} ±{estimate.high - estimate.value:{form.lstrip('+')}}"


def row(label, supplier, runs, rivals=SIMPLE, *, with_rivals=False, **market):
    played = play(supplier, {"adaptive": "adaptive", **rivals}, runs, **market)
    low, high = own = played.pop("adaptive")
    best = [max(played, key=lambda name, at=at: share(played[name][at]).value) for at in (0, 1)]
    both = low["deal"] & high["deal"]
    cells = [
        label,
        *(shown(share(cell)) for cell in own),
        ", ".join(dict.fromkeys(best)),
        *(shown(lead(own[at], played[best[at]][at]), "+.3f") for at in (0, 1)),
        shown(mean((high["price"] - low["price"])[both]), ".2f"),
        *map(closed, own),
    ]
    print("|", " | ".join(cells), "|", flush=True)
    for name, pair in played.items() if with_rivals else ():
        print(f"  {name}:", *(shown(share(cell)) for cell in pair), file=sys.stderr)


def families():
    for name, supplier in FAMILIES.items():
        row(name, supplier, 800 if supplier == HELD_OUT else 400, with_rivals=True)


def kinds():
    for kind in KINDS:
        row(kind, kind, 100)


def conditions():
    for name in ("mixed", "held-out"):
        for label, market in CONDITIONS.items():
            row(f"{name}, {label}", FAMILIES[name], 150, {"creep": SIMPLE["creep"]}, **market)


def held_out():
    for asking in ASKING:
        row(asking, {"kind": HELD_OUT, "asking": asking}, 100)


def hard():
    for asking in ("shark", "false_floor"):
        row(f"awkward, {asking}", {"kind": AWKWARD, "asking": asking}, 100)
    row("adaptive", "adaptive", 100)
    for rounds in (10, 5):
        row(f"adaptive, {rounds} rounds", "adaptive", 100, rounds=rounds)
    row("mixed, costs 45 to 92", "mixed", 100, costs=(45, 92))
    row("negmas boulware", NEGMAS["negmas boulware"], 30)


def negmas():
    for name in ("mixed", "held-out"):
        row(name, FAMILIES[name], 60, NEGMAS, with_rivals=True)


if __name__ == "__main__":
    tables = {one.__name__: one for one in (families, kinds, conditions, held_out, hard, negmas)}
    for name in sys.argv[1:] or tables:
        print(f"\n{name}\n\n{HEADER}")
        tables[name]()
