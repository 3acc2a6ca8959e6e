"""Lay out the price paths. Positions are percentages, so the drawing fits any screen."""

from collections.abc import Sequence
from itertools import count
from math import ceil, floor

from msgspec import Struct

from protocol.money import Price

_MOST_STEPS = 5

Prices = Sequence[tuple[int, Price]]
"""A round and a unit price in minor units, for each offer."""


class Mark(Struct, frozen=True):
    value: int
    at: float


class Chart(Struct, frozen=True):
    """The span of both axes. `y` runs from the top down, as in SVG."""

    last_round: int
    low_minor: int
    high_minor: int
    step_minor: int

    def x(self, round: int) -> float:
        return _percent(round, self.last_round)

    def y(self, price_minor: Price) -> float:
        return _percent(float(self.high_minor - price_minor), self.high_minor - self.low_minor)

    def points(self, prices: Prices) -> str:
        return " ".join(f"{self.x(round)},{self.y(price)}" for round, price in prices)

    @property
    def price_marks(self) -> list[Mark]:
        prices = range(self.low_minor, self.high_minor + 1, self.step_minor)
        return [Mark(price, self.y(price)) for price in prices]

    @property
    def round_marks(self) -> list[Mark]:
        rounds = range(0, self.last_round + 1, _step(self.last_round))
        return [Mark(round, self.x(round)) for round in rounds]


def fit(paths: Sequence[Prices], level_minor: Price) -> Chart:
    """Axes that hold every path and one level line, and end on round figures."""
    exact = [price for path in paths for _, price in path] + [level_minor]
    prices = (floor(min(exact)), ceil(max(exact)))
    step = _step(max(prices) - min(prices))
    low, high = min(prices) // step * step, -(-max(prices) // step) * step
    last_round = max((round for path in paths for round, _ in path), default=0)
    return Chart(max(last_round, 1), low, max(high, low + step), step)


def _step(span: int) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that crosses the span in a few steps."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step * _MOST_STEPS >= span))


def _percent(part: float, whole: int) -> float:
    return round(100 * part / whole, 2)
