"""Which suppliers are in the market: they enter on a date or for profit, and leave at a loss."""

from collections.abc import Iterable
from statistics import fmean

from higgle.research.markets.traders import Stall

# Of those listed: the most that profit draws in one period, since entry takes time.
_MOST_ENTRY = 0.1


class Roster:
    """`listed` is in the order of entry. Nothing reads a supplier that is still to enter."""

    def __init__(self, stalls: Iterable[Stall]) -> None:
        self.everyone = list(stalls)
        self.listed: list[Stall] = []
        self.gone: list[Stall] = []
        self._to_come = sorted(self.everyone, key=lambda one: one.enters)[::-1]
        self._watching: list[Stall] = []
        self._mean_profit_minor: float | None = None

    def admit(self, period: int) -> list[Stall]:
        """Those that enter as this period begins."""
        entrants: list[Stall] = []
        while self._to_come and self._to_come[-1].enters <= period:
            stall = self._to_come.pop()
            (entrants if stall.enters_at_profit_minor is None else self._watching).append(stall)
        if self._watching:
            entrants += self._drawn_by_profit(is_empty=not (self.listed or entrants))
        for stall in entrants:
            stall.entered = period
        self.listed = [*self.listed, *entrants] if entrants else self.listed
        return entrants

    def dismiss(self, period: int) -> list[Stall]:
        """Those that leave as it ends, having lost money over their last `patience` periods."""
        if self._watching:
            profits = [one.book.profit_minor for one in self.listed]
            self._mean_profit_minor = fmean(profits) if profits else None
        leavers = [one for one in self.listed if _gives_up(one)]
        for stall in leavers:
            stall.left = period
        if leavers:
            self.gone += leavers
            self.listed = [one for one in self.listed if one.left is None]
        return leavers

    def _drawn_by_profit(self, is_empty: bool) -> list[Stall]:
        """The least demanding first. One will always try a market that has no supplier."""
        profit = self._mean_profit_minor
        self._watching.sort(key=_threshold_minor)
        first = self._watching[: max(int(_MOST_ENTRY * len(self.listed)), 1)]
        drawn = [
            n for n in first if is_empty or (profit is not None and profit > _threshold_minor(n))
        ]
        del self._watching[: len(drawn)]
        return drawn


def _threshold_minor(stall: Stall) -> int:
    return stall.enters_at_profit_minor or 0


def _gives_up(stall: Stall) -> bool:
    if not (stall.fixed_cost_minor or stall.placement_minor):
        return False
    recent, patience = stall.profits_minor, stall.group.patience
    recent.append(stall.book.profit_minor)
    if len(recent) > patience:
        recent.popleft()
    return len(recent) == patience and sum(recent) < 0
