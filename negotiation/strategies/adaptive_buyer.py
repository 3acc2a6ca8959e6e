"""The adaptive buyer. It climbs to one well-chosen bid, and standing still earns no more than that.

That bid comes from the list price and the asks, so the climb does not show where the limit lies.
The reserve has a say only where it is unusually low or high, and the limit only at the close.
"""

from negotiation.habits import answer, mirrors, trend
from negotiation.reserve import TYPICAL_LIMIT, at_reserve
from negotiation.rivals import best_agreed_minor, best_rival_minor
from negotiation.strategies.constants import Buying
from negotiation.view import Decision, Reason, View
from protocol.rulebook import COUNTER
from protocol.seeds import draw_between

# In thousandths: the ratio by which an opening over the limit falls, as often as it takes.
_OPENING_RETREAT = (750, 850)
# Steps go over and under the pace by turns, so that an answer can be told apart from the clock.
_PROBES = (1.4, 0.6)
_ROUNDS_OF_EVIDENCE = 3
# After so many holds in a row, a supplier may be about to leave.
_HOLDS = 2
# Of the list price: the most that it gives just so that every step is at least a cent.
_MOST_IN_CENTS = 0.1
# Of the way to its aim: what it gives in a round, once suppliers are leaving.
_HASTE = 0.6
# Where costs are near the list price, its usual bid is never taken. So in this last share of the
# rounds, with no fair ask in sight, it bids this share of the lower of its reserve and the list
# price. They are not fitted: more would win a little, and tell a shrewd supplier the reserve.
_ENDGAME, _FAIR = 0.3, 0.88

_OPEN = "Open low: a supplier that matches concessions meets us halfway from here."
_MEET = "It answers concessions, so move to meet it."
_WAIT = "Its asks seem to fall by themselves, so stay under where they are heading."
_TEST = "It may take less than it asks: climb to a bid that is worth the risk of a refusal."
_RESCUE = "No fair ask is in sight, and time is short: bid for a deal."
_HURRY = "A supplier has left, and this one may too: bid now what we would bid in the end."
_MUST = "We must buy, and cannot count on another offer: climb to the limit."
_HARDENS = "It gives less when we give more, so give just enough to keep it talking."
_TOKEN = "A higher bid would buy too little, so give just enough to keep it talking."
_RIVAL = "Stay under the best rival offer."
_OUTBID = "A rival's offer is as good as our own bid, so hold."
_RESERVE = "Go no further than the reserve."
_TOO_SMALL = "This round's step comes to less than a cent, so hold."

# How far to raise the bid in this round, and why.
Step = tuple[float, str]


def decide(view: View, own: Buying) -> Decision:
    if not view.their_offers:
        return _open(view)
    if view.closing:
        if view.within_limit(view.their_offers[-1].worth_minor):
            return Decision.accept(why="Its final offer is within the limit; the best will win.")
        return Decision.walk_away(why="Its final offer is over the limit, or is ruled out.")
    is_alarmed = view.rival_left_in > own.alarm * view.rounds
    if view.must_buy and (decision := _make_sure(view, own, is_alarmed)):
        return decision
    # Only an offer that is ruled out shows the limit, and that takes many terms.
    return _haggle(view if view.valuation is None else at_reserve(view), own, is_alarmed)


def _open(view: View) -> Decision:
    price, reserve = min(view.opening_minor, view.list_price_minor), view.reserve_minor
    if view.must_buy and view.rounds == 1 and reserve < view.list_price_minor:
        return Decision.counter(reserve, why=_MUST)
    if price > view.limit_minor:
        ratio = draw_between(*_OPENING_RETREAT, view.seed, "retreat")
        while price > reserve:
            price = price * ratio // 1000
    return Decision.counter(max(min(price, reserve), 1), why=_OPEN)


def _haggle(view: View, own: Buying, is_alarmed: bool) -> Decision:
    ask, mine = view.their_offers[-1].worth_minor, view.my_offers[-1].worth_minor
    rival, left = best_rival_minor(view), view.rounds - view.round + 1
    ratio = answer(view, _ROUNDS_OF_EVIDENCE) or float(left == 1 and mirrors(view))
    if ratio > 0 and (meeting := _meeting(view, own, ratio)):
        return _bid(view, own, ((meeting - mine) / left, _MEET), rival)
    if ask <= view.reserve_minor and _is_worth_securing(view, own, is_alarmed):
        return Decision.accept(why="It may leave, and this saves more than waiting is likely to.")
    if ratio < 0 and left > 1 and not is_alarmed:
        return _bid(view, own, (0, _HARDENS), rival)
    best = ask if rival is None or ask < rival else rival
    step = _climb(view, own, best, ratio)
    if is_alarmed:
        distance = min(own.alarmed_bid * view.list_price_minor, best) - mine
        step = max(step, (distance * (_HASTE if left > 1 else 1), _HURRY))
    most = own.most_of_reserve * view.reserve_minor - mine
    return _bid(view, own, step if step[0] <= most else (most, step[1]), rival)


def _make_sure(view: View, own: Buying, is_alarmed: bool) -> Decision | None:
    """What a buyer that must buy does, unless it can count on a deal and haggle as usual."""
    ask, reserve = view.their_offers[-1].worth_minor, view.reserve_minor
    listed = view.list_price_minor
    # One rival's offer may not be enough for an order that is split.
    if not view.may_split and best_agreed_minor(view) is not None:
        return None
    rival = None if view.may_split else best_rival_minor(view)
    has_rival = rival is not None and rival <= reserve
    if ask <= reserve:
        is_fair = ask <= _FAIR * listed
        if is_alarmed or view.round == view.rounds or (is_fair and not has_rival):
            return Decision.accept(why="We must buy, and this is within the limit: secure it.")
        return None
    is_coming = not is_alarmed and ask - trend(view)[1] <= reserve - own.undercut * listed
    if has_rival or is_coming:
        return None
    if view.round < view.rounds and answer(view, _ROUNDS_OF_EVIDENCE) < 0:
        return _bid(view, own, (0, _HARDENS), None)
    share = max(_share_due(view, 1), _HASTE * is_alarmed)
    return _bid(view, own, (share * (reserve - view.my_offers[-1].worth_minor), _MUST), None)


def _climb(view: View, own: Buying, best_ask: int, ratio: float) -> Step:
    """Towards a bid between the lowest likely cost and the best price in sight."""
    listed, mine = view.list_price_minor, view.my_offers[-1].worth_minor
    expected = view.their_offers[-1].worth_minor - trend(view, max(ratio, 0))[1]
    sight, why = (expected, _WAIT) if expected < best_ask else (best_ask, _TEST)
    sight, floor = min(sight, listed), own.floor * listed
    under = sight - own.undercut * listed
    # The better the price to fall back on, the less a refusal costs, and the lower it dares to bid.
    aim = min(floor + own.reach * (sight - floor), under)
    step, left = (aim - mine) * _share_due(view, own.curve), view.rounds - view.round + 1
    if left <= max(_ENDGAME * view.rounds, 1) and sight > min(view.reserve_minor, _FAIR * listed):
        fair = min(_FAIR * min(view.reserve_minor, listed), under)
        return max((step, why), ((fair - mine) / left, _RESCUE))
    return step, why


def _meeting(view: View, own: Buying, ratio: float) -> float | None:
    """Where it would meet us by returning `ratio` of each step, if that price is a good one.

    Small answers, or large ones from an inflated start, could otherwise lead us up to the reserve.
    """
    listed, reserve, bids = view.list_price_minor, view.reserve_minor, view.my_offers
    ask, mine = view.their_offers[-1].worth_minor, bids[-1].worth_minor
    price = mine + (ask - trend(view, ratio)[1] - mine) / (1 + ratio)
    halfway = (bids[0].worth_minor + listed + 1) / 2
    good = max(halfway, own.meet * listed, _FAIR * min(reserve, listed))
    return price if price <= min(good, reserve) else None


def _is_worth_securing(view: View, own: Buying, is_alarmed: bool) -> bool:
    """Whether more would be lost if it left than is likely to be won by waiting.

    A supplier is taken to stay while it is still conceding, unless another has left.
    """
    asks, listed = view.their_offers, view.list_price_minor
    ask = asks[-1].worth_minor
    if not is_alarmed and (len(asks) <= _HOLDS or asks[-1 - _HOLDS].worth_minor != ask):
        return False
    # A generous limit must not make an ask near the list price look like a bargain.
    rival = best_agreed_minor(view) if is_alarmed else best_rival_minor(view)
    fallback = min(view.reserve_minor * TYPICAL_LIMIT, listed, rival or listed)
    hidden = max(ask - own.floor * listed, own.hidden * listed)
    return (fallback - ask) * (own.alarmed_caution if is_alarmed else own.caution) > hidden


def _share_due(view: View, curve: float) -> float:
    """This round's share of the way that is left, along a power of time."""
    steps = view.rounds - 1
    gone: float = ((view.round - 2) / steps) ** curve
    due: float = ((view.round - 1) / steps) ** curve
    return (due - gone) / (1 - gone)


def _bid(view: View, own: Buying, step: Step, rival: int | None) -> Decision:
    """The step as a move, within the reserve and under the rival, with the reason that held."""
    ask, mine = view.their_offers[-1].worth_minor, view.my_offers[-1].worth_minor
    (size, why), listed, reserve = step, view.list_price_minor, view.reserve_minor
    # Many suppliers leave a buyer that stops, or give a step for each of its own.
    if size < (token := own.token * listed / view.rounds):
        size, why = token, why if why in (_WAIT, _HARDENS) else _TOKEN
    if view.round < view.rounds:
        size *= _PROBES[view.round % 2]
    price = mine + max(round(size), listed * _MOST_IN_CENTS >= view.rounds)
    if rival is not None and rival <= price and rival <= reserve:
        price, why = (rival - 1, _RIVAL) if rival > mine else (mine, _OUTBID)
    elif price > reserve:
        price, why = reserve, _RESERVE
    elif price == mine:
        why = _TOO_SMALL
    if price >= ask:
        why = "Its ask is no more than our next bid would be, so take it."
    reason: Reason = "better_offer" if rival is not None and rival < min(ask, reserve) else ""
    return Decision(COUNTER, price, "", reason, why)
