"""The adaptive supplier. It comes down at a pace of its own, and never under its reserve.

In a scenario one author sets the rounds for both sides. It then holds out at a floor, and settles
in the last round. A served supplier's buyers choose the rounds, so a last round must not move it.
With no way to settle, a floor would only lose it deals, so it has none.
"""

from negotiation.reserve import at_reserve
from negotiation.strategies.constants import Selling
from negotiation.strategies.tactic import position
from negotiation.view import Decision, View

# When served: the round of its last concession, and the power by which its room shrinks until
# then. It gives most of it early, since a stranger's patience is unknown.
_SERVED_ROUNDS, _SERVED_CURVE = 20, 3


def decide(view: View, own: Selling) -> Decision:
    # With no markup its cost is a price that it has sold at before, so it would again.
    has_floor = view.reserve_minor > view.limit_minor and not view.they_set_rounds
    view = at_reserve(view)
    reserve, opening = view.reserve_minor, view.opening_minor
    bid = view.their_offers[-1].worth_minor
    floor = max(reserve, own.floor * opening) if has_floor else reserve
    if view.they_set_rounds:
        kept = (1 - min(view.round / _SERVED_ROUNDS, 1)) ** _SERVED_CURVE
    else:
        kept = 1 - (view.round / view.rounds) ** own.curve
    ask = min(position(view), round(floor + kept * (opening - floor)))
    is_last = view.round == view.rounds and not view.they_set_rounds
    if bid >= ask:
        why = "Its bid meets this round's price."
    elif is_last and bid >= reserve + own.settle * (ask - reserve):
        ask, why = bid, "Time is up, and its bid is worth more than the chance of a better one."
    else:
        why = "Come down no faster than our own pace, and no further than our floor."
    # The seat turns this into an acceptance if the bid meets it, on terms that we offer.
    return Decision.counter(ask, why=why)
