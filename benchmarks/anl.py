"""Where `adaptive` ranks among the finalists of the Automated Negotiation League (ANL) of 2024.

    python benchmarks/anl.py [--runs 12] [--long-rounds 100] [--workers 1] [--seed 0]

Each pair plays in both seats, and each agent plays itself, as in the league. A run is one draw of
both limits, which every pair shares. They are drawn as in the league's zero-sum scenarios: each
side's reserved value is uniform over the half of the prices that is worse for it.

The score is the league's mean advantage: (utility - reserved) / (best - reserved). A missed deal
scores 0, and so do both sides of a crash. A ranking's intervals are over the draws.
"""

import argparse
import json
import sys
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from higgle import InputError
from higgle.research.runner.batch import Execution, run_job
from higgle.research.statistics.figures import FIGURES, with_interval
from higgle.research.statistics.intervals import Ratio, mean
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob
from negotiation.strategies.negmas_agents import FINALISTS, agent_class
from negotiation.view import OPENING_SHARE

DEFAULT = "adaptive"
PANEL_BUYERS = (DEFAULT, "linear", "boulware")
ROUNDS = 20
HIGHEST = 104_00
LOWEST = round(HIGHEST * OPENING_SHARE)
MIDDLE = (LOWEST + HIGHEST) // 2
# The league's own hidden limit on a negotiation.
TIMEOUT_SECONDS = 180


def installed_finalists():
    found = {}
    for name in FINALISTS:
        try:
            agent_class(name)
            found[name] = {"kind": "negmas", "agent": name}
        except InputError as error:
            problem = error
    if not found:
        sys.exit(str(problem))
    if missing := [name for name in FINALISTS if name not in found]:
        print(f"Left out: {', '.join(missing)}. {problem}")
    return found


def duel(rounds):
    def between(*ends):
        return {"uniform": [end / 100 for end in ends]}

    return {
        "item": "Jeans",
        "rounds": rounds,
        "buyer": {
            "quantity": 1,
            "reservation_price": between(MIDDLE + 1, HIGHEST),
            "hard_cap": HIGHEST / 100,
            "approval_threshold": 2 * HIGHEST / 100,
        },
        "suppliers": [
            {"name": "Mill", "list_price": HIGHEST / 100, "cost": between(LOWEST, MIDDLE - 1)}
        ],
    }


def play(source, buyers, suppliers, runs, options):
    """A sample for each buyer and supplier. The supplier varies fastest."""
    cells = build_cells(
        source, {"buyer.negotiator": buyers, "suppliers.*.negotiator": suppliers}, {}
    )
    execution = Execution(options.workers, timeout_seconds=TIMEOUT_SECONDS)
    results = run_job(SweepJob, cells, runs, options.seed, None, execution)
    return [
        Sample(cell.scenario, results.table("runs", at), results.table("negotiations", at))
        for at, cell in enumerate(cells)
    ]


def advantages(sample):
    """The buyer's and the supplier's, for each run."""
    value, cost, price = sample.value, sample.lowest_cost, sample.total
    return sample.deal * np.array(
        [(value - price) / (value - LOWEST), (price - cost) / (HIGHEST - cost)]
    )


def ranking(finalists, rounds, runs, options):
    agents = {DEFAULT: DEFAULT, **finalists}
    with TemporaryDirectory() as folder:
        file = Path(folder, "duel.yaml")
        file.write_text(json.dumps(duel(rounds)))
        samples = play(file, agents.values(), agents.values(), runs, options)
    if len({(one.value.tobytes(), one.lowest_cost.tobytes()) for one in samples}) > 1:
        sys.exit("The pairs did not play on the same draws.")
    pairs = (len(agents), len(agents))
    scores = np.reshape([advantages(one) for one in samples], (*pairs, 2, runs))
    buying, selling = scores[:, :, 0].mean(axis=1), scores[:, :, 1].mean(axis=0)
    deals = np.reshape([one.deal.mean() for one in samples], pairs)
    failed = sum(int((one.outcome == "failed").sum()) for one in samples)
    print(f"\n{rounds} rounds, {runs} draws: {len(samples) * runs:,} purchases, {failed} failed")
    for title, by_draw, closed in (
        ("Overall", (buying + selling) / 2, (deals.mean(axis=1) + deals.mean(axis=0)) / 2),
        ("As the buyer", buying, deals.mean(axis=1)),
        ("As the supplier", selling, deals.mean(axis=0)),
    ):
        show_ranking(title, list(agents), by_draw, closed)


def show_ranking(title, names, by_draw, closed):
    print(f"\n| Rank | {title} | Advantage | Lead over `{DEFAULT}` | Deals |\n{'|---' * 5}|")
    for rank, at in enumerate(np.argsort(-by_draw.mean(axis=1), kind="stable"), 1):
        score = with_interval(mean(by_draw[at]), "share")
        lead = with_interval(mean(by_draw[at] - by_draw[0]), "share", signed=True) if at else ""
        print(f"| {rank} | {names[at]} | {score} | {lead} | {closed[at]:.1%} |", flush=True)


def panel(finalists, runs, options):
    samples = play("panel", PANEL_BUYERS, finalists.values(), runs, options)
    print(f"\n`panel` with three suppliers of one finalist, {runs} runs\n")
    print(f"| Suppliers | Buyer | `surplus_share` | Deals | Failed |\n{'|---' * 5}|")
    for column, name in enumerate(finalists):
        for buyer, sample in zip(PANEL_BUYERS, samples[column :: len(finalists)], strict=True):
            share, deals, failed = (
                Ratio().add(FIGURES[figure].measure(sample))
                for figure in ("surplus_share", "deal_rate", "failure_rate")
            )
            shown = with_interval(share.estimate(), "share"), with_interval(deals.rate(), "rate")
            print(f"| {name} | {buyer} | {' | '.join(shown)} | {failed.rate().value:.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=12, help="the long clock plays a quarter")
    parser.add_argument("--long-rounds", type=int, default=100, help="the league's: 10 to 10,000")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    finalists = installed_finalists()
    try:
        ranking(finalists, ROUNDS, options.runs, options)
        ranking(finalists, options.long_rounds, ceil(options.runs / 4), options)
        panel(finalists, options.runs, options)
    except InputError as error:
        sys.exit(str(error))
    print("\nIntervals are 95%. A * marks a lead whose interval leaves out zero.")


if __name__ == "__main__":
    main()
