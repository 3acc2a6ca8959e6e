"""The adaptive supplier. Its asks fall to its reserve, but a low cost does not take them far down.

A served supplier's buyers choose how many rounds there are, so their deadline never hurries it. In
a scenario one author sets the rounds for both sides, and it is done by the last of them.
"""

from negotiation.reserve import at_reserve
from negotiation.strategies.constants import Selling
from negotiation.strategies.tactic import position
from negotiation.view import Decision, View

# When served: the round of its last concession, and the power by which its room shrinks until
# then. It gives most of it early, since a stranger's patience is unknown.
_SERVED_ROUNDS, _SERVED_CURVE = 20, 3


def decide(view: View, own: Selling) -> Decision:
    view = at_reserve(view)
    reserve, opening = view.reserve_minor, view.opening_minor
    bid = view.their_offers[-1].worth_minor
    floor = max(reserve, own.floor * opening)
    if view.they_set_rounds:
        kept = (1 - min(view.round / _SERVED_ROUNDS, 1)) ** _SERVED_CURVE
    else:
        kept = 1 - (view.round / view.rounds) ** own.curve
    ask = min(position(view), round(floor + kept * (opening - floor)))
    # A served supplier cannot wait for the last round to settle, since the buyer chooses that.
    may_settle = view.they_set_rounds or view.round == view.rounds
    least = reserve + max(kept * (opening - reserve), own.settle * (ask - reserve))
    if bid >= ask:
        why = "Its bid meets this round's price."
    elif may_settle and bid >= least:
        ask, why = bid, "By now its bid is worth more than the chance of a better one."
    else:
        why = "Come down no faster than our own pace, and no further than our floor."
    # The seat turns this into an acceptance if the bid meets it, on terms that we offer.
    return Decision.counter(ask, why=why)
