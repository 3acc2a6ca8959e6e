"""What the other side's offers say about its limit, and so about the zone of probable agreement.

Each of their concessions is read as part answer to ours, and part the clock's doing. The answer
is found by regression. The clock's part is carried on to the deadline along a power curve.
Everything here is a function of one `View`, and works for either side.
"""

from math import log
from operator import attrgetter, neg

from msgspec import Struct

from negotiation.rivals import best_rival_minor
from negotiation.strategies.tactic import direction
from negotiation.view import View
from protocol.rulebook import BUYER

# Rounds of evidence for the regression. Older rounds may be from before they reached a limit.
_WINDOW = 10
# An answer counts when it is this many standard errors from none, and large enough to matter.
_STANDARD_ERRORS, _LEAST_ANSWER, _MOST_ANSWER = 2.0, 0.15, 2.0
# Hardening takes more proof: a party that is wrongly starved of concessions may leave.
_STANDARD_ERRORS_TO_HARDEN = 4.0
_ROUNDING_VARIANCE = 0.5
# The curve goes through their latest offer, and the one at this share of the time gone by.
_ANCHOR = 0.75
_STEEPEST = 12.0
_LATE_CURVE = 1.5
# Before any evidence, a party's limit is taken to be within this share of the list price
# from its first price.
_WIDEST_ROOM = 0.3

_WORTH = attrgetter("worth_minor")


class LimitEstimate(Struct, frozen=True, gc=False):
    """The other side's limit probably lies between `nearest_minor` and `furthest_minor`."""

    nearest_minor: int
    """Its limit, if that stops it a quarter of the way to its likely last offer."""
    last_minor: int
    """Its likely last offer, if we concede no more."""
    reach_minor: int
    """How far that offer could go, if the forecast errs in our favour."""
    furthest_minor: int
    """How far its limit could be, if it also keeps something back."""
    answer: float
    """What it gives for each unit that we give. At 0, conceding buys nothing."""
    hardens: bool
    """Whether it gives less when we give more."""
    curve: float
    """The power of time that it concedes by: over 1, it saves its concessions for the deadline."""
    holds: int
    """How many rounds in a row it has not moved."""


def estimate(view: View) -> LimitEstimate:
    """Call it once the other side has made an offer."""
    sign = direction(view)
    # Signed so that their prices fall and ours rise. `theirs[k]` answers `mine[k - 1]`.
    theirs, mine = [*map(_WORTH, view.their_offers)], [*map(_WORTH, view.my_offers)]
    left = view.rounds - len(theirs)
    if view.side is BUYER:
        theirs.insert(0, view.list_price_minor)
    else:
        theirs, mine = [*map(neg, theirs)], [*map(neg, mine)]
    first, latest, now = theirs[0], theirs[-1], len(theirs) - 1
    slope = _slope(theirs, mine)
    answer = max(slope, 0.0)
    holds = 0
    while holds < now and theirs[now - holds - 1] == latest:
        holds += 1
    curve, likely, most = _by_the_clock(theirs, mine, answer, left)
    # The less they have shown, the more the prior bounds what is still to come.
    prior = _WIDEST_ROOM * view.list_price_minor
    unshown = max(prior - (first - latest), 0)
    bound = unshown + prior * min(left / max(now, 1), now / max(left, 1), 1)
    likely, most = min(likely, bound), min(most, bound)
    furthest = min(latest - most, latest - unshown)
    return LimitEstimate(
        max(sign * round(latest - likely / 4), 1),
        max(sign * round(latest - likely), 1),
        max(sign * round(latest - most), 1),
        max(sign * round(furthest), 1),
        answer,
        slope < 0,
        curve,
        holds,
    )


def _slope(theirs: list[int], mine: list[int]) -> float:
    """The slope of their steps on ours. Taking changes of step removes a steady drift."""
    now = len(theirs) - 1
    if now < 3 or theirs[now] >= theirs[now - 2]:
        return 0.0
    start = max(now - _WINDOW, 2)
    our_step, their_step = mine[start - 1] - mine[start - 2], theirs[start - 1] - theirs[start]
    ours_squared = product = theirs_squared = 0
    for k in range(start + 1, now + 1):
        ours, others = mine[k - 1] - mine[k - 2], theirs[k - 1] - theirs[k]
        x, y = ours - our_step, others - their_step
        ours_squared += x * x
        product += x * y
        theirs_squared += y * y
        our_step, their_step = ours, others
    if abs(product) <= _LEAST_ANSWER * ours_squared:
        return 0.0
    slope = product / ours_squared
    variance = (theirs_squared / ours_squared - slope * slope) / max(now - start - 1, 1)
    # On a cheap item, rounding to cents alone can look like an answer.
    variance = max(variance, _ROUNDING_VARIANCE / ours_squared)
    given = mine[now - 1] - mine[now - 3]
    errors = _STANDARD_ERRORS if slope > 0 else _STANDARD_ERRORS_TO_HARDEN
    if slope * slope < errors**2 * variance or given <= 0:
        return 0.0
    # They cannot be returning more than they have lately given in all.
    return min(slope, (theirs[now - 2] - theirs[now]) / given, _MOST_ANSWER)


def _by_the_clock(
    theirs: list[int], mine: list[int], answer: float, left: int
) -> tuple[float, float, float]:
    """The curve's power, and the likely and the largest concession that time will still bring."""
    now = len(theirs) - 1
    if now == 0:
        return 1.0, 0.0, 0.0
    then = int(now * _ANCHOR)
    so_far = theirs[0] - theirs[now] - answer * (mine[now - 1] - mine[0])
    earlier = theirs[0] - theirs[then] - answer * (mine[max(then - 1, 0)] - mine[0])
    if so_far <= max(earlier, 0):
        return 0.0, 0.0, 0.0
    straight = (so_far - earlier) / (now - then) * left
    if then == 0:
        return 1.0, straight, 2 * straight
    power = min(log(so_far / earlier) / log(now / then), _STEEPEST) if earlier > 0 else _STEEPEST
    curved = so_far * ((1 + left / now) ** power - 1)
    # A hold is evidence that the curve has met a limit, though it may be only a pause.
    likely = curved / 2 if theirs[now] == theirs[now - 1] else curved
    return power, likely, max(curved, straight) + abs(curved - straight) + curved / 2


def zone(view: View, them: LimitEstimate) -> tuple[int, int] | None:
    """The lowest and highest prices that both sides could probably agree to, if there are any."""
    if view.side is BUYER:
        rival = best_rival_minor(view)
        low, high = them.furthest_minor, min(view.limit_minor, rival or view.limit_minor)
        high = min(high, view.their_offers[-1].worth_minor)
    else:
        low = max(view.limit_minor, view.their_offers[-1].worth_minor)
        high = them.furthest_minor
    return (low, high) if low <= high else None


def advice(view: View) -> str:
    """The estimates in words, for a model's prompt. Keep it private: it reflects the limit."""
    if not view.their_offers or view.closing:
        return ""
    them, money = estimate(view), view.money
    low, high = sorted((them.nearest_minor, them.furthest_minor))
    lines = [
        f"If you concede no more, their last offer will be about {money(them.last_minor)}.",
        f"Their limit is probably between {money(low)} and {money(high)}.",
        f"They return about {them.answer:.0%} of what you concede."
        if them.answer
        else "There is no sign yet that larger concessions from you win larger ones from them.",
    ]
    if them.hardens:
        lines.append("They have given less after your larger concessions.")
    if them.holds:
        rounds = "1 round" if them.holds == 1 else f"{them.holds} rounds"
        lines.append(f"They have held for {rounds}, which may mean that their limit is near.")
    elif them.curve > _LATE_CURVE:
        lines.append("They concede faster as the deadline nears, so waiting pays.")
    if (rival := best_rival_minor(view)) is not None:
        each = "" if view.lot else " a unit"
        lines.append(f"Your best offer elsewhere is worth {money(rival)}{each} here.")
    if (prices := zone(view, them)) is None:
        lines.append("A deal here that is worth having looks unlikely.")
    else:
        lines.append(f"A deal is most likely between {money(prices[0])} and {money(prices[1])}.")
    return " ".join(lines)
