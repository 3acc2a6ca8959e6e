"""Two habits that the other side's offers show: what time wins from it, and what we do.

They are read on every move of a default negotiator, so each looks at a few offers only, however
long the negotiation is. Amounts are concessions, so they have one sign for either side.
"""

from math import log

from negotiation.view import View
from protocol.rulebook import BUYER

# The curve goes through their latest offer, and the one at this share of the time gone by.
_ANCHOR = 0.85
_STEEPEST = 12.0
# An answer counts when it is this many standard errors from none, and large enough to matter.
_STANDARD_ERRORS, _LEAST_ANSWER, _MOST_ANSWER = 2.0, 0.15, 2.0
_ROUNDING_VARIANCE = 0.5


def trend(view: View, answer: float = 0.0) -> tuple[float, float]:
    """The power of time that it concedes by, and what it will still give if that goes on.

    What it gave in `answer` to our concessions is left out. Call it once they have made an offer.
    """
    theirs, is_buyer = view.their_offers, view.side is BUYER
    # A supplier's list price was its first move.
    now = len(theirs) - (not is_buyer)
    first = view.list_price_minor if is_buyer else theirs[0].worth_minor
    then, latest, sign = int(now * _ANCHOR), theirs[-1].worth_minor, 1 if is_buyer else -1
    so_far: float = sign * (first - latest)
    earlier: float = sign * (first - theirs[then - is_buyer].worth_minor) if then else 0
    if answer:
        mine = view.my_offers
        so_far -= answer * sign * (mine[now - 1].worth_minor - mine[0].worth_minor)
        earlier -= answer * sign * (mine[max(then - 1, 0)].worth_minor - mine[0].worth_minor)
    if so_far <= earlier or so_far <= 0:
        return 0.0, 0.0
    if not then:
        power = 1.0
    elif earlier <= 0 or (power := log(so_far / earlier) / log(now / then)) > _STEEPEST:
        power = _STEEPEST
    coming: float = so_far * ((1 + (view.rounds - len(theirs)) / now) ** power - 1)
    # A hold is evidence that the curve has met a limit, though it may be only a pause.
    return power, coming / 2 if then and theirs[-2].worth_minor == latest else coming


def mirrors(view: View) -> bool:
    """Whether it has given just what we have since its first offer, which few steps can show."""
    theirs, mine = view.their_offers, view.my_offers
    given = mine[-1].worth_minor - mine[0].worth_minor
    returned = theirs[0].worth_minor - theirs[-1].worth_minor
    return abs(returned - given) < _LEAST_ANSWER * abs(given)


def answer(view: View, rounds: int) -> float:
    """What it gives for each unit that we give, over so many rounds. Under zero, it hardens.

    It is the slope of their steps on ours. Taking changes of step removes a steady drift.
    """
    theirs, mine = view.their_offers, view.my_offers
    if (count := min(rounds, len(mine) - 1)) < 3:
        return 0.0
    given = mine[-1].worth_minor - mine[-3].worth_minor
    returned = theirs[-3].worth_minor - theirs[-1].worth_minor
    if given * returned <= 0:
        return 0.0
    ours_squared = product = theirs_squared = 0
    a, b = mine[-1].worth_minor, mine[-2].worth_minor
    c, d = theirs[-1].worth_minor, theirs[-2].worth_minor
    for back in range(-3, -count - 2, -1):
        ours, others = mine[back].worth_minor, theirs[back].worth_minor
        x, y = a - 2 * b + ours, 2 * d - c - others
        ours_squared += x * x
        product += x * y
        theirs_squared += y * y
        a, b, c, d = b, ours, d, others
    if abs(product) <= _LEAST_ANSWER * ours_squared:
        return 0.0
    slope = product / ours_squared
    variance = (theirs_squared / ours_squared - slope * slope) / (count - 2)
    # On a cheap item, rounding to cents alone can look like an answer.
    if slope * slope < _STANDARD_ERRORS**2 * max(variance, _ROUNDING_VARIANCE / ours_squared):
        return 0.0
    # They cannot be returning more than they have lately given in all.
    return min(slope, returned / given, _MOST_ANSWER)
