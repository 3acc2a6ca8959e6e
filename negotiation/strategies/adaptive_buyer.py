"""The adaptive buyer's price. It comes from the asks; the limit bounds it, and guides a rescue."""

from negotiation.strategies.pacing import GOODWILL, meeting_price, step
from negotiation.strategies.tactic import position
from negotiation.view import Decision, Offer, Reason, View
from negotiation.zopa import Estimate, best_rival_minor, estimate
from protocol.money import format_money
from protocol.seeds import derive_seed

# Of the rounds: the end, in which it tests whether a supplier takes less than it asks.
_ENDGAME = 0.15
# Of the limit: how far under it every bid stays, so that an accepted bid is worth having.
_SHADE = 0.015
# Goodwill stops at this share of the list price, but is at least this share of the first gap.
_CHEAP_FLOOR, _LEAST_GOODWILL = 0.73, 0.2
# Of the goodwill's pace: what even a supplier that is coming down unaided gets.
_LEAST_PACE = 0.75
# Of the way from a supplier's lowest likely floor to its ask: the lowest bid of a rescue.
_LOWEST_RUNG = 0.25
# A supplier has settled when it has cut this share of its list price, and then held for this
# share of the rounds.
_SETTLED_CUT, _SETTLED_ROUNDS = 0.1, 0.4
# An opening over the limit falls by whole steps of this ratio, which hide where the limit is.
_OPENING_RETREAT = 0.8


def decide(view: View) -> Decision:
    if not view.their_offers:
        return _open(view)
    ask, rival = view.their_offers[-1].unit_price_minor, best_rival_minor(view)
    reason: Reason = "better_offer" if rival is not None and rival < ask else ""
    if view.closing:
        if view.within_limit(ask):
            return Decision.accept(why="Its final ask is within the limit; the cheapest will win.")
        return Decision.walk_away(why="Its final ask is over the limit.")
    them = estimate(view)
    if _is_the_only_deal(view, them, ask, rival):
        why = f"It has held for {them.holds} rounds and no rival is within the limit: secure it."
        return Decision.accept(why=why)
    mine = position(view)
    aim, purpose = _aim(view, them, mine, ask if rival is None else min(ask, rival))
    ceiling = view.limit_minor * (1 - _SHADE)
    if rival is not None and rival - 1 < min(aim, ceiling):
        aim, purpose = rival - 1, "stay under the better offer"
    elif ceiling < aim:
        aim, purpose = ceiling, "go no further than just under the limit"
    why = f"Expect a last ask of {format_money(them.last_minor, view.currency)}: {purpose}."
    return Decision.counter(mine + step(view, aim - mine), reason=reason, why=why)


def _open(view: View) -> Decision:
    price = view.opening_minor
    while price > view.limit_minor:
        price = int(price * _OPENING_RETREAT)
    why = "Open low: a supplier that matches concessions meets us halfway from here."
    return Decision.counter(max(price, 1), why=why)


def _aim(view: View, them: Estimate, mine: int, best_ask: int) -> tuple[float, str]:
    """The price to have reached by the last round, and what reaching it is for."""
    if them.answer:
        return meeting_price(them, mine), "it answers concessions, so move to meet it"
    opening, left = view.my_offers[0].unit_price_minor, view.rounds - view.round + 1
    goodwill = _goodwill(view.list_price_minor, opening)
    least = mine + _LEAST_PACE * goodwill * left / view.rounds
    aim = max(min(opening + goodwill, them.last_minor), least)
    if left > max(_ENDGAME * view.rounds, 1):
        return aim, "concessions buy nothing, so give only enough to keep it talking"
    best = min(best_ask, them.last_minor)
    if view.within_limit(best):
        # Halfway is the best single bid against a floor that is equally likely anywhere between.
        test, purpose = (them.furthest_minor + best) / 2, "test whether it takes less than it asks"
    else:
        test, purpose = _rescue(view, them), "no ask looks affordable, so bid for a deal"
    # A bid above what it is about to ask would be taken, and the difference lost.
    return max(aim, min(test, them.reach_minor)), purpose


def _goodwill(list_price: int, opening: int) -> float:
    """A high target price leaves less to give before a bid passes a cheap supplier's floor."""
    gap = list_price - opening
    return min(GOODWILL * gap, max(_CHEAP_FLOOR * list_price - opening, _LEAST_GOODWILL * gap))


def _rescue(view: View, them: Estimate) -> float:
    """A ladder of bids across the suppliers: a low rung may be taken, and the top one seldom fails.

    The top goes to the dearest, whose ask says least about its floor.
    """

    def rank(offer: Offer) -> tuple[int, int]:
        return offer.terms.total_minor, derive_seed(view.seed, "rung", offer.party)

    own = rank(view.their_offers[-1])
    dearer = sum(rank(offer) > own for offer in view.rival_offers)
    top = view.limit_minor * (1 - _SHADE)
    low = them.furthest_minor + _LOWEST_RUNG * (them.last_minor - them.furthest_minor)
    return top - max(top - low, 0) * dearer / max(len(view.rival_offers), 1)


def _is_the_only_deal(view: View, them: Estimate, ask: int, rival: int | None) -> bool:
    """Waiting on a settled supplier gains little, and loses the purchase if that one leaves."""
    return (
        them.holds >= max(_SETTLED_ROUNDS * view.rounds, 2)
        and ask <= (1 - _SETTLED_CUT) * view.list_price_minor
        and view.within_limit(ask)
        and (rival is None or not view.within_limit(rival))
    )
