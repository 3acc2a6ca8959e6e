"""Strangers that concede by the clock, whatever the other side does."""

from math import ceil, exp, expm1
from random import Random

from negotiation.strategies.strangers.habit import Habit, Spot
from negotiation.strategies.tactic import sometimes


class Power(Habit, frozen=True):
    beta: float

    def gives(self, spot: Spot) -> float:
        return float((1 - self.keep) * spot.time ** (1 / self.beta))


class Exponential(Habit, frozen=True):
    """A `rate` above zero saves its concessions for the end."""

    rate: float

    def gives(self, spot: Spot) -> float:
        return expm1(self.rate * spot.time) / expm1(self.rate)


class Logistic(Habit, frozen=True):
    """Slow, then fast around `middle`, then slow."""

    middle: float
    steepness: float

    def gives(self, spot: Spot) -> float:
        return 1 / (1 + exp(self.steepness * (self.middle - spot.time)))


class Stairs(Habit, frozen=True):
    """A few large cuts, with holds between them."""

    steps: int

    def gives(self, spot: Spot) -> float:
        return (ceil(spot.time * (self.steps + 1)) - 1) / self.steps


class Erratic(Habit, frozen=True):
    """Catches up with a straight line in some rounds, and holds in the rest."""

    often: float

    def gives(self, spot: Spot) -> float:
        return spot.time if spot.time == 1 or spot.chance(self.often) else 0.0


def draw(random: Random) -> Habit:
    keep, slack = sometimes(random, 0.4, 0, 0.2), sometimes(random, 0.25, 0, 0.15)
    rate = random.choice((-1, 1)) * random.uniform(1, 6)
    power = Power(2 ** random.uniform(-3, 2), keep=keep, slack=slack)
    others = (
        Exponential(rate, keep=keep, slack=slack),
        Logistic(random.uniform(0.3, 0.7), random.uniform(10, 18), keep=keep, slack=slack),
        Stairs(random.randint(2, 6), keep=keep, slack=slack),
        Erratic(random.uniform(0.3, 0.8), keep=keep, slack=slack),
    )
    return power if random.random() < 0.5 else random.choice(others)
