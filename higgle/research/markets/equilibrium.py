"""Where supply meets demand, if orders could be split and nobody had a budget."""

from collections.abc import Iterable
from math import inf

from msgspec import Struct


class Equilibrium(Struct, frozen=True):
    """The most that trade can gain, and the band of prices that clear the market.

    There is no band where no trade would gain anything.
    """

    gains_minor: int = 0
    low_minor: int | None = None
    high_minor: int | None = None

    def distance_minor(self, price_minor: int) -> int:
        low, high = self.low_minor or price_minor, self.high_minor or price_minor
        return max(low - price_minor, price_minor - high, 0)


def equilibrium(
    demand: Iterable[tuple[int, int]], supply: Iterable[tuple[int, int | None]]
) -> Equilibrium:
    """From each buyer's value and quantity, and each supplier's cost and stock, if limited."""
    # The keenest buyer and the cheapest stock are last.
    bids: list[list[float]] = sorted([value, units] for value, units in demand)
    asks = sorted(([cost, inf if units is None else units] for cost, units in supply), reverse=True)
    gains, margin = 0, None
    while bids and asks and asks[-1][0] < bids[-1][0]:
        margin, units = (int(asks[-1][0]), int(bids[-1][0])), int(min(bids[-1][1], asks[-1][1]))
        gains += units * (margin[1] - margin[0])
        for side in (bids, asks):
            side[-1][1] -= units
            if not side[-1][1]:
                side.pop()
    if margin is None:
        return Equilibrium()
    low = max(margin[0], int(bids[-1][0])) if bids else margin[0]
    high = min(margin[1], int(asks[-1][0])) if asks else margin[1]
    return Equilibrium(gains, low, high)
