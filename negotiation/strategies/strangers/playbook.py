"""Negotiators that follow a firm's sales or purchasing script.

`depth` is the share of the room, from the opening to the limit, that the script may give away.
"""

from dataclasses import dataclass
from random import Random

from negotiation.strategies.strangers.ratchet import give_or_settle, is_offered
from negotiation.strategies.tactic import direction, position, progress
from negotiation.view import Decision, Negotiator, View


@dataclass(frozen=True)
class Shrinking:
    """Makes a few planned concessions, each `ratio` of the last, to signal that the end is near."""

    depth: float
    steps: int
    ratio: float
    done_by: float

    def decide(self, view: View) -> Decision:
        made = min(int(self.steps * progress(view) / self.done_by), self.steps)
        return give_or_settle(
            view, self.depth * (1 - self.ratio**made) / (1 - self.ratio**self.steps)
        )


@dataclass(frozen=True)
class Tiers:
    """Has a price for each level of authority, and escalates only while the gap is wide."""

    depth: float
    levels: int
    near: float

    def decide(self, view: View) -> Decision:
        level = min(1 + int(self.levels * progress(view)), self.levels) if view.their_offers else 0
        if is_offered(view, position(view) + direction(view) * self.near * view.list_price_minor):
            return Decision.accept()
        return give_or_settle(view, self.depth * level / self.levels)


@dataclass(frozen=True)
class Sweetener:
    """Defends its price with a trickle, and keeps one large concession to close with."""

    depth: float
    trickle: float
    closes_at: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        return give_or_settle(view, self.depth if time >= self.closes_at else self.trickle * time)


@dataclass(frozen=True)
class GiveToGet:
    """Pays `rate` for all the ground they have given, and late on offers to split what is left."""

    depth: float
    rate: float
    splits_at: float

    def decide(self, view: View) -> Decision:
        room = view.limit_minor - view.opening_minor
        if not view.their_offers or direction(view) * room <= 0:
            return give_or_settle(view, 0)
        first, last = view.their_offers[0].worth_minor, view.their_offers[-1].worth_minor
        share = 0.1 + self.rate * (first - last) / room
        if progress(view) >= self.splits_at:
            share = max(share, (share + (last - view.opening_minor) / room) / 2)
        return give_or_settle(view, min(share, self.depth))


def draw(random: Random) -> Negotiator:
    between, depth = random.uniform, random.uniform(0.75, 0.97)
    kinds: list[Negotiator] = [
        Shrinking(depth, random.randint(3, 6), between(0.45, 0.8), between(0.6, 1)),
        Tiers(depth, random.randint(3, 5), between(0.005, 0.02)),
        Sweetener(depth, between(0.2, 0.55), between(0.75, 0.97)),
        GiveToGet(depth, between(0.5, 1.1), between(0.65, 0.9)),
    ]
    return random.choice(kinds)
