"""For research: a supplier with only two moves, to concede or to walk away."""

from functools import partial

from negotiation.registry import Factory
from negotiation.turn import Answer, then
from negotiation.view import Decision, View
from protocol.rulebook import COUNTER, HOLD

# Of the list price. A token cent would be a hold in all but name.
_FORCED_STEP = 0.01


class NeverHolds:
    """Turns another negotiator's hold into a concession or, at its cost, into leaving."""

    def __init__(self, make_negotiator: Factory) -> None:
        self._negotiator = make_negotiator()

    def decide(self, view: View) -> Answer:
        return then(self._negotiator.decide(view), partial(_without_hold, view))


def _without_hold(view: View, decision: Decision) -> Decision:
    if not view.my_offers:
        return decision
    last, price = view.my_offers[-1].worth_minor, decision.unit_price_minor
    # After a forced concession, the price that it would have held lies above its last one.
    stays = decision.move is COUNTER and isinstance(price, int) and price >= last
    if decision.move is not HOLD and not stays:
        return decision
    if view.their_offers[-1].worth_minor >= last:
        return Decision.accept(why="It may not hold, and its last price is met.")
    if last <= view.limit_minor:
        return Decision.walk_away(why="It may not hold, and has nothing left to concede.")
    step = max(round(_FORCED_STEP * view.list_price_minor), 1)
    return Decision.counter(max(last - step, view.limit_minor), why="It may not hold.")
