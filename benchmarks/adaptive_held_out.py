"""Suppliers that the adaptive buyer was not tuned on. Tuning against them would spoil the test.

Each draws a way to ask, a way to accept and a way to leave. Prices here are shares of the
supplier's room: 1 is list price and 0 is cost.
"""

import math
from itertools import pairwise
from random import Random

from higgle import Decision, View

ASKING = ("decay", "wave", "ticks", "partial", "near", "sealed", "greedy", "cliff")
ACCEPTING = ("at_ask", "at_ask", "threshold", "sinking", "whim")
LEAVING = ("never", "never", "never", "ultimatum", "called_away", "stalled")


class HeldOut:
    def __init__(self, asking: str | None = None) -> None:
        self._asking = asking
        self._random: Random | None = None

    def decide(self, view: View) -> Decision:
        if self._random is None:
            self._draw(view.seed)
        room = max(view.list_price_minor - view.limit_minor, 1)
        bids = [(offer.unit_price_minor - view.limit_minor) / room for offer in view.their_offers]
        # An ultimatum runs its whole course by a deadline of its own.
        last = math.ceil(self._deadline * view.rounds)
        time = min(view.round / last, 1)
        wanted = getattr(self, f"_{self._asking}")(bids, time)
        self._ask = max(min(wanted, self._ask), self._margin)
        if bids[-1] >= min(self._ask, self._threshold(time)):
            return Decision.accept()
        if view.round > last or self._leaves(bids, view.rounds):
            return Decision.walk_away()
        return Decision.counter(view.limit_minor + round(self._ask * room))

    def _draw(self, seed: int) -> None:
        self._random = random = Random(seed)
        drawn = random.choice(ASKING)
        self._asking = self._asking or drawn
        self._accepting, self._leaving = random.choice(ACCEPTING), random.choice(LEAVING)
        self._a, self._b, self._private = random.random(), random.random(), random.random()
        self._margin = random.choice((0, 0.05, 0.15)) * random.random()
        deadline = random.uniform(0.5, 0.95)
        self._deadline = deadline if self._leaving == "ultimatum" else 1
        self._ask = 1.0

    def _threshold(self, time: float) -> float:
        private = self._margin + 0.3 * self._private
        if self._accepting == "threshold" or self._asking == "sealed":
            return private
        if self._accepting == "sinking":
            return self._margin + (self._ask - self._margin) * (1 - 0.7 * time)
        if self._accepting == "whim" and self._random.random() < 0.25 * time:
            return private
        return self._ask

    def _leaves(self, bids: list[float], rounds: int) -> bool:
        if self._leaving == "called_away":
            return self._random.random() < 0.6 / rounds
        patience = 2 + int(4 * self._private)
        stalled = len(bids) > patience and bids[-1] <= bids[-1 - patience]
        return self._leaving == "stalled" and stalled

    def _decay(self, bids: list[float], time: float) -> float:
        """Falls exponentially, fast at first."""
        return math.exp(-(1.5 + 4 * self._a) * time)

    def _wave(self, bids: list[float], time: float) -> float:
        """Comes down in surges, with noise."""
        turn = 2 * math.pi * (1 + int(3 * self._a))
        noise = self._random.gauss(0, 0.04 * self._b)
        return 1 - time + math.sin(turn * time) / turn + noise

    def _ticks(self, bids: list[float], time: float) -> float:
        """Follows an exponential curve that steepens, in coarse ticks."""
        rate, tick = 1 + 5 * self._a, 0.05 + 0.15 * self._b
        return tick * math.ceil((1 - math.expm1(rate * time) / math.expm1(rate)) / tick)

    def _partial(self, bids: list[float], time: float) -> float:
        """Returns part of each concession a round late, and drifts a little."""
        received = bids[max(len(bids) - 2, 0)] - bids[0]
        return 1 - (0.3 + 0.6 * self._a) * received - 0.4 * self._b * time

    def _near(self, bids: list[float], time: float) -> float:
        """Does not move until the bid is near its cost, and then comes to meet it."""
        if bids[-1] < 0.1 - 0.5 * self._a:
            return self._ask
        return self._ask - (0.15 + 0.35 * self._b) * (self._ask - max(bids[-1], 0))

    def _sealed(self, bids: list[float], time: float) -> float:
        """Gives one token cut, and takes any bid over a private threshold."""
        return 1 - 0.2 * self._a

    def _greedy(self, bids: list[float], time: float) -> float:
        """Raises its goal by a share of the buyer's largest concession, and of their sum."""
        largest = max((after - before for before, after in pairwise(bids)), default=0)
        goal = self._a * largest + 0.4 * self._b * (bids[-1] - bids[0])
        return 1 - (1 - min(goal, 1)) * math.sin(time * math.pi / 2)

    def _cliff(self, bids: list[float], time: float) -> float:
        """Glides towards a floor that is false, and drops from it late."""
        floor = 0.25 + 0.5 * self._a
        if time >= 0.75 + 0.25 * self._b:
            return 0.0
        return floor + (1 - floor) / (1 + 20 * time)
