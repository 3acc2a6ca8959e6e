"""Strangers that concede by the clock, and may be gone before it runs out."""

from random import Random

from negotiation.strategies.strangers.habit import Habit, Spot
from negotiation.strategies.tactic import sometimes


class Hurried(Habit, frozen=True):
    """It has a `deadline` of its own, at which it takes what it can and leaves.

    It has given all that it will by the time `spent`, which may be too late.
    """

    beta: float
    deadline: float
    spent: float

    def gives(self, spot: Spot) -> float:
        return float((1 - self.keep) * min(spot.time / self.spent, 1) ** (1 / self.beta))

    def takes(self, spot: Spot) -> float:
        return float(self.leaves(spot))

    def leaves(self, spot: Spot) -> bool:
        return spot.time > self.deadline


class Final(Habit, frozen=True):
    """Reaches its last price by the time `by`, holds it for `patience` more, and leaves."""

    by: float
    patience: float

    def gives(self, spot: Spot) -> float:
        return (1 - self.keep) * spot.time / self.by

    def leaves(self, spot: Spot) -> bool:
        return spot.time > self.by + self.patience


class Flighty(Habit, frozen=True):
    """`hazard` is about the chance that it is called away, over the whole negotiation."""

    beta: float
    hazard: float

    def gives(self, spot: Spot) -> float:
        return float((1 - self.keep) * spot.time ** (1 / self.beta))

    def leaves(self, spot: Spot) -> bool:
        return spot.chance(self.hazard / spot.view.rounds)


def draw(random: Random) -> Habit:
    beta, keep = 2 ** random.uniform(-1.5, 1.5), sometimes(random, 0.4, 0, 0.15)
    deadline = random.uniform(0.45, 0.95)
    kinds = (
        Hurried(beta, deadline, deadline, keep=keep),
        Hurried(1.5 * beta, deadline, 1),
        Final(random.uniform(0.15, 0.7), random.uniform(0.1, 0.3), keep=keep),
        Flighty(beta, random.uniform(0.2, 0.9), keep=keep),
    )
    return random.choice(kinds)
