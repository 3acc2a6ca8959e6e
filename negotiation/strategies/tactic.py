"""What the built-in negotiators share. Each of them plays either side."""

from random import Random

from negotiation.view import Decision, Reason, View
from protocol.rulebook import BUYER, COUNTER


def direction(view: View) -> int:
    """The sign of a concession: a buyer goes up, and a supplier comes down."""
    return 1 if view.side is BUYER else -1


def position(view: View) -> int:
    return view.my_offers[-1].worth_minor if view.my_offers else view.opening_minor


def their_concession(view: View) -> int | None:
    """How far the other side last moved towards us, once it has made two offers."""
    offers = view.their_offers
    if len(offers) < 2:
        return None
    return direction(view) * (offers[-2].worth_minor - offers[-1].worth_minor)


def progress(view: View) -> float:
    """From 0 to 1. The buyer opens at 0; the supplier's list price was its move at 0."""
    if view.side is BUYER:
        return (view.round - 1) / max(view.rounds - 1, 1)
    return view.round / view.rounds


def propose(view: View, price: int, reason: Reason = "") -> Decision:
    """Name `price`, or the limit if that comes first. At the close, take what is within it."""
    if view.closing:
        worthwhile = view.within_limit(view.their_offers[-1].worth_minor)
        return Decision.accept() if worthwhile else Decision.walk_away()
    limit = view.limit_minor
    is_beyond = price > limit if view.side is BUYER else price < limit
    return Decision(COUNTER, limit if is_beyond else price, "", reason)


def sometimes(
    random: Random, chance: float, low: float, high: float, otherwise: float = 0.0
) -> float:
    """With this chance, a draw between the two."""
    return random.uniform(low, high) if random.random() < chance else otherwise
