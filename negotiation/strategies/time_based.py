"""Negotiators that concede by the clock."""

from typing import Annotated

from msgspec import Meta, Struct

from negotiation.strategies.tactic import direction, progress, propose
from negotiation.view import Decision, View

Beta = Annotated[float, Meta(ge=0.01, le=100)]
Share = Annotated[float, Meta(ge=0, le=1)]


class TimeBased(Struct, forbid_unknown_fields=True):
    """Goes from opening to limit along (t/T)^(1/beta): Faratin, Sierra and Jennings, 1998."""

    beta: Beta = 1.0

    def decide(self, view: View) -> Decision:
        span = view.limit_minor - view.opening_minor
        return propose(view, view.opening_minor + round(span * progress(view) ** (1 / self.beta)))


class Boulware(TimeBased):
    """Gives almost nothing until the deadline is near."""

    beta: Beta = 0.25


class Conceder(TimeBased):
    """Gives most of its room at once."""

    beta: Beta = 3.0


class Holder(Struct, forbid_unknown_fields=True):
    """Goes to within `margin` of its limit over the first third of the rounds, and then holds."""

    margin: Share = 2 / 104

    def decide(self, view: View) -> Decision:
        sign = direction(view)
        room = sign * (view.limit_minor - view.opening_minor) - self.margin * view.list_price_minor
        given = round(max(room, 0) * min(3 * progress(view), 1))
        return propose(view, view.opening_minor + sign * given)


class Walker(TimeBased):
    """Linear, but leaves at an insulting offer, or after three token concessions in a row."""

    insult: Share = 0.3
    token: Share = 0.2 / 104

    def decide(self, view: View) -> Decision:
        sign = direction(view)
        recent = [offer.worth_minor for offer in view.their_offers[-4:]]
        if recent and sign * (recent[-1] - view.limit_minor) > self.insult * view.limit_minor:
            return Decision.walk_away()
        token = round(self.token * view.list_price_minor)
        if len(recent) == 4 and all(sign * (recent[i] - recent[i + 1]) < token for i in range(3)):
            return Decision.walk_away()
        return super().decide(view)
