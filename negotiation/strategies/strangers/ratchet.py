"""How a stranger that thinks in prices turns the one that it wants into a move."""

from negotiation.strategies.tactic import direction, position, propose
from negotiation.view import Decision, View
from protocol.rulebook import BUYER


def giving(view: View, share: float) -> float:
    """The price that gives away this share of the room between the opening and the limit."""
    return view.opening_minor + share * (view.limit_minor - view.opening_minor)


def tougher(view: View, one: float, other: float) -> float:
    """Whichever price is better for this side."""
    return min(one, other) if view.side is BUYER else max(one, other)


def is_offered(view: View, price: float) -> bool:
    """Whether their last offer is within the limit, and as good as `price` or better."""
    if not view.their_offers:
        return False
    theirs = view.their_offers[-1].worth_minor
    return view.within_limit(theirs) and direction(view) * (price - theirs) >= 0


def concede_to(view: View, price: float) -> Decision:
    """Move towards `price`: never backwards, past the limit, or above a rival's ask."""
    named = min([round(price), *(offer.worth_minor for offer in view.rival_offers)])
    named = (max if view.side is BUYER else min)(named, position(view))
    return Decision.accept() if is_offered(view, named) else propose(view, named)


def give_or_settle(view: View, share: float) -> Decision:
    """Give this share of the room. In the last round, any offer within the limit beats no deal."""
    if view.round >= view.rounds and is_offered(view, view.limit_minor):
        return Decision.accept()
    return concede_to(view, giving(view, share))
