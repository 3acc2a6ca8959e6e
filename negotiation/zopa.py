"""What the other side's offers say about its limit, and so about the zone of probable agreement.

Each of their concessions is read as part answer to ours, and part the clock's doing: see `habits`.
Everything here is a function of one `View`, and works for either side.
"""

from msgspec import Struct

from negotiation.habits import answer, trend
from negotiation.rivals import best_rival_minor
from negotiation.strategies.tactic import direction
from negotiation.view import View
from protocol.rulebook import BUYER

# Rounds of evidence for the regression. Older rounds may be from before they reached a limit.
_WINDOW = 10
_LATE_CURVE = 1.5
# How far the forecast may fall short of what they still have to give.
_GENEROUS = 2
# Before any evidence, a party's limit is taken to be within this share of the list price
# from its first price.
_WIDEST_ROOM = 0.3


class LimitEstimate(Struct, frozen=True, gc=False):
    """The other side's limit probably lies between `nearest_minor` and `furthest_minor`."""

    nearest_minor: int
    """Its limit, if that stops it a quarter of the way to its likely last offer."""
    last_minor: int
    """Its likely last offer, if we concede no more."""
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
    # Signed so that their prices fall.
    theirs = [sign * offer.worth_minor for offer in view.their_offers]
    left = view.rounds - len(theirs)
    if view.side is BUYER:
        theirs.insert(0, view.list_price_minor)
    first, latest, now = theirs[0], theirs[-1], len(theirs) - 1
    slope = answer(view, _WINDOW)
    curve, coming = trend(view, max(slope, 0.0))
    holds = 0
    while holds < now and theirs[now - holds - 1] == latest:
        holds += 1
    # The less they have shown, the more the prior bounds what is still to come.
    prior = _WIDEST_ROOM * view.list_price_minor
    unshown = max(prior - (first - latest), 0)
    bound = unshown + prior * min(left / max(now, 1), now / max(left, 1), 1)
    likely, most = min(coming, bound), min(_GENEROUS * coming, bound)
    prices = [max(sign * round(latest - by), 1) for by in (likely / 4, likely, max(most, unshown))]
    return LimitEstimate(prices[0], prices[1], prices[2], max(slope, 0.0), slope < 0, curve, holds)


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
