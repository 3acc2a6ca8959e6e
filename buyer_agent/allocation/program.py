"""An integer program that is solved exactly, though HiGHS works in floats and to a tolerance."""

from math import inf
from operator import mul
from typing import NamedTuple

from buyer_agent.allocation.highs import Box, Row, Sum, optimise
from buyer_agent.allocation.limit import Limit

# How far a whole solution is sought on each side of a fractional one.
NEARBY = 6
FRACTION = 1e-4
# From here up a single unit is within HiGHS's tolerance, and its cuts can remove the best solution.
HUGE = 10**6
# Up to this many variables, branching without cuts is quick enough to check it.
CHECKED = 600


class Answer(NamedTuple):
    """The best solution found. Any that is better, and below the cutoff, costs `bound` or more."""

    values: list[int] | None
    bound: float


class Program:
    """Whole variables from zero up, with whole coefficients, whose cost is to be least."""

    def __init__(self) -> None:
        self.costs: list[int] = []
        self._highs: list[int] = []
        self._is_loose: list[bool] = []
        self._rows: list[Row] = []

    def variable(self, cost: int = 0, high: int = 1, *, is_loose: bool = False) -> int:
        """A loose one is first left to come out whole by itself, which is many times faster."""
        self.costs.append(cost)
        self._highs.append(high)
        self._is_loose.append(is_loose)
        return len(self.costs) - 1

    def require(self, terms: Sum, low: float = -inf, high: float = inf) -> None:
        self._rows.append((terms, low, high))

    def minimise(self, limit: Limit, cutoff: float = inf) -> Answer:
        """The cheapest solution that costs less than `cutoff`."""
        size = len(self.costs)
        box = Box([0] * size, self._highs, self._is_loose)
        answer = self._branch(box, limit, cutoff)
        if size > CHECKED or not any(HUGE <= low == high for _, low, high in self._rows):
            return answer
        cutoff = self._cost(answer.values) if answer.values else cutoff
        check = self._branch(box._replace(is_loose=[True] * size), limit.part(1 / 4), cutoff)
        return Answer(check.values or answer.values, max(check.bound, answer.bound))

    def _branch(self, whole: Box, limit: Limit, cutoff: float) -> Answer:
        """Where HiGHS's answer is not exactly right, divide the box and ask again."""
        best, unsolved = None, inf
        boxes = [(0.0, whole)]
        while boxes:
            bound, box = boxes.pop()
            if _rules_out(bound, cutoff):
                continue
            if limit.is_reached(has_award=cutoff < inf):
                unsolved = min(unsolved, bound)
                continue
            had_work = limit.work_left > 0
            point, least, is_final = optimise(self.costs, self._rows, box, limit, cutoff)
            bound = max(bound, least)
            values = point and self._whole_near(point, box, limit)
            if values and (cost := self._cost(values)) < cutoff:
                best, cutoff = values, cost
            if _rules_out(bound, cutoff):
                continue
            is_empty_handed = cutoff == inf
            if had_work and is_empty_handed and not is_final:
                limit.work_left = 0
                smaller = [box]
            elif point and (is_final or is_empty_handed):
                smaller = self._divided(point, box, inf if is_empty_handed else limit.work_left)
            else:
                smaller = []
            boxes += [(bound, each) for each in smaller]
            unsolved = unsolved if smaller else min(unsolved, bound)
        return Answer(best, inf if _rules_out(unsolved, cutoff) else unsolved)

    def _cost(self, values: list[int]) -> int:
        return sum(map(mul, self.costs, values))

    def _broken(self, values: list[int]) -> list[Sum]:
        return [
            terms
            for terms, low, high in self._rows
            if not low <= sum([values[variable] * terms[variable] for variable in terms]) <= high
        ]

    def _whole_near(self, point: list[float], box: Box, limit: Limit) -> list[int] | None:
        """An exact solution at the point, or else one that differs a little in loose variables."""
        values = box.rounded(point)
        if not self._broken(values):
            return values
        if all(box.is_loose):
            return None
        uneven = {each for each, value in enumerate(values) if abs(point[each] - value) > FRACTION}
        linked = [terms for terms, low, high in self._rows if low == high and uneven & terms.keys()]
        for moving in set().union(*linked), range(len(values)):
            near = Box(values.copy(), values.copy(), [False] * len(values))
            for each in moving:
                if self._is_loose[each]:
                    near.lows[each] = max(values[each] - NEARBY, 0)
                    near.highs[each] = min(values[each] + NEARBY, self._highs[each])
            found = optimise(self.costs, self._rows, near, limit, inf, nodes=200).point
            if found and not self._broken(whole := near.rounded(found)):
                return whole
        return None

    def _divided(self, point: list[float], box: Box, work: float) -> list[Box]:
        """Boxes that hold all of this one's solutions, and in which HiGHS cannot err as it did.

        There are none if that would take too much of the `work`.
        """
        values = box.rounded(point)
        errors = [abs(exact - value) for exact, value in zip(point, values, strict=True)]
        if max(errors) > FRACTION and any(box.is_loose) and not all(box.is_loose):
            strict = box._replace(is_loose=[False] * len(values))
            return [strict] if strict.work < work / 10 else []
        blame = [
            (errors[variable] * abs(factor), abs(factor), variable)
            for terms in self._broken(values) or [dict(enumerate(self.costs))]
            for variable, factor in terms.items()
            if box.lows[variable] < box.highs[variable]
        ]
        if not blame:
            return []
        culprit = max(blame)[-1]
        return box.around(culprit, values[culprit])


def _rules_out(bound: float, cutoff: float) -> bool:
    """Whether no whole cost is at or over the bound and under the cutoff, as far as floats tell."""
    return bound == inf or bound > cutoff * (1 - 1e-14) - 0.9
