"""What a supplier will sell, and on which terms. Code checks this, whatever a negotiator says."""

from msgspec import Struct

from protocol.terms import PREPAID, Terms


class Product(Struct, frozen=True, gc=False):
    """`stock` is None when there is no limit to it."""

    item: str
    currency: str
    list_price_minor: int
    cost_minor: int
    stock: int | None = None
    shipping_minor: int = 0
    delivery_days: int = 14

    def list_terms(self, quantity: int) -> Terms:
        return Terms(self.list_price_minor, quantity, self.shipping_minor, self.delivery_days)

    def veto(self, terms: Terms) -> str | None:
        """Why the supplier must not offer these terms, or None if it may."""
        if terms.unit_price_minor < self.cost_minor:
            return "Stopped a price below cost."
        if (
            terms.shipping_minor != self.shipping_minor
            or terms.delivery_days != self.delivery_days
            or terms.payment_terms != PREPAID
        ):
            return "Stopped terms that the supplier does not offer."
        return None
