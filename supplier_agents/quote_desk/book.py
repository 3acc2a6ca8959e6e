"""A price book's items: what each is called, how it is sold, and at what price."""

from datetime import date
from decimal import Decimal

from msgspec import Struct

from protocol.money import Price
from supplier_agents.quote_desk.spelling import item_key

# Exact, and an `int` whenever it is whole. Hours and kilograms need not be.
Quantity = int | Decimal

EACH = "each"


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One row of a price book. Every price and quantity in it counts its `unit`.

    One unit holds `pack_size` of the `pack_unit`. `breaks` pairs a least quantity with its list
    price. With `details`, the row is only for requests that have them, such as one region.
    `unavailable` says why it may not be quoted at all.
    """

    name: str
    price_minor: Price
    part_number: str = ""
    aliases: tuple[str, ...] = ()
    unit: str = ""
    pack_size: Quantity = 1
    pack_unit: str = EACH
    breaks: tuple[tuple[int, Price], ...] = ()
    min_quantity: Quantity = 0
    multiple: Quantity = 1
    cost_minor: Price | None = None
    stock: int | None = None
    delivery_days: int | None = None
    shipping_minor: int = 0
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
    def is_pack(self) -> bool:
        return (self.pack_size, self.pack_unit) != (1, EACH)

    @property
    def packing(self) -> str:
        """What a price is for, as in `box of 100` or `hour`. It is empty for a single piece."""
        unit = "" if self.unit == EACH else self.unit
        if not self.is_pack:
            return unit
        contents = "" if self.pack_unit == EACH else f" {self.pack_unit}"
        return f"{unit or 'pack'} of {self.pack_size:,}{contents}"

    def is_called(self, typed: str) -> bool:
        return item_key(typed) in map(item_key, self.names)

    def price_for(self, quantity: Quantity) -> Price:
        return max([(0, self.price_minor), *(one for one in self.breaks if one[0] <= quantity)])[1]


def exact(number: Decimal) -> Quantity:
    return int(number) if number == int(number) else number.normalize()
