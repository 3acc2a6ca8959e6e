"""Strangers that estimate the other side from its offers, and bargain by the estimate."""

from math import exp, log
from random import Random
from statistics import linear_regression

from msgspec import Struct

from negotiation.strategies.strangers.ratchet import concede_to, giving, is_offered, tougher
from negotiation.strategies.tactic import direction, progress
from negotiation.view import Decision, Negotiator, View
from protocol.rulebook import BUYER

# Guesses at how far the other side can move from its opening, as shares of the list price.
_ROOMS = tuple(step / 40 for step in range(1, 21))
_MOST_SAMPLES = 5


def _curve(view: View) -> tuple[int, list[tuple[float, int]]]:
    """Their opening, and a few pairs of a time and what they had conceded by it, oldest first."""
    offers, sign = view.their_offers, direction(view)
    start, lag = (view.list_price_minor, 0) if view.side is BUYER else (offers[0].worth_minor, 1)
    sample = offers[:: -(1 + (len(offers) - 1) // _MOST_SAMPLES)][::-1]
    span = max(view.rounds - lag, 1)
    return start, [((o.round - lag) / span, sign * (start - o.worth_minor)) for o in sample]


class Learner(Struct, frozen=True):
    """Concedes along t^(1/`beta`) to the price that its kind aims at, and to `most` at most.

    The estimate may be wrong, so while their offer is beyond its limit it hedges: late on, its
    aim slides by the share `doubt` towards `most` of its room. Nor does a supplier stake a
    profitable last bid on it.
    """

    most: float
    beta: float
    doubt: float

    def aim(self, view: View) -> float:
        raise NotImplementedError

    def decide(self, view: View) -> Decision:
        time, utmost = progress(view), giving(view, self.most)
        if not view.their_offers:
            return concede_to(view, giving(view, self.most * self.doubt * time))
        if time == 1 and view.side is not BUYER and is_offered(view, utmost):
            return Decision.accept()
        aim = tougher(
            view, tougher(view, self.aim(view), utmost), view.their_offers[-1].worth_minor
        )
        if not is_offered(view, view.limit_minor):
            aim += (utmost - aim) * self.doubt * time**4
        opening = view.opening_minor
        return concede_to(view, opening + (aim - opening) * time ** (1 / self.beta))


class Bayesian(Learner, frozen=True):
    """Weighs guesses at their limit by Bayes' rule, after Zeng and Sycara (1998).

    It supposes that they concede along t^`power`, give or take `noise` of the list price, and
    aims at the price with the best expected gain.
    """

    power: float
    noise: float

    def aim(self, view: View) -> float:
        (start, curve), sign, listed = _curve(view), direction(view), view.list_price_minor
        seen = [(time**self.power, given / listed) for time, given in curve]
        square, cross = sum(x * x for x, _ in seen), sum(x * y for x, y in seen)
        rooms = [room for room in _ROOMS if room >= seen[-1][1]] or [seen[-1][1]]
        fits = [room * (cross - room * square / 2) / self.noise**2 for room in rooms]
        best, chance, gains = max(fits), 0.0, []
        for room, fit in zip(rooms[::-1], fits[::-1], strict=True):
            chance += exp(fit - best)
            price = start - sign * room * listed
            gains.append((chance * sign * (view.limit_minor - price), price))
        return max(gains)[1]


class CurveFitter(Learner, frozen=True):
    """Regresses log concession on log time, and aims at `faith` of the total that it predicts."""

    faith: float

    def aim(self, view: View) -> float:
        start, curve = _curve(view)
        total = float(curve[-1][1])
        # The logarithm of a tiny concession is mostly rounding.
        least = view.list_price_minor / 1000
        points = [(log(time), log(given)) for time, given in curve if time > 0 and given > least]
        if len({time for time, _ in points}) > 1:
            times, givens = zip(*points, strict=True)
            predicted = exp(min(linear_regression(times, givens).intercept, log(start)))
            total = max(total, self.faith * predicted)
        return start - direction(view) * total


class ZoneSplitter(Learner, frozen=True):
    """Carries their latest pace on to the deadline, to guess their limit and so the zone of
    agreement, and claims the share `claim` of that zone."""

    claim: float

    def aim(self, view: View) -> float:
        start, curve = _curve(view)
        (before, earlier), (now, given) = [(0.0, 0), *curve][-2:]
        pace = max(given - earlier, 0) / (now - before) if now > before else 0
        their_limit = start - direction(view) * (given + pace * (1 - now))
        return view.limit_minor + self.claim * (their_limit - view.limit_minor)


def draw(random: Random) -> Negotiator:
    """One learner, of a random kind and with random parameters."""
    between = random.uniform
    manner = between(0.88, 0.98), between(0.35, 1.2), between(0.6, 1)
    kinds: list[Negotiator] = [
        Bayesian(*manner, power=between(0.7, 2.5), noise=between(0.03, 0.1)),
        CurveFitter(*manner, faith=between(0.75, 1)),
        ZoneSplitter(*manner, claim=between(0.5, 0.85)),
    ]
    return random.choice(kinds)
