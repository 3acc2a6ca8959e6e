"""What only the buyer's code knows. `negotiation` cannot import this module."""

from decimal import Decimal

from msgspec import Struct

from protocol.money import Price
from protocol.terms import Line, Terms
from settlement.deal import ApprovalPolicy


class Mandate(Struct, frozen=True):
    """`caps_minor` has the hard cap of each line, in the order's own order."""

    caps_minor: tuple[Price, ...]
    approval_threshold_minor: int
    approval_window_seconds: int
    budget_minor: int | None = None
    policy: ApprovalPolicy = ApprovalPolicy()
    exchange_rate: Decimal | None = None

    def veto(self, terms: Terms) -> str | None:
        """The limit that the landed cost is over, or None.

        This is all that may be asked of the cap. Clamping a bid to it, or letting a vetoed bid be
        tried again, would tell the negotiator and the supplier where it lies.
        """
        total = terms.total_minor
        if self.line_over_cap(terms, total) is not None:
            return "hard_cap"
        if self.budget_minor is not None and total > self.budget_minor:
            return "budget"
        return None

    def line_over_cap(self, terms: Terms, total_minor: int) -> Line | None:
        """The first line that is over its own cap, or that has none.

        Each line bears shipping in proportion to its value, so that none pays for another's.
        """
        if len(terms.lines) == 1:
            (line,) = terms.lines
            return line if total_minor > self.caps_minor[0] * line.quantity else None
        goods, caps = terms.goods_minor, iter(self.caps_minor)
        for line in terms.lines:
            if line.unit_price_minor * total_minor > next(caps, 0) * goods:
                return line
        return None
