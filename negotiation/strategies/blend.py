"""A negotiator with a dial for each habit, and a population that draws the dials from the seed."""

from functools import lru_cache
from random import Random
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from negotiation.strategies.tactic import (
    direction,
    position,
    progress,
    propose,
    sometimes,
    their_concession,
)
from negotiation.strategies.time_based import Beta, Share
from negotiation.view import Decision, View
from protocol.seeds import derive_seed, draw_between

_THOUSAND = 1000

OfList = Annotated[float, Meta(gt=0, le=2)]


class Blend(Struct, forbid_unknown_fields=True):
    """Concedes by the clock and in answer to concessions. Its *room* is from opening to limit."""

    beta: Beta = 1.0
    clock: Share = 1.0
    """The share of its room that time alone wins from it."""
    mirror: Share = 0.0
    """The share of the other side's concessions that it returns."""
    keep: Share = 0.0
    """The share of its room that its own offers never give away."""
    bluff: Share = 0.0
    """How much of the rest of its room it gives up to accept an offer, by the last round."""
    noise: Share = 0.0
    """The largest slip in an offer, as a share of its room."""
    insult: Share = 1.0
    """It leaves at an offer that misses its limit by more than this share of the limit."""
    token: Share = 0.0
    """It leaves when three concessions add up to less than this share of the list price."""
    hazard: Share = 0.0
    """About the chance that it leaves for no reason, over the whole negotiation."""
    opening: OfList | None = None
    """Where it opens, as a share of the list price, in place of the scenario's opening."""
    stop: OfList | None = None
    """The share of the list price that its own offers never pass."""
    ultimatum: Share | None = None
    """Its last offer is their latest, moved its own way by this share of the list price."""
    trend: Annotated[float, Meta(ge=0, le=10)] = 0.0
    """How many more concessions like their latest the ultimatum counts on."""
    shade: Share = 0.0
    """The share of the way from its stop, or its ultimatum, to its limit that it also gives."""

    def decide(self, view: View) -> Decision:
        if self.opening or self.stop:
            view = replace(view, opening_minor=self._opening_minor(view))
        if not view.their_offers or view.closing:
            return propose(view, view.opening_minor)
        if self._leaves(view):
            return Decision.walk_away()
        sign, theirs = direction(view), view.their_offers[-1].worth_minor
        room = max(sign * (view.limit_minor - view.opening_minor), 0)
        received = sign * (view.their_offers[0].worth_minor - theirs)
        given = self.clock * room * progress(view) ** (1 / self.beta) + self.mirror * received
        given += self.noise * room * (2 * _chance(view, "noise") - 1)
        if self.ultimatum is not None and view.round == view.rounds:
            expected = self.trend * max(their_concession(view) or 0, 0)
            demand = expected + self.ultimatum * view.list_price_minor
            given = self._given_at(view, theirs - sign * demand)
        if self.stop:
            given = min(given, self._given_at(view, self.stop * view.list_price_minor))
        given = max(
            min(given, (1 - self.keep) * room), sign * (position(view) - view.opening_minor)
        )
        acceptable = given + self.bluff * (room - given) * progress(view) ** 2
        if sign * (theirs - view.opening_minor) <= acceptable and view.within_limit(theirs):
            return Decision.accept()
        return propose(view, view.opening_minor + sign * round(given))

    def _opening_minor(self, view: View) -> int:
        listed, tougher = view.list_price_minor, min if direction(view) > 0 else max
        opening = self.opening * listed if self.opening else view.opening_minor
        return max(round(tougher(opening, self.stop * listed) if self.stop else opening), 1)

    def _given_at(self, view: View, price: float) -> float:
        """How far from its opening that price is, once it is shaded."""
        sign = direction(view)
        spare = max(sign * (view.limit_minor - price), 0)
        return sign * (price - view.opening_minor) + self.shade * spare

    def _leaves(self, view: View) -> bool:
        sign, offers = direction(view), view.their_offers
        theirs = offers[-1].worth_minor
        if sign * (theirs - view.limit_minor) > self.insult * view.limit_minor:
            return True
        if self.token and len(offers) >= 4:
            received = sign * (offers[-4].worth_minor - theirs)
            if received < self.token * view.list_price_minor:
                return True
        return self.hazard > 0 and _chance(view, "leave") < self.hazard / view.rounds


class Generated(Struct, forbid_unknown_fields=True):
    """A `Blend` whose dials are drawn from the run's seed."""

    def decide(self, view: View) -> Decision:
        return _generate(view.seed).decide(view)


@lru_cache(maxsize=256)
def _generate(seed: int) -> Blend:
    random = Random(derive_seed(seed, "blend"))

    mirror = sometimes(random, 0.4, 0.3, 1.0)
    return Blend(
        beta=2 ** random.uniform(-3, 2),
        clock=sometimes(random, 0.8 if mirror else 0.2, 0.0, 0.5, otherwise=1.0),
        mirror=mirror,
        keep=sometimes(random, 0.5, 0.0, 0.3),
        bluff=sometimes(random, 0.4, 0.3, 1.0),
        noise=sometimes(random, 0.4, 0.0, 0.05),
        insult=sometimes(random, 0.3, 0.25, 0.4, otherwise=1.0),
        token=sometimes(random, 0.3, 0.002, 0.015),
        hazard=sometimes(random, 0.3, 0.0, 0.5),
    )


def _chance(view: View, purpose: str) -> float:
    return draw_between(0, _THOUSAND - 1, view.seed, purpose, str(view.round)) / _THOUSAND
