"""A market's figures. Purchases within one market affect each other, so every interval is taken
over whole replications, which do not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from higgle.research.cell import Param
from higgle.research.markets.job import MarketCell, histories
from higgle.research.markets.tally import MarketTally, total
from higgle.research.runner.folder import Folder
from higgle.research.statistics.figures import Kind, in_units
from higgle.research.statistics.intervals import Difference, Estimate, Measure, Ratio, mean
from higgle.research.statistics.speech import Speech, SpeechTally

# What one replication adds above the line, and below it.
Fraction = Callable[[MarketTally], tuple[float, float]]


def _concentration(tally: MarketTally) -> tuple[float, float]:
    """The Herfindahl index of units sold: 1 for a monopoly, and 1/n for n equal suppliers."""
    units = tally.sold.total()
    return (sum((sold / units) ** 2 for sold in tally.sold.values()), 1) if units else (0, 0)


FIGURES: Mapping[str, tuple[Kind, Fraction]] = {
    "deal_rate": ("rate", lambda t: (t.deals, t.purchases)),
    "mean_unit_price": ("money", lambda t: (t.paid_minor, t.sold.total())),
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
    """One cell. `change` is each figure less the first cell's, in the replications of both.

    Each of `periods` has its `period`, and each of `groups` its `name`, beside its figures.
    """

    params: dict[str, Param]
    purchases: int
    outcomes: dict[str, int]
    first_failure: str | None
    figures: Figures
    change: Figures | None
    periods: list[dict[str, Any]]
    groups: list[dict[str, Any]]
    speech: Speech | None


def summarise(folder: Folder[MarketCell]) -> Iterator[Findings]:
    baseline = None
    for index, cell in enumerate(folder.manifest.cells):
        own = histories(folder, index)
        totals = {run: total(periods) for run, periods in own.items()}
        wholes, periods = list(totals.values()), zip(*own.values(), strict=True)
        whole, groups = total(wholes or [MarketTally()]), cell.population.suppliers
        currency = cell.population.currency
        speech = SpeechTally()
        for rows in folder.chunks("speech", index):
            speech.add(rows)
        yield Findings(
            params=cell.params,
            purchases=whole.purchases,
            outcomes=dict(whole.outcomes.most_common()),
            first_failure=whole.first_failure or None,
            figures=_in_units(_figures(wholes), currency),
            change=None if baseline is None else _in_units(_change(totals, baseline), currency),
            periods=[
                {"period": n, **_in_units(_figures(one), currency)}
                for n, one in enumerate(periods, 1)
            ],
            groups=[{"name": one.name, **_group(n, wholes)} for n, one in enumerate(groups)],
            speech=speech.summary(currency),
        )
        baseline = totals if baseline is None else baseline


def _in_units(figures: Figures, currency: str) -> Figures:
    money = (name for name in figures if KINDS[name] == "money")
    return figures | {name: in_units(figures[name], currency) for name in money}


def _measure(fraction: Fraction, tallies: Sequence[MarketTally]) -> Measure:
    above, below = np.array([fraction(one) for one in tallies], np.float64).reshape(-1, 2).T
    return above, below


def _ratio(kind: Kind, fraction: Fraction, tallies: Sequence[MarketTally]) -> Estimate:
    return _possible(Ratio().add(_measure(fraction, tallies)).estimate(), kind)


def _possible(estimate: Estimate, kind: Kind) -> Estimate:
    """No interval here goes below 0, and none of a rate or a share above 1."""
    ends = estimate.within(0.0, 1.0 if kind in ("rate", "share") else np.inf)
    return Estimate(estimate.value, ends.low, ends.high)


def _figures(tallies: Sequence[MarketTally]) -> Figures:
    return {name: _ratio(kind, fraction, tallies) for name, (kind, fraction) in FIGURES.items()}


def _change(totals: Mapping[int, MarketTally], baseline: Mapping[int, MarketTally]) -> Figures:
    both = [run for run in totals if run in baseline]
    ours, theirs = [totals[run] for run in both], [baseline[run] for run in both]
    return {
        name: Difference().add(_measure(fraction, ours), _measure(fraction, theirs)).estimate()
        for name, (_, fraction) in FIGURES.items()
    }


def _group(index: int, tallies: Sequence[MarketTally]) -> Figures:
    share = _ratio("rate", lambda t: (t.sold_by_group[index], t.sold.total()), tallies)
    reputation = mean([t.reputations[index] for t in tallies if index in t.reputations])
    return {"market_share": share, "reputation": _possible(reputation, "share")}
