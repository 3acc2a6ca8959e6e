"""A quick floor under the cost of any award to a set of suppliers, by Lagrangian relaxation.

The demand is dropped, and a supplier is instead paid a reward for each line, less a toll on its
share. Each then sells what pays, and the best few are taken. Any rewards and tolls give a true
floor, and moving them towards meeting the demand raises it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.model import Ranking
from buyer_agent.allocation.problem import Problem
from buyer_agent.allocation.rules import (
    fewest_suppliers,
    share_limit,
    ticks,
    tiers_of,
    usable_offers,
    weight_of,
)

Floats = NDArray[np.float64]

# The part of each step's direction that the next keeps, which damps zigzags.
MOMENTUM = 0.6
# About how many seconds a step takes, and how many each price adds.
STEP_WORK, PRICE_WORK = 6e-5, 5e-9


class Floor(NamedTuple):
    """A `cost` that no award is under, and what taking each supplier adds to it: its worth."""

    cost: float
    worths: Floats
    rewards: Floats
    tolls: Floats


# From rewards and tolls to their floor, how short each line is, and how far over each share.
Response = Callable[[Floats, Floats], tuple[Floor, Floats, Floats]]


class Relaxation:
    """Each bid is a row. A whole line counts as 1, and a lot sells any part at its best price."""

    def __init__(self, problem: Problem, ranking: Ranking, suppliers: list[str]) -> None:
        offers = usable_offers(problem)
        wanted = np.array([line.quantity for line in problem.demand], float)
        names = [quote.supplier for quote in problem.quotes] + [offer.supplier for offer in offers]
        self._owners = np.array([suppliers.index(name) for name in names], np.intp)
        self.fewest, self._most = fewest_suppliers(problem), problem.max_suppliers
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
        # Steps are in proportion to a line's lowest quote, or else its part of the largest offer.
        lowest = np.where(self._prices > 0, self._prices, np.inf).min(axis=0, initial=np.inf)
        part = self._fixed.max(initial=1) * wanted / wanted.sum()
        self._scales = np.where(lowest < np.inf, lowest, part)
        self.start = Floor(0, np.zeros(len(suppliers)), self._scales, np.zeros(len(suppliers)))

    def raised(
        self, floor: Floor, sure: list[int], maybe: list[int], aim: float, steps: int, limit: Limit
    ) -> Floor:
        """A floor for awards to all of the `sure` and some of the `maybe`. It stops at `aim`."""
        limit.work_left -= 4 * STEP_WORK
        respond = self._response(sure, maybe)
        if respond is None:
            return floor._replace(cost=np.inf)
        scales, total = self._scales, self._scales.sum()
        toll_scale = total / max(self._loads.sum(), 1)
        best, rewards, tolls = floor._replace(cost=-np.inf), floor.rewards, floor.tolls
        short, over = np.zeros_like(rewards), np.zeros_like(tolls)
        pace, stalled = 1.0, 0
        for _ in range(steps):
            limit.work_left -= STEP_WORK + PRICE_WORK * len(scales) * len(sure + maybe)
            floor, now_short, now_over = respond(rewards, tolls)
            best, stalled = (floor, 0) if floor.cost > best.cost else (best, stalled + 1)
            if stalled > 2:
                pace, stalled = pace / 2, 0
            short, over = now_short + MOMENTUM * short, now_over + MOMENTUM * over
            over[(tolls == 0) & (over < 0)] = 0
            size = (scales * short**2).sum() + toll_scale * (over**2).sum()
            if floor.cost >= aim or size < 1e-9:
                break
            step = pace * (min(aim * 1.002, max(best.cost, total) * 1.03) - floor.cost) / size
            rewards = rewards + step * scales * short
            tolls = np.maximum(tolls + step * toll_scale * over, 0)
        return best

    def _response(self, sure: list[int], maybe: list[int]) -> Response | None:
        """How these suppliers answer rewards and tolls, or None if they plainly fall short."""
        rows = np.isin(self._owners, sure + maybe)
        owners, fixed, stocks = self._owners[rows], self._fixed[rows], self._stocks[rows]
        prices, loads, room = self._prices[rows], self._loads, self._most - len(sure)
        is_sure = np.isin(owners, sure)
        others = stocks[~is_sure]
        most = stocks[is_sure].sum(0) + np.minimum(room * others.max(0, initial=0), others.sum(0))
        if most.min() < 1 - 1e-12 or len(sure + maybe) < self.fewest:
            return None
        inside, outside = np.array(sure, np.intp), np.array(maybe, np.intp)
        # An offer sells all of its lines, whether they pay or not.
        ceilings = np.where(self._is_offer[rows], np.inf, 0)[:, None]
        has_share = loads.any()
        is_needed = np.arange(min(room, len(maybe))) < self.fewest - len(sure)

        def respond(rewards: Floats, tolls: Floats) -> tuple[Floor, Floats, Floats]:
            margins = prices - rewards
            if has_share:
                margins += tolls[owners, None] * loads
            sold = stocks * (margins < ceilings)
            values = fixed + np.einsum("ij,ij->i", sold, margins) - tolls[owners]
            worths, over = np.full_like(tolls, np.inf), np.zeros_like(tolls)
            np.minimum.at(worths, owners, values)
            rivals = outside[np.argsort(worths[outside], kind="stable")[:room]]
            taken = np.concatenate([inside, rivals[is_needed | (worths[rivals] < 0)]])
            chosen = sold[((owners == taken[:, None]) & (values == worths[owners])).argmax(1)]
            over[taken] = (chosen * loads).sum(1) - 1
            cost = rewards.sum() + worths[taken].sum()
            return Floor(cost, worths, rewards, tolls), 1 - chosen.sum(0), over

        return respond
