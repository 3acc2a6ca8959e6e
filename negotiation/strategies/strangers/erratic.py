"""Negotiators in whose moves chance or mood has a large part.

`depth` is the most that one gives away of the room from its opening to its limit.
"""

from dataclasses import dataclass
from random import Random

from negotiation.strategies.strangers.ratchet import give_or_settle
from negotiation.strategies.tactic import progress, their_concession
from negotiation.view import Decision, Negotiator, View
from protocol.seeds import draw_between

_FACES = 1_000_000


def _roll(view: View, purpose: str, moment: int) -> float:
    """From 0 to 1, and the same whenever it is asked again."""
    return draw_between(0, _FACES - 1, view.seed, view.counterparty, purpose, str(moment)) / _FACES


@dataclass(frozen=True)
class RandomTrader:
    """Draws a price that makes no loss, about `quotes` times in all and in the last round."""

    depth: float
    quotes: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        is_awake = time >= 1 or _roll(view, "wake", view.round) < self.quotes / view.rounds
        # The toughest prices drop out of the draw as time runs short.
        low = 0.7 * time
        share = low + (1 - low) * _roll(view, "price", view.round)
        return give_or_settle(view, self.depth * share if is_awake else 0)


@dataclass(frozen=True)
class Noisy:
    """Means to concede along a curve, and misses it by up to `noise` either way."""

    depth: float
    power: float
    noise: float

    def decide(self, view: View) -> Decision:
        miss = self.noise * (2 * _roll(view, "miss", view.round) - 1)
        share = min(self.depth * progress(view) ** self.power + miss, self.depth)
        return give_or_settle(view, max(share, 0))


@dataclass(frozen=True)
class Moody:
    """Has warm spells, in which it concedes, and sulks, which are likelier if they stand still."""

    depth: float
    spells: int
    warmth: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        warmth = self.warmth / 2 if their_concession(view) == 0 else self.warmth
        is_warm = _roll(view, "mood", int(time * self.spells)) < warmth
        return give_or_settle(view, self.depth * time if is_warm or time >= 1 else 0)


@dataclass(frozen=True)
class Impulsive:
    """Stands still between lurches of random size, which come at random moments."""

    depth: float
    lurches: int

    def decide(self, view: View) -> Decision:
        time, lurches = progress(view), range(self.lurches)
        sizes = [0.2 + _roll(view, "size", lurch) for lurch in lurches]
        given = sum(sizes[lurch] for lurch in lurches if _roll(view, "when", lurch) < time)
        return give_or_settle(view, self.depth * given / sum(sizes))


def draw(random: Random) -> Negotiator:
    between, depth = random.uniform, random.uniform(0.8, 0.99)
    kinds: list[Negotiator] = [
        RandomTrader(depth, between(2, 5)),
        Noisy(depth, between(1, 3), between(0.08, 0.22)),
        Moody(depth, random.randint(4, 8), between(0.4, 0.75)),
        Impulsive(depth, random.randint(2, 5)),
    ]
    return random.choice(kinds)
