"""A quick floor under the cost of any award to a set of suppliers, by Lagrangian relaxation.

The demand is dropped, and a supplier is instead paid a reward for each line, less a toll on its
share. Each then sells what pays, and the best few are taken. Any rewards and tolls give a true
floor, and moving them towards meeting the demand raises it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from buyer_agent.allocation.model import Ranking
from buyer_agent.allocation.problem import Problem
from buyer_agent.allocation.rules import share_limit, ticks, tiers_of, usable_offers, weight_of

Floats = NDArray[np.float64]

# The part of each step's direction that the next keeps, which damps zigzags.
MOMENTUM = 0.6


class Floor(NamedTuple):
    """A `cost` that no award is under, and the `worths`, lowest best, of the suppliers in it."""

    cost: float
    worths: Floats
    rewards: Floats
    tolls: Floats


class Relaxation:
    """Each bid is a row. Lines count as one unit, and a lot sells any part at its best price."""

    def __init__(self, problem: Problem, ranking: Ranking, suppliers: list[str]) -> None:
        offers = usable_offers(problem)
        wanted = np.array([line.quantity for line in problem.demand], float)
        names = [quote.supplier for quote in problem.quotes] + [offer.supplier for offer in offers]
        self._owners = np.array([suppliers.index(name) for name in names], np.intp)
        self._count, self._most = len(suppliers), problem.max_suppliers
        self._is_offer = np.arange(len(names)) >= len(problem.quotes)
        self._fixed = np.zeros(len(names))
        self._prices, self._stocks = np.zeros((2, len(names), len(wanted)))
        for row, quote in enumerate(problem.quotes):
            shipping = min([lot.shipping_minor for lot in quote.lots], default=0)
            self._fixed[row] = ranking.of_ticks(ticks(shipping))
            for lot in quote.lots:
                if tiers := tiers_of(problem, lot):
                    best = min([price for _, _, price in tiers])
                    self._prices[row, lot.line] = ranking.of_ticks(ticks(best))
                    self._stocks[row, lot.line] = tiers[-1][1]
        for row, offer in enumerate(offers, len(problem.quotes)):
            self._fixed[row] = ranking.of_ticks(ticks(offer.cost_minor))
            self._stocks[row, list(offer.quantities)] = list(offer.quantities.values())
        self._prices *= wanted
        self._stocks /= wanted
        self._loads = np.zeros(len(wanted))
        if share := share_limit(problem):
            for place, line in enumerate(problem.demand):
                self._loads[place] = weight_of(problem, {place: line.quantity}) / share
        self._scales = self._typical_costs(wanted)
        self.step_work = 4e-5 + 5e-9 * self._stocks.size
        self.start = Floor(0, np.zeros(self._count), self._scales, np.zeros(self._count))

    def _typical_costs(self, wanted: Floats) -> Floats:
        """Each line's lowest quoted cost, or else its part by quantity of the largest offer."""
        lowest = np.where(self._prices > 0, self._prices, np.inf).min(axis=0, initial=np.inf)
        spread = max(self._fixed.max(initial=0), 1) * wanted / wanted.sum()
        return np.where(lowest < np.inf, lowest, spread)

    def raised(
        self, floor: Floor, sure: list[int], maybe: list[int], aim: float, steps: int
    ) -> Floor:
        """A floor for awards to all of the `sure` and some of the `maybe`. It stops at `aim`."""
        rows = np.isin(self._owners, sure + maybe)
        inside, outside = np.array(sure, np.intp), np.array(maybe, np.intp)
        owners, fixed, stocks = self._owners[rows], self._fixed[rows], self._stocks[rows]
        prices, scales, loads = self._prices[rows], self._scales, self._loads
        room = self._most - len(sure)
        is_sure = np.isin(owners, sure)
        others = stocks[~is_sure]
        most = stocks[is_sure].sum(0) + np.minimum(room * others.max(0, initial=0), others.sum(0))
        if most.min() < 1 - 1e-12 or loads.sum() > len(sure) + min(room, len(maybe)) + 1e-9:
            return floor._replace(cost=np.inf)
        ceilings = np.where(self._is_offer[rows], np.inf, 0)[:, None]
        has_share, toll_scale = loads.any(), scales.sum() / max(loads.sum(), 1)
        best = floor._replace(cost=-np.inf)
        rewards, tolls = floor.rewards, floor.tolls
        short, over = np.zeros_like(rewards), np.zeros_like(tolls)
        pace, stalled = 1.0, 0
        for _ in range(steps):
            margins = prices - rewards
            if has_share:
                margins += tolls[owners, None] * loads
            sold = stocks * (margins < ceilings)
            values = fixed + np.einsum("ij,ij->i", sold, margins) - tolls[owners]
            worths = np.full(self._count, np.inf)
            np.minimum.at(worths, owners, values)
            rivals = outside[np.argsort(worths[outside], kind="stable")[:room]]
            taken = np.concatenate([inside, rivals[worths[rivals] < 0]])
            cost = rewards.sum() + worths[taken].sum()
            stalled += 1
            if cost > best.cost:
                best, stalled = Floor(cost, worths, rewards, tolls), 0
            if cost >= aim:
                break
            if stalled > 2:
                pace, stalled = pace / 2, 0
            chosen = sold[((owners == taken[:, None]) & (values == worths[owners])).argmax(1)]
            short = 1 - chosen.sum(0) + MOMENTUM * short
            if has_share:
                over *= MOMENTUM
                over[taken] += (chosen * loads).sum(1) - 1
                over[(tolls == 0) & (over < 0)] = 0
            size = (scales * short**2).sum() + toll_scale * (over**2).sum()
            if size < 1e-9:
                break
            step = pace * (min(aim * 1.002, max(best.cost, scales.sum()) * 1.03) - cost) / size
            rewards = rewards + step * scales * short
            tolls = np.maximum(tolls + step * toll_scale * over, 0)
        return best
