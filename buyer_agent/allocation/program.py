"""An integer program that is solved exactly, though HiGHS works in floats and to a tolerance."""

from math import inf
from typing import NamedTuple

from buyer_agent.allocation.highs import Box, Row, Sum, optimise
from buyer_agent.allocation.limit import Limit

# How far the search for a whole solution looks on each side of a fractional one.
NEARBY = 6


class Answer(NamedTuple):
    """The best solution found. Any that is better, and below the cutoff, costs `bound` or more."""

    values: list[int] | None
    bound: float


class Program:
    """Whole variables from zero up, with whole coefficients, whose cost is to be least."""

    def __init__(self) -> None:
        self.costs: list[int] = []
        self.highs: list[int] = []
        self.is_loose: list[bool] = []
        self.rows: list[Row] = []

    def variable(self, cost: int = 0, high: int = 1, *, is_loose: bool = False) -> int:
        """A loose one is first left to come out whole by itself, which is many times faster."""
        self.costs.append(cost)
        self.highs.append(high)
        self.is_loose.append(is_loose)
        return len(self.costs) - 1

    def require(self, terms: Sum, low: float = -inf, high: float = inf) -> None:
        self.rows.append((terms, low, high))

    def minimise(self, limit: Limit, cutoff: float = inf) -> Answer:
        """The cheapest solution that costs less than `cutoff`.

        Where HiGHS's answer is right only within its tolerance, the variable that is most to blame
        is held at, below and above its value in turn, until none can hide the error.
        """
        best, unsolved = None, inf
        boxes = [(0.0, Box([0] * len(self.costs), self.highs, self.is_loose))]
        while boxes:
            bound, box = boxes.pop()
            if _rules_out(bound, cutoff):
                continue
            if limit.is_reached(has_award=cutoff < inf):
                unsolved = min(unsolved, bound)
                continue
            had_work = limit.work_left > 0
            point, least, is_final = optimise(self.costs, self.rows, box, limit, cutoff)
            bound = max(bound, least)
            values = point and self._whole_near(point, box, limit)
            if values and (cost := self._cost(values)) < cutoff:
                best, cutoff = values, cost
            if _rules_out(bound, cutoff):
                continue
            if had_work and not is_final and cutoff == inf:
                limit.work_left = 0
                boxes.append((bound, box))
            elif (
                point
                and (is_final or cutoff == inf)
                and (smaller := self._split(point, box, limit, cutoff))
            ):
                boxes += [(bound, each) for each in smaller]
            else:
                unsolved = min(unsolved, bound)
        return Answer(best, inf if _rules_out(unsolved, cutoff) else unsolved)

    def _cost(self, values: list[int]) -> int:
        return sum(map(int.__mul__, self.costs, values))

    def _broken(self, values: list[int]) -> list[Sum]:
        return [
            terms
            for terms, low, high in self.rows
            if not low <= sum([values[variable] * terms[variable] for variable in terms]) <= high
        ]

    def _whole_near(self, point: list[float], box: Box, limit: Limit) -> list[int] | None:
        """An exact solution at the point, or else one that differs only in the loose variables."""
        values = box.rounded(point)
        if not self._broken(values):
            return values
        uneven = {each for each, value in enumerate(values) if abs(point[each] - value) > 1e-4}
        linked = [terms for terms, low, high in self.rows if low == high and uneven & terms.keys()]
        for moving in set().union(*linked), range(len(values)):
            near = Box(values.copy(), values.copy(), [False] * len(values))
            for each in moving:
                if self.is_loose[each]:
                    near.lows[each] = max(values[each] - NEARBY, 0)
                    near.highs[each] = min(values[each] + NEARBY, self.highs[each])
            found = optimise(self.costs, self.rows, near, limit, inf, most_nodes=200).point
            if found and not self._broken(whole := near.rounded(found)):
                return whole
        return None

    def _split(self, point: list[float], box: Box, limit: Limit, cutoff: float) -> list[Box]:
        """Boxes that hold all of this one's solutions, and in which HiGHS cannot err as it did."""
        values = box.rounded(point)
        free = [low < high for low, high in zip(box.lows, box.highs, strict=True)]
        errors = [abs(exact - value) for exact, value in zip(point, values, strict=True)]
        if any(error > 1e-4 and loose for error, loose in zip(errors, box.is_loose, strict=True)):
            strict = box._replace(is_loose=[False] * len(values))
            return [strict] if cutoff == inf or strict.work < limit.work_left / 10 else []
        blame = [
            (errors[variable] * abs(factor), abs(factor), variable)
            for terms in self._broken(values) or [dict(enumerate(self.costs))]
            for variable, factor in terms.items()
            if free[variable]
        ]
        if not blame:
            return []
        culprit = max(blame)[-1]
        return box.around(culprit, values[culprit])


def _rules_out(bound: float, cutoff: float) -> bool:
    """Whether no whole cost is at or over the bound and under the cutoff, as far as floats tell."""
    return bound == inf or bound > cutoff * (1 - 1e-13) - 0.9
