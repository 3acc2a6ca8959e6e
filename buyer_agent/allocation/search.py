"""The search for the cheapest split award: first over sets of suppliers, then within a set."""

from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.model import Model, Ranking, covering
from buyer_agent.allocation.problem import Allocation, OutOfTimeError, Problem
from buyer_agent.allocation.relaxation import Floor, Relaxation
from buyer_agent.allocation.rules import suppliers_of

# Up to this many lots, HiGHS is quick to choose the suppliers too.
FEW_LOTS = 150
# After this many sets have looked as good as each other, HiGHS is given all the rest at once.
MOST_SETS = 12
# After this many dives that found no set with enough stock, HiGHS is asked if there is one.
# Sets of only a few suppliers are sooner tried one by one.
FRUITLESS_DIVES, FEW_SUPPLIERS = 60, 4
STEPS, CAREFUL_STEPS = 25, 100


class Branch(NamedTuple):
    """The awards to all of the `sure` suppliers and any of the `maybe`, by their places."""

    bound: float
    number: int
    sure: list[int]
    maybe: list[int]
    floor: Floor


class Search:
    """Branch and bound. Its `_open` branches are yet to be divided, and the `_ready` to be solved.

    Costs here are the ranks that `Ranking` gives.
    """

    def __init__(self, problem: Problem, limit: Limit, known: Allocation | None) -> None:
        self._problem, self._limit = problem, limit
        self._suppliers, self._ranking = suppliers_of(problem), Ranking(problem)
        self._open: list[Branch] = []
        self._ready: list[Branch] = []
        self._numbers = count()
        self._best: Allocation | None = None
        self._rank = self._aim = self._unsolved = inf
        if known:
            self._keep(known)

    def run(self) -> Allocation | None:
        problem = self._problem
        lots = sum([len(quote.lots) for quote in problem.quotes])
        if lots <= FEW_LOTS or len(self._suppliers) <= problem.max_suppliers:
            self._award(set(), set(range(len(self._suppliers))), 0)
        else:
            self._choose_suppliers()
        if self._best is None:
            if self._unsolved < inf:
                raise OutOfTimeError
            return None
        is_cheapest = self._unsolved >= self._rank - self._rank % self._ranking.per_grain - 0.5
        gap = 0 if is_cheapest else 1 - self._unsolved / self._rank
        return Allocation(self._best.parts, float(gap))

    def _keep(self, award: Allocation) -> None:
        """A branch is now of use only if its floor, which has no tie-breaks, is under `_aim`.

        An equal cost is sought only where an offer could take the place of a quote.
        """
        offers, per_grain = self._problem.offers, self._ranking.per_grain
        self._best, self._rank = award, self._ranking.of_award(award)
        seeks_tie = offers and not all(part in offers for part in award.parts)
        self._aim = self._rank - self._rank % per_grain + 0.5 - (0 if seeks_tie else per_grain)
        for branches in self._open, self._ready:
            branches[:] = sorted([branch for branch in branches if branch.bound < self._aim])

    def _award(self, sure: set[int], maybe: set[int], bound: float) -> None:
        names = self._suppliers
        is_sure = {names[place]: place in sure for place in sure | maybe}
        model = Model(self._problem, self._ranking, is_sure)
        answer = model.program.minimise(self._limit, self._rank)
        if answer.values:
            award = model.award(answer.values)
            assert award, "the program allows only what the rules do"
            self._keep(award)
        self._unsolved = min(self._unsolved, max(bound, answer.bound))

    def _choose_suppliers(self) -> None:
        relaxation = Relaxation(self._problem, self._ranking, self._suppliers)
        waiting, ready, limit = self._open, self._ready, self._limit
        self._add(waiting, 0, [], list(range(len(self._suppliers))), relaxation.start)
        # In the last third of the work, a set is solved as soon as it is found.
        reserve, dives, sets = limit.work_left / 3, 0, 0
        while (waiting or ready) and not limit.is_reached(has_award=bool(self._best)):
            if ready and (not waiting or ready[0] < waiting[0] or limit.work_left < reserve):
                sets += 1
                group = [heappop(ready)]
                if sets > MOST_SETS:
                    group, ready[:], waiting[:] = group + ready + waiting, [], []
                sure = set.intersection(*[set(branch.sure) for branch in group])
                anyone = {place for branch in group for place in branch.sure + branch.maybe}
                self._award(sure, anyone, min(group).bound)
                continue
            self._dive(heappop(waiting), relaxation)
            dives += 1
            is_fruitless = dives == FRUITLESS_DIVES and not (ready or sets or self._best)
            if is_fruitless and waiting and self._problem.max_suppliers > FEW_SUPPLIERS:
                self._cover(waiting[0])
        self._unsolved = min([self._unsolved] + [branch.bound for branch in waiting + ready])

    def _cover(self, lowest: Branch) -> None:
        values, bound = covering(self._problem, self._suppliers).minimise(self._limit)
        if values:
            chosen = [place for place, value in enumerate(values) if value]
            self._add(self._ready, lowest.bound, [], chosen, lowest.floor)
        elif bound == inf:
            self._open.clear()

    def _add(
        self, to: list[Branch], bound: float, sure: list[int], maybe: list[int], floor: Floor
    ) -> None:
        if bound < self._aim:
            heappush(to, Branch(bound, next(self._numbers), sure, maybe, floor))

    def _dive(self, branch: Branch, relaxation: Relaxation) -> None:
        """Take the most promising supplier again and again, and keep the branches without each."""
        bound, number, sure, maybe, floor = branch
        aim = self._ready[0].bound if self._ready else self._aim
        while True:
            room = self._problem.max_suppliers - len(sure)
            maybe = maybe if room else []
            steps = STEPS if maybe and (number or sure) else CAREFUL_STEPS
            floor = relaxation.raised(floor, sure, maybe, aim, steps, self._limit)
            bound = max(bound, floor.cost)
            if bound >= aim:
                return self._add(self._open, bound, sure, maybe, floor)
            worths = floor.worths
            maybe = sorted(maybe, key=worths.__getitem__)
            is_needed = len(sure) < relaxation.fewest
            if len(maybe) <= room or not (is_needed or worths[maybe[room - 1]] < 0):
                return self._add(self._ready, bound, sure, maybe, floor)
            without = floor.cost - worths[maybe[0]] + min(worths[maybe[room]], 0)
            self._add(self._open, max(bound, without), sure, maybe[1:], floor)
            sure, maybe = [*sure, maybe[0]], maybe[1:]
