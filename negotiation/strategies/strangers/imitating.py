"""Strangers that concede in answer to the other side."""

from random import Random

from negotiation.strategies.strangers.habit import Habit, Spot
from negotiation.strategies.tactic import sometimes


class Mirror(Habit, frozen=True):
    """Returns `ratio` of each concession, `delay` rounds late, on top of a `gift` and a `drift`."""

    ratio: float
    delay: int
    gift: float
    drift: float

    def gives(self, spot: Spot) -> float:
        received = spot.received(spot.view.rounds, self.delay)
        return self.gift + self.ratio * received + self.drift * spot.time


class Average(Habit, frozen=True):
    """Returns `ratio` of the mean of the last few concessions, up to a `most` for each round."""

    ratio: float
    window: int
    most: float

    def gives(self, spot: Spot) -> float:
        mean = spot.received(self.window) / self.window
        return spot.given + min(self.ratio * mean, self.most / spot.view.rounds)


class Counter(Habit, frozen=True):
    """Gives a step for each concession of at least `least`, whatever its size."""

    pace: float
    least: float

    def gives(self, spot: Spot) -> float:
        is_earned = spot.received(1) > self.least / spot.view.rounds
        return spot.given + is_earned * self.pace / spot.view.rounds


class Splitter(Habit, frozen=True):
    """Closes a share of the gap whenever the other side has moved."""

    pace: float

    def gives(self, spot: Spot) -> float:
        share = min(self.pace / spot.view.rounds, 0.5) * (spot.received(1) > 0)
        return spot.given + share * (spot.offer - spot.given)


def draw(random: Random) -> Habit:
    keep, settles = sometimes(random, 0.3, 0, 0.15), random.random() < 0.4
    ratio, delay = random.uniform(0.5, 1.4), random.choice((0, 0, 0, 1, 2))
    gift, drift = sometimes(random, 0.6, 0, 0.15), sometimes(random, 0.5, 0, 0.6)
    mirror = Mirror(ratio, delay, gift, drift, keep=keep, settles=settles)
    others = (
        Average(ratio, random.randint(2, 4), random.uniform(2, 5), keep=keep, settles=settles),
        Counter(random.uniform(0.8, 2), sometimes(random, 0.5, 0, 0.5), keep=keep, settles=settles),
        Splitter(random.uniform(0.7, 2.5), keep=keep, settles=settles),
    )
    return mirror if random.random() < 0.5 else random.choice(others)
