"""The adaptive buyer's price. It comes from the asks, and its reserve bounds it.

Only its answer to a final ask depends on the limit itself.
"""

from negotiation.reserve import at_reserve
from negotiation.rivals import best_rival_minor
from negotiation.strategies.tactic import position
from negotiation.view import Decision, Offer, Reason, View
from negotiation.zopa import LimitEstimate, estimate
from protocol.seeds import derive_seed, draw_between

# Of the rounds: the end, in which it tests whether a supplier takes less than it asks.
_ENDGAME = 0.3
# Of the gap between the two first prices: given unasked, as many leave a party that never moves.
_GOODWILL = 1 / 3
# Goodwill stops at this share of the list price, but is at least this share of the first gap.
_CHEAP_FLOOR, _LEAST_GOODWILL = 0.73, 0.2
# Of the goodwill: what a supplier that hardens still gets, so that its habit stays in sight.
_TOKEN = 0.3
# Of the way from a supplier's lowest likely floor to its ask: the lowest bid of a rescue.
_LOWEST_RUNG = 0.4
# Of the way from a supplier's ask to its lowest likely floor: what a false floor may be hiding.
_HIDDEN = 0.5
# In thousandths: the ratio by which an opening over the limit falls, as often as it takes.
_OPENING_RETREAT = (750, 850)
# Of two steps, one is this far over the pace and one under, so that an answer to them can be
# told apart from the clock.
_PROBE = 0.4
_SEED_BITS = 48


def decide(view: View) -> Decision:
    if not view.their_offers:
        return _open(view)
    if view.closing:
        if view.within_limit(view.their_offers[-1].worth_minor):
            return Decision.accept(why="Its final offer is within the limit; the best will win.")
        return Decision.walk_away(why="Its final offer is over the limit, or is ruled out.")
    view = at_reserve(view)
    ask, rival = view.their_offers[-1].worth_minor, best_rival_minor(view)
    ceiling = view.reserve_minor
    reason: Reason = "better_offer" if rival is not None and rival < min(ask, ceiling) else ""
    them = estimate(view)
    if _is_worth_securing(view, them, ask, rival):
        return Decision.accept(why="It seems to have little left to give: secure it.")
    mine = position(view)
    aim, purpose = _aim(view, them, mine, ask if rival is None else min(ask, rival))
    if rival is not None and rival - 1 < min(aim, ceiling):
        aim, purpose = rival - 1, "stay under the best rival ask"
    elif ceiling < aim:
        aim, purpose = ceiling, "go no further than the reserve"
    why = f"Expect a last ask of {view.money(them.last_minor)}: {purpose}."
    return Decision.counter(mine + _step(view, aim - mine), reason=reason, why=why)


def _open(view: View) -> Decision:
    price = view.opening_minor
    if price > view.limit_minor:
        ratio = draw_between(*_OPENING_RETREAT, view.seed, "retreat")
        while price > view.reserve_minor:
            price = price * ratio // 1000
    why = "Open low: a supplier that matches concessions meets us halfway from here."
    return Decision.counter(max(min(price, view.reserve_minor), 1), why=why)


def _step(view: View, distance: float) -> int:
    """This round's part of `distance`, which is to be covered by the last round."""
    left = view.rounds - view.round + 1
    if left == 1 or distance <= 0:
        return max(int(distance), 0)
    pair, second = divmod(view.round, 2)
    # The seed orders each pair after the first, or a party with a rhythm would seem to answer.
    swapped = pair > 1 and view.seed >> pair % _SEED_BITS & 1
    probe = 1 + _PROBE if second == swapped else 1 - _PROBE
    # A cent still counts as a concession, where there is a cent for every round.
    return max(round(probe * distance / left), int(distance >= left))


def _aim(view: View, them: LimitEstimate, mine: int, best_ask: int) -> tuple[float, str]:
    """The price to have reached by the last round, and what reaching it is for."""
    left = view.rounds - view.round + 1
    goodwill = _goodwill(view) * left / (view.rounds - 1)
    if them.answer:
        meeting = mine + (them.last_minor - mine) / (1 + them.answer)
        return max(meeting, mine + goodwill), "it answers concessions, so move to meet it"
    if them.hardens and left > 1:
        return mine + _TOKEN * goodwill, "it hardens when we concede, so barely move"
    aim = mine + goodwill
    if left > max(_ENDGAME * view.rounds, 1):
        return aim, "no sign that concessions pay, so give just enough to keep it talking"
    best = min(best_ask, them.last_minor)
    if view.within_limit(best):
        # Halfway is the best single bid against a floor that is equally likely anywhere between.
        test, purpose = (them.furthest_minor + best) / 2, "test whether it takes less than it asks"
    else:
        test, purpose = (
            _rescue(view, them),
            "no ask looks likely to be affordable, so bid for a deal",
        )
    # A bid above what it is about to ask would be taken, and the difference lost.
    return max(aim, min(test, them.reach_minor)), purpose


def _goodwill(view: View) -> float:
    """A high target price leaves less to give before a bid passes a cheap supplier's floor."""
    list_price, opening = view.list_price_minor, view.my_offers[0].worth_minor
    gap = list_price - opening
    return min(_GOODWILL * gap, max(_CHEAP_FLOOR * list_price - opening, _LEAST_GOODWILL * gap))


def _rescue(view: View, them: LimitEstimate) -> float:
    """A ladder of bids across the suppliers: a low rung may be taken, and the top one seldom fails.

    The top goes to the dearest, whose ask says least about its floor.
    """

    def rank(offer: Offer) -> tuple[int, int]:
        return offer.terms.total_minor, derive_seed(view.seed, "rung", offer.party)

    own = rank(view.their_offers[-1])
    dearer = sum(rank(offer) > own for offer in view.rival_offers)
    top = view.reserve_minor
    low = them.furthest_minor + _LOWEST_RUNG * (them.last_minor - them.furthest_minor)
    return top - max(top - low, 0) * dearer / max(len(view.rival_offers), 1)


def _is_worth_securing(view: View, them: LimitEstimate, ask: int, rival: int | None) -> bool:
    """Whether more would be lost if it left than is likely to be won by waiting.

    A supplier may leave in any round, so its forecast counts by its pace, not by its size.
    """
    left = view.rounds - view.round + 1
    # Early on, a pause looks just like a floor. And one that answers has more to give.
    if left > view.rounds / 2 or them.answer or ask > view.reserve_minor:
        return False
    at_stake = min(view.limit_minor, rival or view.limit_minor) - ask
    pace = (ask - them.last_minor) * view.rounds / left
    return at_stake > pace + _HIDDEN * (ask - them.furthest_minor)
