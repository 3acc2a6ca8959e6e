"""A market's figures. Purchases within one market affect each other, so every interval is taken
over whole replications, which do not."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from higgle.research.markets.job import MarketCell, histories
from higgle.research.markets.tally import Tally, total
from higgle.research.runner.folder import Folder
from higgle.research.statistics.figures import Kind
from higgle.research.statistics.intervals import Difference, Estimate, Measure, Ratio, mean
from higgle.research.statistics.json_fields import all_fields
from protocol.money import MINOR_PER_UNIT

# What one replication adds above the line, and below it.
Fraction = Callable[[Tally], tuple[float, float]]


def _concentration(tally: Tally) -> tuple[float, float]:
    """The Herfindahl index of units sold: 1 for a monopoly, and 1/n for n equal suppliers."""
    units = tally.sold.total()
    return (sum((sold / units) ** 2 for sold in tally.sold.values()), 1) if units else (0, 0)


FIGURES: Mapping[str, tuple[Kind, Fraction]] = {
    "deal_rate": ("rate", lambda t: (t.deals, t.purchases)),
    "mean_unit_price": ("money", lambda t: (t.paid_minor / MINOR_PER_UNIT, t.sold.total())),
    "efficiency": ("share", lambda t: (t.value_minor - t.cost_minor, t.best_gains_minor)),
    "buyers_share": (
        "share",
        lambda t: (t.value_minor - t.paid_minor, t.value_minor - t.cost_minor),
    ),
    "reneged_rate": ("rate", lambda t: (t.reneged, t.purchases)),
    "concentration": ("share", _concentration),
    "suppliers": ("number", lambda t: (t.suppliers, 1)),
}
KINDS: Mapping[str, Kind] = {
    **{name: kind for name, (kind, _) in FIGURES.items()},
    "market_share": "rate",
    "reputation": "share",
}

Figures = dict[str, Estimate]


class Findings(Struct, frozen=True):
    """One cell. `change` is each figure less the first cell's, in the replications of both."""

    cell: MarketCell
    whole: Tally
    figures: Figures
    change: Figures | None
    periods: list[Figures]
    groups: dict[str, Figures]


def summarise(folder: Folder[MarketCell]) -> list[Findings]:
    found, baseline = [], None
    for index, cell in enumerate(folder.manifest.cells):
        own = histories(folder, index)
        totals = {run: total(periods) for run, periods in own.items()}
        wholes, groups = list(totals.values()), enumerate(cell.population.suppliers)
        found.append(
            Findings(
                cell=cell,
                whole=total(wholes or [Tally()]),
                figures=_figures(wholes),
                change=None if baseline is None else _change(totals, baseline),
                periods=[_figures(period) for period in zip(*own.values(), strict=True)],
                groups={group.name: _group(number, wholes) for number, group in groups},
            )
        )
        baseline = totals if baseline is None else baseline
    return found


def document(found: Findings) -> dict[str, Any]:
    """One cell of `higgle market --json`."""
    plain = partial(all_fields, kinds=KINDS)
    return {
        "params": found.cell.params,
        "purchases": found.whole.purchases,
        "outcomes": dict(found.whole.outcomes.most_common()),
        "first_failure": found.whole.first_failure or None,
        **plain(found.figures),
        "change": None if found.change is None else plain(found.change),
        "periods": [{"period": n, **plain(one)} for n, one in enumerate(found.periods, 1)],
        "groups": [{"name": name, **plain(one)} for name, one in found.groups.items()],
    }


def _measure(fraction: Fraction, tallies: Sequence[Tally]) -> Measure:
    above, below = np.array([fraction(one) for one in tallies], np.float64).reshape(-1, 2).T
    return above, below


def _ratio(fraction: Fraction, tallies: Sequence[Tally]) -> Estimate:
    ratio = Ratio()
    ratio.add(_measure(fraction, tallies))
    return ratio.estimate()


def _possible(estimate: Estimate, kind: Kind) -> Estimate:
    """No figure here is below 0, and no rate or share is above 1."""
    if estimate.low is None or estimate.high is None:
        return estimate
    most = 1.0 if kind in ("rate", "share") else estimate.high
    return Estimate(estimate.value, max(estimate.low, 0.0), min(estimate.high, most))


def _figures(tallies: Sequence[Tally]) -> Figures:
    return {
        name: _possible(_ratio(fraction, tallies), kind)
        for name, (kind, fraction) in FIGURES.items()
    }


def _change(totals: Mapping[int, Tally], baseline: Mapping[int, Tally]) -> Figures:
    both = [run for run in totals if run in baseline]
    ours, theirs = [totals[run] for run in both], [baseline[run] for run in both]
    changes = {}
    for name, (_, fraction) in FIGURES.items():
        difference = Difference()
        difference.add(_measure(fraction, ours), _measure(fraction, theirs))
        changes[name] = difference.estimate()
    return changes


def _group(index: int, tallies: Sequence[Tally]) -> Figures:
    share = _ratio(lambda t: (t.sold_by_group[index], t.sold.total()), tallies)
    reputation = mean([t.reputations[index] for t in tallies if index in t.reputations])
    return {"market_share": _possible(share, "rate"), "reputation": _possible(reputation, "share")}
