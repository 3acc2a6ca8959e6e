"""The default negotiator: it bids from the market, and not from its limit."""

from msgspec import Struct

from negotiation.strategies.tactic import direction, position, progress, propose
from negotiation.view import Decision, View

# Of the list price: enough to count as movement with a party that leaves when there is none.
_LEAST_STEP = 0.003
# Of the gap to the best offer, spread over the rounds that are left.
_PATIENT_SHARE, _URGENT_SHARE = 0.3, 0.9
_URGENT_FROM = 0.7


class Adaptive(Struct, forbid_unknown_fields=True):
    """Creeps towards the best offer on the table, and hurries late if none is good enough yet."""

    def decide(self, view: View) -> Decision:
        if not view.their_offers:
            return propose(view, view.opening_minor)
        sign, mine, theirs = direction(view), position(view), view.their_offers[-1]
        best = min((theirs, *view.rival_offers), key=lambda offer: sign * offer.terms.total_minor)
        urgent = progress(view) >= _URGENT_FROM and not view.within_limit(best.unit_price_minor)
        gap = sign * (best.unit_price_minor - mine)
        share = (_URGENT_SHARE if urgent else _PATIENT_SHARE) / (view.rounds - view.round + 1)
        step = max(round(gap * share), round(_LEAST_STEP * view.list_price_minor), 1)
        outbid = best.terms.total_minor != theirs.terms.total_minor
        return propose(view, mine + sign * min(step, max(gap, 0)), "better_offer" if outbid else "")
