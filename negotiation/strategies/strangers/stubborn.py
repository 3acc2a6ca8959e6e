"""Strangers whose own offers stop early, though they may take less than they ask."""

from random import Random

from negotiation.strategies.strangers.habit import Habit, Spot
from negotiation.strategies.tactic import sometimes


class Sealed(Habit, frozen=True):
    """Makes one `cut`. It accepts at a private threshold, which slides from `first` to `last`."""

    cut: float
    first: float
    last: float

    def gives(self, spot: Spot) -> float:
        return self.cut

    def takes(self, spot: Spot) -> float:
        return self.first + (self.last - self.first) * spot.time


class Firm(Habit, frozen=True):
    """Goes to its price by the time `by`, and stays there."""

    by: float

    def gives(self, spot: Spot) -> float:
        return (1 - self.keep) * spot.time / self.by


class Aloof(Habit, frozen=True):
    """Waits for an offer that is `serious`, and then closes a share of the gap each round."""

    serious: float
    share: float

    def gives(self, spot: Spot) -> float:
        if spot.offer > self.serious:
            return 0.0
        return spot.given + self.share * (spot.offer - spot.given)


def draw(random: Random) -> Habit:
    cut, last = sometimes(random, 0.6, 0, 0.4), 1 - sometimes(random, 0.7, 0, 0.25)
    settles, slack = random.random() < 0.3, sometimes(random, 0.5, 0, 0.3)
    kinds = (
        Sealed(cut, last, last),
        Sealed(cut, random.uniform(0.3, 0.8), last),
        Firm(random.uniform(0.05, 0.5), keep=random.uniform(0, 0.4), slack=slack, settles=settles),
        Aloof(random.uniform(1, 1.6), random.uniform(0.15, 0.5), settles=settles),
    )
    return random.choice(kinds)
