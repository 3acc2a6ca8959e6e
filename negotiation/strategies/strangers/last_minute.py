"""Strangers that give little or nothing until the deadline."""

from random import Random

from negotiation.strategies.strangers.habit import Habit, Spot
from negotiation.strategies.tactic import sometimes


class Wall(Habit, frozen=True):
    """Drifts by `drift` at most, and from the time `opens` takes any offer that leaves `keep`."""

    drift: float
    opens: float

    def gives(self, spot: Spot) -> float:
        return self.drift * spot.time

    def takes(self, spot: Spot) -> float:
        return 1 - self.keep if spot.time >= self.opens else 0.0


class Cliff(Habit, frozen=True):
    """Drifts by `drift` at most, and from the time `opens` falls straight to its last price."""

    drift: float
    opens: float

    def gives(self, spot: Spot) -> float:
        fallen = (spot.time - self.opens) / (1 - self.opens)
        return max(self.drift * spot.time, (1 - self.keep) * fallen)


def draw(random: Random) -> Habit:
    drift, keep = sometimes(random, 0.5, 0, 0.4), sometimes(random, 0.4, 0, 0.15)
    if random.random() < 0.5:
        return Wall(drift, 1 - sometimes(random, 0.4, 0, 0.2), keep=keep)
    return Cliff(drift, random.uniform(0.75, 0.99), keep=keep)
