"""A price book's items: what each is called, how it is sold, and at what price."""

from datetime import date

from msgspec import Struct

from protocol.money import Price
from supplier_agents.quote_desk.spelling import item_key
from supplier_agents.quote_desk.units import Quantity, Unit


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One row of a price book. Every price and quantity in it counts its `unit`.

    `breaks` pairs a least quantity with its list price, and `charges` a name with an amount for
    each unit. A limit of 0 is none. With `details`, the row is only for requests that have them,
    such as one region. `unavailable` says why it may not be quoted at all.
    """

    name: str
    price_minor: Price
    part_number: str = ""
    aliases: tuple[str, ...] = ()
    unit: Unit = Unit()
    breaks: tuple[tuple[Quantity, Price], ...] = ()
    min_quantity: Quantity = 0
    max_quantity: Quantity = 0
    multiple: Quantity = 0
    min_order_minor: int = 0
    cost_minor: Price | None = None
    stock: Quantity | None = None
    delivery_days: int | None = None
    shipping_minor: int = 0
    free_shipping_from_minor: int = 0
    charges: tuple[tuple[str, Price], ...] = ()
    valid_until: date | None = None
    unavailable: str = ""
    details: dict[str, str] = {}

    @property
    def names(self) -> tuple[str, ...]:
        """All that a request may call it."""
        return tuple(filter(None, (self.name, self.part_number, *self.aliases)))

    @property
    def label(self) -> str:
        is_numbered = self.part_number not in ("", self.name)
        return f"{self.name} ({self.part_number})" if is_numbered else self.name

    @property
    def packing(self) -> str:
        """What a price is for, as in `box of 100` or `hour`. It is empty for a single piece."""
        unit = self.unit
        return "" if unit.is_loose and unit.holds(Unit()) == 1 else unit.written

    def is_called(self, typed: str) -> bool:
        return item_key(typed) in map(item_key, self.names)

    def price_for(self, quantity: Quantity) -> Price:
        return max([(0, self.price_minor), *(one for one in self.breaks if one[0] <= quantity)])[1]
