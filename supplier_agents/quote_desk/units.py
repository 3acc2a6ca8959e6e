"""What a price or a quantity counts, and how many of one unit make another."""

from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

# Exact, and an `int` whenever it is whole. Hours and kilograms need not be.
Quantity = int | Decimal

QUANTITY_PLACES = 4
_COUNTED = ("each", "pair")


class Unit(Struct, frozen=True, omit_defaults=True):
    """`written` is for people. A `container`, such as box, may hold a known `size` of the `base`.

    A unit that `is_loose` is a measure, such as an hour or a kilogram. The default is one piece.
    """

    written: str = ""
    container: str = ""
    size: Decimal | None = Decimal(1)
    base: str = "each"
    is_loose: bool = True

    @property
    def is_divisible(self) -> bool:
        return self.is_loose and self.base not in _COUNTED

    def holds(self, other: "Unit") -> Fraction | None:
        """How many of the other make one of these, if that is known."""
        if not other.size and other.container == self.container:
            return Fraction(1)
        if self.size and other.size and self.base == other.base:
            return Fraction(self.size) / Fraction(other.size)
        return Fraction(self.size) if self.size and self.base == other.container else None


def as_quantity(number: Fraction | Quantity) -> Quantity:
    """To the nearest that a quantity can be."""
    if number == int(number):
        return int(number)
    rounded = round(Fraction(number), QUANTITY_PLACES)
    whole = rounded.numerator
    return whole if rounded.denominator == 1 else Decimal(whole) / rounded.denominator
