"""What only the buyer's code knows. `negotiation` cannot import this module."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from msgspec import Struct

from protocol.money import Price
from protocol.terms import Line, Terms, remainder
from settlement.deal import ApprovalPolicy


class Mandate(Struct, frozen=True, dict=True):
    """`caps` is the order, with each line at its hard cap."""

    caps: tuple[Line, ...]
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
        caps = self._caps_minor
        if len(terms.lines) == 1:
            (line,) = terms.lines
            return line if total_minor > caps.get(line.item, 0) * line.quantity else None
        goods = terms.goods_minor
        for line in terms.lines:
            if line.unit_price_minor * total_minor > caps.get(line.item, -1) * goods:
                return line
        return None

    def veto_together(self, deals: Sequence[Terms]) -> str | None:
        """The limit that one of a purchase's deals is over, or that they are over between them."""
        for terms in deals:
            if (limit := self.veto(terms)) is not None:
                return limit
        if any(line.quantity < 0 for line in remainder(self.caps, deals)):
            return "demand"
        budget = self.budget_minor
        return "budget" if budget and sum([one.total_minor for one in deals]) > budget else None

    @cached_property
    def _caps_minor(self) -> dict[str, Price]:
        return {line.item: line.unit_price_minor for line in self.caps}
