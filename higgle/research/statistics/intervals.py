"""95% confidence intervals, from sums that can be gathered a chunk at a time.

Nearly every figure is a ratio of two sums over runs: a mean price is prices over deals, and a plain
mean has 1 for each run below the line. Runs are independent, so the delta method gives the ratio's
variance from the sums of squares and products.
"""

from collections.abc import Callable, Mapping, Sequence
from math import isnan, sqrt

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy import special

Column = NDArray[np.float64]
# What each run adds above the line, and below it.
Measure = tuple[Column, Column]

_TAIL = 0.025
_Z = float(special.ndtri(1 - _TAIL))


class Estimate(Struct, frozen=True):
    """None stands for what the runs cannot tell: a price with no deal, an interval from one."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high

    def map(self, change: Callable[[float], float]) -> "Estimate":
        """For a change that keeps numbers in their order."""
        ends = (self.value, self.low, self.high)
        return Estimate(*(None if end is None else change(end) for end in ends))

    def within(self, least: float, most: float) -> "Estimate":
        return self.map(lambda end: min(max(end, least), most))


class Ratio:
    """One measure, summed over runs."""

    def __init__(self) -> None:
        self._totals = np.zeros(2)
        self._products = np.zeros((2, 2))
        self._count = 0

    def add(self, measure: Measure) -> "Ratio":
        columns = np.array(measure)
        self._totals += columns.sum(axis=1)
        self._products += _products(columns)
        self._count += int(np.count_nonzero(columns[1]))
        return self

    def rate(self) -> Estimate:
        """For a measure that counts some of the runs that it looks at."""
        return wilson(round(self._totals[0]), round(self._totals[1]))

    def estimate(self) -> Estimate:
        return _estimate(self._totals, self._products, self._count)


class Difference:
    """One measure less another, taken on the same runs, so that their shared luck cancels."""

    def __init__(self) -> None:
        self._totals = np.zeros(4)
        self._products = np.zeros((4, 4))
        self._counts = np.zeros(2, np.int64)

    def add(self, measure: Measure, baseline: Measure) -> "Difference":
        columns = np.array([*measure, *baseline])
        self._totals += columns.sum(axis=1)
        self._products += _products(columns)
        self._counts += np.count_nonzero(columns[1::2], axis=1)
        return self

    def estimate(self) -> Estimate:
        return _estimate(self._totals, self._products, int(self._counts.min()))

    def rate(self) -> Estimate:
        """Bonett and Price's interval, which adds one pair that differs each way.

        Without them, two rates that happened never to differ would be equal beyond all doubt.
        """
        value = self.estimate().value
        if value is None:
            return Estimate()
        extra = np.array([[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 1.0]])
        totals, products = self._totals + extra.sum(axis=1), self._products + _products(extra)
        padded = _estimate(totals, products, int(self._counts.min()) + 2)
        return Estimate(value, max(padded.low or 0.0, -1.0), min(padded.high or 0.0, 1.0))


def wilson(successes: int, trials: int) -> Estimate:
    if trials == 0:
        return Estimate()
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    low = 0.0 if successes == 0 else centre - half
    return Estimate(successes / trials, low, 1.0 if successes == trials else centre + half)


def mean(values: Sequence[float]) -> Estimate:
    """Student's interval."""
    return Ratio().add((np.array(values, np.float64), np.ones(len(values)))).estimate()


def quantile(counts: Mapping[float, int], share: float) -> Estimate:
    """Between two order statistics, which assumes nothing about the distribution."""
    if not counts:
        return Estimate()
    values = sorted(counts)
    ranks = np.cumsum([counts[value] for value in values])
    size = int(ranks[-1])

    def at(rank: float) -> float:
        return float(values[int(np.searchsorted(ranks, rank))])

    value = at(size * share)
    low, high = (np.ceil(special.bdtrik(tail, size, share)) for tail in (_TAIL, 1 - _TAIL))
    if (1 - share) ** size > _TAIL or share**size > _TAIL:
        return Estimate(value)
    return Estimate(value, at(low), at(min(high + 1, size)))


def _estimate(totals: Column, products: Column, count: int) -> Estimate:
    """The ratio of the first two totals, less that of the next two if there are four."""
    above, below = totals[::2], totals[1::2]
    # One run with an unknown amount, such as an unpriced model's cost, leaves the sum unknown.
    if not below.all() or isnan(totals.sum()):
        return Estimate()
    signs = np.array([1, -1])[: len(above)]
    value = (signs * above / below).sum()
    # The gradient is at right angles to the totals, so the products need no centring.
    gradient = np.column_stack([signs / below, -signs * above / below**2]).ravel()
    if count < 2:
        return Estimate(float(value))
    variance = max(float(gradient @ products @ gradient), 0.0) * count / (count - 1)
    half = float(special.stdtrit(count - 1, 1 - _TAIL)) * sqrt(variance)
    return Estimate(float(value), float(value - half), float(value + half))


def _products(columns: Column) -> Column:
    products: Column = np.einsum("in,jn->ij", columns, columns)
    return products
