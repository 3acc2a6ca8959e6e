"""Negotiators that concede in answer to the other side. Steps are shares of the list price."""

from msgspec import Struct

from negotiation.strategies.tactic import direction, position, propose, their_concession
from negotiation.strategies.time_based import Share
from negotiation.view import Decision, View


class TitForTat(Struct, forbid_unknown_fields=True):
    """Gives `first_step`, then mirrors each concession: Faratin, Sierra and Jennings, 1998."""

    first_step: Share = 2 / 104

    def decide(self, view: View) -> Decision:
        if not view.their_offers:
            return propose(view, view.opening_minor)
        step = their_concession(view)
        if step is None:
            step = round(self.first_step * view.list_price_minor)
        return propose(view, position(view) + direction(view) * max(step, 0))


class Micro(Struct, forbid_unknown_fields=True):
    """Gives one small step at first, and one for each concession, whatever its size."""

    step: Share = 1.2 / 104

    def decide(self, view: View) -> Decision:
        if not view.their_offers:
            return propose(view, view.opening_minor)
        concession = their_concession(view)
        earned = concession is None or concession > 0
        # Counted from the opening, so that rounding to cents does not add up on a cheap item.
        step = max(self.step * view.list_price_minor, 1)
        steps = round(abs(position(view) - view.opening_minor) / step) + earned
        return propose(view, view.opening_minor + direction(view) * round(steps * step))
