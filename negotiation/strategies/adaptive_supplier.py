"""The adaptive supplier's price. It keeps to a pace of its own, down to its reserve.

A served supplier's buyers choose how many rounds there are, so their deadline never hurries it. In
a scenario one author sets the rounds for both sides, and it is done by the last of them.
"""

from negotiation.reserve import at_reserve
from negotiation.strategies.tactic import position
from negotiation.view import Decision, View
from negotiation.zopa import estimate

# The round in which it reaches its reserve, and the power by which its room shrinks until then.
_LAST_CONCESSION, _CURVE = 20, 3


def decide(view: View) -> Decision:
    view = at_reserve(view)
    reserve, mine = view.reserve_minor, position(view)
    last = _LAST_CONCESSION if view.they_set_rounds else min(view.rounds, _LAST_CONCESSION)
    kept = (1 - min(view.round / last, 1)) ** _CURVE
    least = reserve + round(kept * (view.opening_minor - reserve))
    expected = estimate(view).last_minor
    ask = min(mine, max(least, expected))
    if view.their_offers[-1].worth_minor >= ask:
        why = "Its bid meets this round's price."
    elif expected > least:
        why = f"Expect a last bid of {view.money(expected)}: wait for it."
    else:
        why = "Come down no faster than our own pace, and no further than the reserve."
    # The seat turns this into an acceptance if the bid meets it, on terms that we offer.
    return Decision.counter(ask, why=why)
