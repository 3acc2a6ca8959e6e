"""The figures of a cell, each defined once: its name, its kind, and what a run adds to it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from higgle.research.statistics.intervals import Difference, Estimate, Measure, Ratio
from higgle.research.statistics.sample import Sample
from protocol.currencies import currency_of
from protocol.money import minor_per_unit

# A rate counts runs, a share divides amounts, and a cost is in US dollars whatever the currency.
Kind = Literal["rate", "share", "money", "number", "cost"]
_FORMATS: Mapping[Kind, str] = {
    "rate": ".1%",
    "share": ".3f",
    "number": ".1f",
    "cost": ".4f",
}


class Figure(Struct, frozen=True):
    kind: Kind
    above: Callable[[Sample], Any]
    below: Callable[[Sample], Any] = lambda sample: np.ones(sample.size)

    def measure(self, sample: Sample) -> Measure:
        above = np.asarray(self.above(sample), np.float64)
        return above, np.asarray(self.below(sample), np.float64)


def _buyer_surplus(sample: Sample) -> Any:
    return sample.deal * sample.value + sample.numbers("worth_minor") - sample.total


def _gains(sample: Sample) -> Any:
    return sample.deal * sample.value + sample.numbers("worth_minor") - sample.winner_cost


def _possible_gains(sample: Sample) -> Any:
    return np.maximum(sample.value - sample.lowest_cost, 0)


def _deal(sample: Sample) -> Any:
    return sample.deal


def _cheapest_won(sample: Sample) -> Any:
    """Whether the winner could have brought the most, had its terms been the best."""
    at_best = sample.winner_cost - sample.numbers("worth_minor") - sample.numbers("missed_minor")
    return sample.deal & (at_best <= sample.lowest_cost)


def _has_terms(sample: Sample) -> Any:
    return sample.numbers("pareto_distance", missing=-1) >= 0


FIGURES = {
    "deal_rate": Figure("rate", _deal),
    "approval_rate": Figure("rate", lambda s: s.outcome == "awaiting_approval"),
    "failure_rate": Figure("rate", lambda s: s.outcome == "failed"),
    "mean_unit_price": Figure("money", lambda s: s.price, _deal),
    "mean_rounds": Figure("number", lambda s: s.numbers("round"), _deal),
    "buyer_surplus": Figure("money", _buyer_surplus),
    "supplier_surplus": Figure("money", lambda s: s.total - s.winner_cost),
    "surplus_share": Figure("share", _buyer_surplus, _possible_gains),
    "efficiency": Figure("share", _gains, _possible_gains),
    "cheapest_win_rate": Figure("rate", _cheapest_won, _deal),
    "pareto_distance": Figure("share", lambda s: s.numbers("pareto_distance"), _has_terms),
    "nash_distance": Figure("share", lambda s: s.numbers("nash_distance"), _has_terms),
    "model_cost": Figure("cost", lambda s: s.numbers("model_cost", missing=np.nan)),
}

PRICE_QUANTILES = {"p10_unit_price": 0.1, "median_unit_price": 0.5, "p90_unit_price": 0.9}

KINDS: dict[str, Kind] = {
    **{name: figure.kind for name, figure in FIGURES.items()},
    **dict.fromkeys(PRICE_QUANTILES, "money"),
    "top_price_rate": "rate",
}


class MoneyEstimate(Estimate, frozen=True):
    """An estimate of an amount, with the decimal places to show it in."""

    places: int = 2


def in_units(estimate: Estimate, currency: str, prices_minor: Iterable[float] = ()) -> Estimate:
    """From minor units. It shows more places if it comes from a price such as $0.035."""
    per = minor_per_unit(currency)
    places = currency_of(currency).places + 4 * any(one % 1 for one in prices_minor)
    return MoneyEstimate(**asdict(estimate.map(lambda one: one / per)), places=places)


def money_places(estimate: Estimate) -> int:
    return estimate.places if isinstance(estimate, MoneyEstimate) else 2


def estimates(
    sums: Mapping[str, Ratio | Difference], currency: str, prices_minor: Iterable[float]
) -> dict[str, Estimate]:
    """Each of `FIGURES`, from its sums over the runs whose deals had these prices."""
    found = {}
    for name, own in sums.items():
        kind = FIGURES[name].kind
        found[name] = own.rate() if kind == "rate" else own.estimate()
        if kind == "money":
            prices = prices_minor if name == "mean_unit_price" else ()
            found[name] = in_units(found[name], currency, prices)
    return found


def with_interval(estimate: Estimate, kind: Kind, *, signed: bool = False) -> str:
    if estimate.value is None:
        return "unknown" if kind == "cost" else "-"
    form = "+z" if signed else "z"
    form += f",.{money_places(estimate)}f" if kind == "money" else _FORMATS[kind]
    ends = "" if estimate.low is None else f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{ends}{'*' if signed and estimate.excludes_zero else ''}"
