"""What only the buyer's code knows. `negotiation` cannot import this module."""

from msgspec import Struct

from protocol.terms import Terms
from settlement.policy import Policy


class Mandate(Struct, frozen=True):
    hard_cap_minor: int
    approval_threshold_minor: int
    approval_window_seconds: int
    budget_minor: int | None = None
    policy: Policy = Policy()
    # The caps of all the further lines together.
    lines_cap_minor: int = 0

    def veto(self, terms: Terms) -> str | None:
        """The limit that the landed cost is over, or None.

        This is all that may be asked of the cap. Clamping a bid to it, or letting a vetoed bid be
        tried again, would tell the negotiator and the supplier where it lies.
        """
        total = terms.total_minor
        if total > self.hard_cap_minor * terms.quantity + self.lines_cap_minor:
            return "hard_cap"
        if self.budget_minor is not None and total > self.budget_minor:
            return "budget"
        return None
