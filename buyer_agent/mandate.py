"""What only the buyer's code knows. `negotiation` cannot import this module."""

from msgspec import Struct

from protocol.terms import Terms
from settlement.policy import ApprovalPolicy


class Mandate(Struct, frozen=True):
    hard_cap_minor: int
    approval_threshold_minor: int
    approval_window_seconds: int
    budget_minor: int | None = None
    policy: ApprovalPolicy = ApprovalPolicy()
    # The hard cap of each further line, in the order's own order.
    line_caps_minor: tuple[int, ...] = ()

    def veto(self, terms: Terms) -> str | None:
        """The limit that the landed cost is over, or None.

        This is all that may be asked of the cap. Clamping a bid to it, or letting a vetoed bid be
        tried again, would tell the negotiator and the supplier where it lies.
        """
        total = terms.total_minor
        if terms.lines:
            if self.line_over_cap(terms) is not None:
                return "hard_cap"
        elif total > self.hard_cap_minor * terms.quantity:
            return "hard_cap"
        if self.budget_minor is not None and total > self.budget_minor:
            return "budget"
        return None

    def line_over_cap(self, terms: Terms) -> int | None:
        """The place of the first line that is over its own cap, where 0 is the main item.

        Each line bears shipping in proportion to its value, so that none pays for another's.
        """
        total, goods = terms.total_minor, terms.goods_minor
        prices = (terms.unit_price_minor, *(line.unit_price_minor for line in terms.lines))
        caps = (self.hard_cap_minor, *self.line_caps_minor)
        for place, price in enumerate(prices):
            if place >= len(caps) or price * total > caps[place] * goods:
                return place
        return None
