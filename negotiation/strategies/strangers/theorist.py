"""Negotiators that play a strategy from bargaining theory, with a guess for the other's limit."""

from dataclasses import dataclass
from math import exp
from random import Random

from negotiation.strategies.strangers.ratchet import concede_to, giving, is_offered
from negotiation.strategies.tactic import direction, position, progress
from negotiation.view import Decision, Negotiator, View

_THINNEST_PIE = 0.08


def _gain(view: View, price: float) -> float:
    """What a price leaves this side, as a share of what its opening would."""
    room = direction(view) * (view.limit_minor - view.opening_minor)
    return direction(view) * (view.limit_minor - price) / max(room, 1)


def _shown(view: View) -> float:
    """What their last offer leaves this side."""
    return _gain(view, view.their_offers[-1].worth_minor) if view.their_offers else 0


def _pie(view: View, prior: float) -> float:
    """The surplus that it believes in. Delay moves that from `prior` to what they have shown."""
    shown = max(_shown(view), _THINNEST_PIE)
    return shown + max(prior - shown, 0) * (1 - progress(view) ** 2)


def _claim(view: View, gain: float) -> Decision:
    return concede_to(view, giving(view, 1 - gain))


@dataclass(frozen=True)
class Rubinstein:
    """Asks for the proposer's equilibrium share, and takes what is worth as much as waiting.

    `mine` and `theirs` are discount rates over the whole negotiation.
    """

    prior: float
    mine: float
    theirs: float

    def decide(self, view: View) -> Decision:
        own, other = exp(-self.mine / view.rounds), exp(-self.theirs / view.rounds)
        gain = _pie(view, self.prior) * (1 - other) / (1 - own * other)
        if is_offered(view, giving(view, 1 - own * gain)):
            return Decision.accept()
        return _claim(view, gain)


@dataclass(frozen=True)
class Zeuthen:
    """Concedes when it can bear less risk of conflict than they can, or than the clock brings."""

    prior: float
    steps: int

    def decide(self, view: View) -> Decision:
        mine, shown = _gain(view, position(view)), max(_shown(view), 0)
        if not view.their_offers or mine <= shown:
            return _claim(view, mine)
        pie, gap = _pie(view, self.prior), mine - shown
        my_risk, their_risk = gap / mine, gap / max(pie - shown, gap)
        if my_risk <= their_risk:
            mine -= gap * min(self.steps / view.rounds, 0.5)
        return _claim(view, min(mine, max(shown, _THINNEST_PIE, 1 - progress(view) ** 4)))


@dataclass(frozen=True)
class Screener:
    """Skims: its margin falls by a constant factor to `last`, so the keenest settle first."""

    last: float

    def decide(self, view: View) -> Decision:
        return _claim(view, self.last ** progress(view))


def draw(random: Random) -> Negotiator:
    between = random.uniform
    kinds: list[Negotiator] = [
        Rubinstein(between(0.8, 1.3), between(0.2, 0.6), between(0.5, 1.5)),
        Zeuthen(between(0.7, 1.2), random.randint(1, 3)),
        Screener(between(0.06, 0.25)),
    ]
    return random.choice(kinds)
