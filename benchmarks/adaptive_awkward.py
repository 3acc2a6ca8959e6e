"""Awkward suppliers to develop the adaptive buyer against. `adaptive_held_out.py` is the test.

Each draws a way to ask, a way to accept and a way to leave. None shares a formula with the panel
or with `generated`. Prices here are shares of the supplier's room: 1 is list price and 0 is cost.
"""

import math
from random import Random

from higgle import Decision, View

ASKING = ("splitter", "s_curve", "stairs", "echo", "false_floor", "erratic", "shark", "stone")
ACCEPTING = ("at_ask", "at_ask", "near_ask", "last_minute")
LEAVING = ("never", "never", "never", "own_deadline", "bored", "affronted")


class Awkward:
    def __init__(self, asking: str | None = None) -> None:
        self._asking = asking
        self._random: Random | None = None

    def decide(self, view: View) -> Decision:
        random = self._random or self._draw(view.seed)
        room = max(view.list_price_minor - view.limit_minor, 1)
        bids = [(offer.unit_price_minor - view.limit_minor) / room for offer in view.their_offers]
        time = view.round / view.rounds
        if self._leaves(view, bids, time):
            return Decision.walk_away()
        wanted = getattr(self, f"_{self._asking}")(bids, time, view.rounds)
        self._ask = max(min(wanted, self._ask), self._margin)
        if bids[-1] >= self._threshold(time):
            return Decision.accept()
        spoken = min(self._ask + abs(random.gauss(0, self._jitter)), 1)
        price = view.limit_minor + round(spoken * room)
        last = view.my_offers[-1].unit_price_minor if view.my_offers else price
        return Decision.counter(min(price, last))

    def _draw(self, seed: int) -> Random:
        self._random = random = Random(seed)
        drawn = random.choice(ASKING)
        self._asking = self._asking or drawn
        self._accepting, self._leaving = random.choice(ACCEPTING), random.choice(LEAVING)
        self._a, self._b, self._temper = random.random(), random.random(), random.random()
        self._margin = random.choice((0, random.uniform(0, 0.2)))
        self._jitter = random.choice((0, 0, 0.02))
        self._ask = 1.0
        return random

    def _threshold(self, time: float) -> float:
        if time == 1 and (self._accepting == "last_minute" or self._asking == "stone"):
            return self._margin / 2
        return max(self._ask - 0.12, 0) if self._accepting == "near_ask" else self._ask

    def _leaves(self, view: View, bids: list[float], time: float) -> bool:
        if self._leaving == "own_deadline":
            return time > 0.7 + 0.4 * self._temper
        if self._leaving == "bored" and time > 0.5:
            return bids[-1] - bids[0] < (0.05 + 0.2 * self._temper) * time * (1 - bids[0])
        if self._leaving == "affronted":
            bid = view.their_offers[-1].unit_price_minor
            return bid < (0.5 + 0.15 * self._temper) * view.list_price_minor
        return False

    def _splitter(self, bids: list[float], time: float, rounds: int) -> float:
        """Closes a fixed share of the gap each round."""
        return self._ask - (0.5 + 1.5 * self._a) / rounds * (self._ask - bids[-1])

    def _s_curve(self, bids: list[float], time: float, rounds: int) -> float:
        """Slow, then fast, then slow."""
        return 1 / (1 + math.exp((8 + 10 * self._b) * (time - 0.3 - 0.5 * self._a)))

    def _stairs(self, bids: list[float], time: float, rounds: int) -> float:
        """A few large cuts, with holds between them."""
        steps = 2 + int(4 * self._a)
        return 1 - math.floor(time * steps) / steps * (0.7 + 0.3 * self._b)

    def _echo(self, bids: list[float], time: float, rounds: int) -> float:
        """Returns the mean of the last few concessions, up to a most per round."""
        recent = bids[-2 - int(3 * self._a) :]
        mean = (recent[-1] - recent[0]) / max(len(recent) - 1, 1)
        return self._ask - min((0.6 + 0.9 * self._b) * mean, 3 / rounds)

    def _false_floor(self, bids: list[float], time: float, rounds: int) -> float:
        """Drops to a price that it acts as if it could not beat, and beats it at the very end."""
        plateau = 0.3 + 0.4 * self._a
        return max(1 - 4 * time, plateau) if time < 0.9 + 0.1 * self._b else 0.3 * plateau

    def _erratic(self, bids: list[float], time: float, rounds: int) -> float:
        """Cuts of random size at random times."""
        random = self._random
        cuts = random.random() < 0.3 + 0.5 * self._a
        return self._ask - cuts * random.expovariate(rounds / 2)

    def _shark(self, bids: list[float], time: float, rounds: int) -> float:
        """Reads a concession as weakness, and gives less for it."""
        conceded = bids[-1] - bids[-2] if len(bids) > 1 else 0
        return self._ask - max((1 + self._a) / rounds - (0.5 + self._b) * conceded, 0)

    def _stone(self, bids: list[float], time: float, rounds: int) -> float:
        """Barely moves, and takes any profitable bid in the last round."""
        return 1 - 0.3 * self._a * math.sqrt(time)
