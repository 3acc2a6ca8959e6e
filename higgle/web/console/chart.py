"""Lay out the price paths. Positions are percentages, so the drawing fits any screen."""

from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from protocol.money import FINEST, Price, price_of

_MOST_STEPS = 5
# A share is plotted in thousandths.
WHOLE = 1000

Prices = Sequence[tuple[int, Price]]
"""A round and a unit price in minor units, or a share, for each offer."""


class Mark(Struct, frozen=True):
    value: Price
    at: float


class Chart(Struct, frozen=True):
    """The span of both axes. `y` runs from the top down, as in SVG."""

    last_round: int
    low_minor: Price
    high_minor: Price
    step_minor: Price

    def x(self, round: int) -> float:
        return _percent(round, self.last_round)

    def y(self, price_minor: Price) -> float:
        return _percent(self.high_minor - price_minor, self.high_minor - self.low_minor)

    def points(self, prices: Prices) -> str:
        return " ".join(f"{self.x(round)},{self.y(price)}" for round, price in prices)

    @property
    def price_marks(self) -> list[Mark]:
        steps = int((self.high_minor - self.low_minor) // self.step_minor)
        prices = (self.low_minor + n * self.step_minor for n in range(steps + 1))
        return [Mark(price, self.y(price)) for price in prices]

    @property
    def round_marks(self) -> list[Mark]:
        rounds = range(0, self.last_round + 1, _step(self.last_round))
        return [Mark(round, self.x(round)) for round in rounds]


def fit(paths: Sequence[Prices], level_minor: Price) -> Chart:
    """Axes that hold every path and one level line, and end on round figures."""
    exact = [price for path in paths for _, price in path] + [level_minor]
    per = FINEST if any(price % 1 for price in exact) else 1
    prices = (int(min(exact) * per), int(max(exact) * per))
    step = _step(max(prices) - min(prices))
    low, high = min(prices) // step * step, -(-max(prices) // step) * step
    last_round = max((round for path in paths for round, _ in path), default=0)
    axis = (price_of(one, per) for one in (low, max(high, low + step), step))
    return Chart(max(last_round, 1), *axis)


def _step(span: int) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that crosses the span in a few steps."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step * _MOST_STEPS >= span))


def _percent(part: Price, whole: Price) -> float:
    return round(100 * float(part) / float(whole), 2)
