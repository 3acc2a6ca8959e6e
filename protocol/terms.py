"""What a negotiation is about: the parties, the item, and the terms that can be traded."""

from msgspec import Struct

PREPAID = "prepaid"


class Terms(Struct, frozen=True, gc=False):
    """The commercial content of an offer."""

    unit_price_minor: int
    quantity: int
    shipping_minor: int = 0
    delivery_days: int = 14
    payment_terms: str = PREPAID

    @property
    def total_minor(self) -> int:
        """The landed cost: all that the buyer pays."""
        return self.unit_price_minor * self.quantity + self.shipping_minor

    def at_price(self, unit_price_minor: int) -> "Terms":
        return Terms(
            unit_price_minor,
            self.quantity,
            self.shipping_minor,
            self.delivery_days,
            self.payment_terms,
        )


class Party(Struct, frozen=True, gc=False):
    name: str
    did: str


class Enquiry(Struct, frozen=True, gc=False):
    """A buyer's request to negotiate. Sent again with the same id, it opens nothing new."""

    id: str
    buyer: Party
    item: str
    quantity: int
    currency: str
    rounds: int


class Opening(Struct, frozen=True, gc=False):
    """The supplier's answer to an enquiry: what stays fixed for the whole session."""

    session_id: str
    created_at: int
    buyer: Party
    supplier: Party
    payee: str
    item: str
    currency: str
    rounds: int
    list_terms: Terms
