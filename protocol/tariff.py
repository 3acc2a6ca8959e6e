"""The public conditions on which an item is sold, which its seller keeps and a buyer plans by."""

from msgspec import Struct

from protocol.money import Price

MAX_BREAKS = 100


class Tariff(Struct, frozen=True):
    """`breaks` pairs a least quantity with the list price of every unit from there up.

    `min_order_minor` is the least that the goods of an order with this item come to at list prices.
    """

    breaks: tuple[tuple[int, Price], ...] = ()
    min_quantity: int = 1
    pack_size: int = 1
    min_order_minor: int = 0

    @property
    def tiers(self) -> tuple[int, ...]:
        """The least quantity that is sold, and each above it at which the price changes."""
        return (self.min_quantity, *sorted(n for n, _ in self.breaks if n > self.min_quantity))

    def price_minor(self, list_price_minor: Price, quantity: int) -> Price:
        reached = [one for one in self.breaks if one[0] <= quantity]
        return max(reached)[1] if reached else list_price_minor

    def fit(self, quantity: int) -> int:
        """The most that is sold without going over this quantity, which may be none."""
        whole = quantity - quantity % self.pack_size
        return whole if whole >= self.min_quantity else 0


ANY_QUANTITY = Tariff()
