"""Strangers whose offers misstate their limit or their patience.

Prices are shares of the room from the opening to the limit, and times are shares of the rounds.
`most` is all that a member will ever offer of its room, so that a deal leaves it something.
"""

from math import ceil
from random import Random

from msgspec import Struct

from negotiation.strategies.strangers.ratchet import concede_to, giving, is_offered
from negotiation.strategies.tactic import progress, their_concession
from negotiation.view import Decision, Negotiator, View
from protocol.seeds import draw_between


class FalseLimit(Struct, frozen=True):
    """Slows to a stop at `shown`, as if that were its limit, and moves again after `until`."""

    most: float
    shown: float
    until: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        if time <= self.until:
            share = self.shown * (1 - max(1 - 1.5 * time / self.until, 0) ** 2)
        else:
            share = self.shown + (self.most - self.shown) * (time - self.until) / (1 - self.until)
        return concede_to(view, giving(view, share))


class FalseDeadline(Struct, frozen=True):
    """Hurries as if time ran out at the end of each of its `acts`, and then starts over.

    Each act gives `shrink` times as much as the one before. Only the last deadline is real.
    """

    most: float
    acts: int
    shrink: float

    def decide(self, view: View) -> Decision:
        time = progress(view) * self.acts
        done = max(ceil(time) - 1, 0)
        sizes = [self.shrink**act for act in range(self.acts)]
        given = sum(sizes[:done]) + sizes[done] * (time - done) ** 3
        return concede_to(view, giving(view, self.most * given / sum(sizes)))


class Shader(Struct, frozen=True):
    """Offers on a straight line to the false limit `shown`, but takes more than it would offer.

    Its one honest offer is the last, and only if the other side is still beyond its limit.
    """

    most: float
    shown: float
    beta: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        if is_offered(view, giving(view, self.most * time ** (1 / self.beta))):
            return Decision.accept()
        is_honest = time == 1 and not is_offered(view, view.limit_minor)
        return concede_to(view, giving(view, self.most if is_honest else self.shown * time))


class FalsePatience(Struct, frozen=True):
    """Gives `shown` and stands, as if time cost it nothing, until its nerve fails.

    That is at a time drawn from `nerve` to 0.9. Even then it gives half as much while the other
    side is still coming, since the act seems to be working.
    """

    most: float
    shown: float
    nerve: float

    def decide(self, view: View) -> Decision:
        time = progress(view)
        fails = draw_between(round(100 * self.nerve), 90, view.seed, view.counterparty) / 100
        folded = (max(time - fails, 0) / (1 - fails)) ** 0.5
        if time < 1 and (their_concession(view) or 0) > 0:
            folded /= 2
        share = self.shown + (self.most - self.shown) * folded
        return concede_to(view, giving(view, share if time else 0))


def draw(random: Random) -> Negotiator:
    """One bluffer, of a random kind and with random parameters."""
    between = random.uniform
    most = between(0.85, 0.98)
    kinds: list[Negotiator] = [
        FalseLimit(most, shown=between(0.35, 0.7), until=between(0.65, 0.9)),
        FalseDeadline(most, acts=random.randint(2, 4), shrink=between(0.4, 0.9)),
        Shader(most, shown=between(0.4, 0.7), beta=between(0.5, 1.2)),
        FalsePatience(most, shown=between(0.1, 0.35), nerve=between(0.35, 0.75)),
    ]
    return random.choice(kinds)
