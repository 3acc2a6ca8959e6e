"""A market's figures. Purchases within one market affect each other, so every interval is taken
over whole replications, which do not."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from msgspec import Struct

from higgle.research.cell import Param
from higgle.research.markets.cell import MarketCell
from higgle.research.markets.history import History, Sums, read_groups, read_history
from higgle.research.runner.folder import Folder
from higgle.research.statistics.figures import Kind, in_units
from higgle.research.statistics.intervals import Difference, Estimate, Measure, Ratio
from higgle.research.statistics.speech import Speech, SpeechTally

# For each figure: its kind, and what a replication adds above the line and below it.
Definitions = Mapping[str, tuple[Kind, Callable[[Sums], Measure]]]
Figures = dict[str, Estimate]


def _gains(s: Sums) -> Any:
    return s["value_minor"] - s["cost_minor"]


def _profit(s: Sums) -> Any:
    return s["paid_minor"] - s["cost_minor"] - s["fixed_cost_minor"] - s["placement_minor"]


def _per_member(amount: Any, s: Sums) -> Measure:
    return amount, s["members"]


FIGURES: Definitions = {
    "deal_rate": ("rate", lambda s: (s["deals"], s["purchases"])),
    "mean_unit_price": ("money", lambda s: (s["paid_minor"], s["units"])),
    "mean_list_price": (
        "money",
        lambda s: (s["mean_list_price_minor"], s["has_mean_list_price_minor"]),
    ),
    "competitive_low": (
        "money",
        lambda s: (s["competitive_low_minor"], s["has_competitive_low_minor"]),
    ),
    "competitive_high": (
        "money",
        lambda s: (s["competitive_high_minor"], s["has_competitive_low_minor"]),
    ),
    "price_gap": ("money", lambda s: (s["off_band_minor"], s["units"])),
    "efficiency": ("share", lambda s: (_gains(s), s["best_gains_minor"])),
    "buyers_share": ("share", lambda s: (s["value_minor"] - s["paid_minor"], _gains(s))),
    "supplier_profit": ("money", lambda s: (_profit(s), s["suppliers"])),
    "suppliers_asked": ("number", lambda s: (s["asked"], s["purchases"])),
    "reneged_rate": ("rate", lambda s: (s["reneged"], s["purchases"])),
    "concentration": ("share", lambda s: (s["concentration"], s["has_concentration"])),
    "suppliers": ("number", lambda s: (s["listed"], s["has_period"])),
}
_PRICE: Definitions = {"mean_unit_price": ("money", lambda s: (s["money_minor"], s["units"]))}
SUPPLIER_FIGURES: Definitions = {
    "market_share": ("rate", lambda s: (s["units"], s["all_units"])),
    **_PRICE,
    "total_profit": ("money", lambda s: _per_member(s["surplus_minor"] - s["expenses_minor"], s)),
    "reputation": ("share", lambda s: _per_member(s["reputation"], s)),
    "listed": ("number", lambda s: (s["stayed"], np.ones_like(s["stayed"]))),
}
BUYER_FIGURES: Definitions = {
    "deal_rate": FIGURES["deal_rate"],
    **_PRICE,
    "surplus": ("money", lambda s: (s["surplus_minor"] - s["expenses_minor"], s["purchases"])),
}
KINDS: Mapping[str, Kind] = {
    name: kind
    for some in (FIGURES, SUPPLIER_FIGURES, BUYER_FIGURES)
    for name, (kind, _) in some.items()
}
MOST_WINDOWS = 1000
_MAY_BE_LOSSES = ("supplier_profit", "total_profit", "surplus")


class Findings(Struct, frozen=True):
    """One cell. `final` has the figures of its last periods alone.

    Each `change` is less the first cell's, in the replications of both. Each of `periods` has its
    `period`, and each group its `name`, beside its figures.
    """

    params: dict[str, Param]
    replications: int
    purchases: int
    outcomes: dict[str, int]
    first_failure: str | None
    model_calls: int
    model_cost: Decimal | None
    figures: Figures
    final: Figures
    change: Figures | None
    final_change: Figures | None
    periods: list[dict[str, Any]]
    groups: list[dict[str, Any]]
    buyer_groups: list[dict[str, Any]]
    speech: Speech | None


def summarise(folder: Folder[MarketCell], windows: int = MOST_WINDOWS) -> Iterator[Findings]:
    """A market of more periods than `windows` has figures for so many equal stretches of them."""
    baseline = None
    for index, cell in enumerate(folder.manifest.cells):
        own, currency = read_history(folder, index, windows), cell.population.currency
        runs, outcomes, speech = list(folder.rows("runs", index)), Counter[str](), SpeechTally()
        for run in runs:
            outcomes.update(dict(run["outcomes"]))
        for rows in folder.chunks("speech", index):
            speech.add(rows)
        costs, units = [one["model_cost"] for one in runs], {"all_units": own.whole["units"]}
        groups = read_groups(folder, index, own.runs)
        yield Findings(
            params=cell.params,
            replications=len(runs),
            purchases=outcomes.total(),
            outcomes=dict(outcomes.most_common()),
            first_failure=next(filter(None, (one["first_failure"] for one in runs)), None),
            model_calls=sum(one["model_calls"] for one in runs),
            model_cost=None if None in costs else Decimal(f"{sum(costs):.6f}"),
            figures=_figures(FIGURES, own.whole, currency),
            final=_figures(FIGURES, own.final, currency),
            change=_change("whole", own, baseline, currency) if baseline else None,
            final_change=_change("final", own, baseline, currency) if baseline else None,
            periods=[
                {"period": end, **_figures(FIGURES, own.window(place), currency)}
                for place, end in enumerate(own.ends if runs else ())
            ],
            groups=[
                {"name": name, **_figures(SUPPLIER_FIGURES, sums | units, currency)}
                for name, sums in groups["supplier"].items()
            ],
            buyer_groups=[
                {"name": name, **_figures(BUYER_FIGURES, sums, currency)}
                for name, sums in groups["buyer"].items()
            ],
            speech=speech.summary(currency),
        )
        baseline = baseline or own


def sample_size(folder: Folder[MarketCell]) -> str:
    """The finished replications behind the intervals, in words."""
    done = map(folder.completion, range(len(folder.manifest.cells)))
    finished = [one.planned - one.lost - one.unplayed for one in done]
    least, most = min(finished), max(finished)
    count = f"{most:,}" if least == most else f"{least:,} to {most:,}"
    return "1 replication" if count == "1" else f"{count} independent replications"


def _figures(definitions: Definitions, sums: Sums, currency: str) -> Figures:
    found = {}
    for name, (kind, measure) in definitions.items():
        estimate = Ratio().add(measure(sums)).estimate()
        # An interval is cut where the figure could not go, unless the figure itself is there.
        least = -np.inf if name in _MAY_BE_LOSSES else min(estimate.value or 0, 0)
        most = max(estimate.value or 1, 1) if kind in ("rate", "share") else np.inf
        found[name] = _in_units(estimate.within(least, most), kind, currency)
    return found


def _change(part: str, own: History, baseline: History, currency: str) -> Figures:
    _, *rows = np.intersect1d(own.runs, baseline.runs, return_indices=True)
    ours, theirs = (
        {name: sums[both] for name, sums in getattr(one, part).items()}
        for one, both in zip((own, baseline), rows, strict=True)
    )
    return {
        name: _in_units(Difference().add(measure(ours), measure(theirs)).estimate(), kind, currency)
        for name, (kind, measure) in FIGURES.items()
    }


def _in_units(estimate: Estimate, kind: Kind, currency: str) -> Estimate:
    return in_units(estimate, currency) if kind == "money" else estimate
