"""The default negotiator. `docs/adaptive.md` gives its reasoning and its results."""

from msgspec import Struct

from negotiation.strategies import adaptive_buyer, adaptive_supplier
from negotiation.strategies.constants import FITTED, Buying, Selling
from negotiation.view import Decision, View
from protocol.rulebook import BUYER


class Adaptive(Struct, forbid_unknown_fields=True):
    """Estimates the other side from its offers, and concedes where that buys something.

    It keeps no state, so a purchase that is resumed carries on with the same moves.
    """

    buying: Buying = FITTED.buying
    selling: Selling = FITTED.selling

    def decide(self, view: View) -> Decision:
        if view.side is BUYER:
            return adaptive_buyer.decide(view, self.buying)
        return adaptive_supplier.decide(view, self.selling)
