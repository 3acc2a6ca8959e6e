"""The adaptive supplier's price. It sees no rival, but it has the last word."""

from negotiation.strategies.pacing import GOODWILL, meeting_price, step
from negotiation.strategies.tactic import position
from negotiation.view import Decision, View
from negotiation.zopa import estimate
from protocol.money import format_money

# Of its room from cost to list price: the margin in its final ask. More would lose to rivals.
_MARGIN = 0.2


def decide(view: View) -> Decision:
    mine, bid = position(view), view.their_offers[-1].unit_price_minor
    margin = round(_MARGIN * (view.list_price_minor - view.limit_minor))
    reserve = view.limit_minor + margin
    if view.round == view.rounds:
        if bid >= reserve - margin // 2:
            return Decision.accept(why="The last bid pays enough not to risk asking for more.")
        return Decision.counter(reserve, why="The last bid is too low: ask a margin over cost.")
    them = estimate(view)
    if them.answer:
        aim, purpose = meeting_price(them, mine), "it answers concessions, so move to meet it"
    else:
        goodwill = GOODWILL * (view.list_price_minor - view.their_offers[0].unit_price_minor)
        aim = max(view.list_price_minor - goodwill, them.last_minor)
        purpose = "concessions buy nothing, so give only enough to keep it talking"
    why = f"Expect a last bid of {format_money(them.last_minor, view.currency)}: {purpose}."
    return Decision.counter(mine - step(view, mine - max(aim, reserve)), why=why)
