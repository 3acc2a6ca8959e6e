"""A market's figures. Purchases within one market affect each other, so every interval is taken
over whole replications, which do not."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from higgle.research.markets.replications import History, Setting
from higgle.research.markets.tally import Tally, total
from higgle.research.statistics.figures import Kind
from higgle.research.statistics.intervals import Difference, Estimate, Measure, Ratio, mean
from higgle.research.statistics.json_fields import fields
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
    """One setting. `change` is each figure less the first setting's, paired by replication."""

    setting: Setting
    purchases: int
    outcomes: dict[str, int]
    first_failure: str
    figures: Figures
    change: Figures | None
    periods: list[Figures]
    groups: dict[str, Figures]


def find(settings: Sequence[Setting], histories: Sequence[Sequence[History]]) -> list[Findings]:
    totals = [[total(history) for history in own] for own in histories]
    return [
        Findings(
            setting=setting,
            purchases=sum(one.purchases for one in wholes),
            outcomes=dict(sum((one.outcomes for one in wholes), Counter[str]()).most_common()),
            first_failure=total(wholes).first_failure,
            figures=_figures(wholes),
            change=None if wholes is totals[0] else _change(wholes, totals[0]),
            periods=[_figures(period) for period in zip(*own, strict=True)],
            groups={
                group.name: _group(index, wholes)
                for index, group in enumerate(setting.population.suppliers)
            },
        )
        for setting, own, wholes in zip(settings, histories, totals, strict=True)
    ]


def document(found: Findings) -> dict[str, Any]:
    """One cell of `higgle market --json`."""
    return {
        "params": found.setting.params,
        "purchases": found.purchases,
        "outcomes": found.outcomes,
        "first_failure": found.first_failure or None,
        **_plain(found.figures),
        "change": None if found.change is None else _plain(found.change),
        "periods": [{"period": n, **_plain(one)} for n, one in enumerate(found.periods, 1)],
        "groups": [{"name": name, **_plain(one)} for name, one in found.groups.items()],
    }


def _plain(figures: Figures) -> dict[str, Any]:
    pairs = (fields(name, estimate, KINDS[name]) for name, estimate in figures.items())
    return {key: value for pair in pairs for key, value in pair.items()}


def _measure(fraction: Fraction, tallies: Sequence[Tally]) -> Measure:
    above, below = np.array([fraction(one) for one in tallies], np.float64).T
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


def _change(tallies: Sequence[Tally], baseline: Sequence[Tally]) -> Figures:
    changes = {}
    for name, (_, fraction) in FIGURES.items():
        difference = Difference()
        difference.add(_measure(fraction, tallies), _measure(fraction, baseline))
        changes[name] = difference.estimate()
    return changes


def _group(index: int, tallies: Sequence[Tally]) -> Figures:
    share = _ratio(lambda t: (t.sold_by_group[index], t.sold.total()), tallies)
    reputation = mean([t.reputations[index] for t in tallies if index in t.reputations])
    return {"market_share": _possible(share, "rate"), "reputation": _possible(reputation, "share")}
