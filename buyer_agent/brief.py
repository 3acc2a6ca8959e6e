"""What a buyer's negotiator may know. The hard cap is not here: see `mandate`."""

from msgspec import Struct

from negotiation.seat import Stance
from protocol.terms import Terms

# With no target price, the buyer opens at this share of the lowest list price.
_OPENING_SHARE = 2 / 3


class Brief(Struct, frozen=True):
    buyer: str
    item: str
    currency: str
    quantity: int
    rounds: int
    shortlist: int
    reservation_price_minor: int
    target_price_minor: int | None = None
    budget_minor: int | None = None

    def stance(self, list_terms: Terms, lowest_list_price_minor: int, seed: int) -> Stance:
        """The limit is the unit price at which the landed cost meets the reservation or budget."""
        most = self.reservation_price_minor * self.quantity
        if self.budget_minor is not None:
            most = min(most, self.budget_minor)
        limit = max((most - list_terms.shipping_minor) // self.quantity, 1)
        opening = self.target_price_minor or max(round(lowest_list_price_minor * _OPENING_SHARE), 1)
        return Stance(opening, limit, seed, self.budget_minor)
