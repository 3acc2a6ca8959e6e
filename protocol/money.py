"""Money is counted in a currency's minor units, such as cents, and never passes through a float.

A total is a whole number of them. A unit price may be finer, and a total is then rounded once.
"""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from math import floor
from typing import Annotated

from msgspec import Meta

from protocol.currencies import currency_of

# Exact, and an `int` whenever it is whole: $0.035 is Decimal("3.5").
Price = int | Decimal
# The same in JSON, where it is a string. An `ExactPrice` is also above zero.
PRICE_PATTERN = r"[0-9]{1,14}(\.[0-9]{1,4})?\Z"
ExactPrice = Annotated[str, Meta(pattern=f"^(?=.*[1-9]){PRICE_PATTERN}")]

# A price is a whole number of these parts of a minor unit.
FINEST = 10_000

# A2A carries JSON numbers as doubles, which are exact only up to 2**53 (about 9e15).
MAX_AMOUNT_MINOR = 10**14
MAX_QUANTITY = 10**9


def minor_per_unit(currency: str) -> int:
    """100 for dollars, 1 for yen and 1,000 for Kuwaiti dinars."""
    return int(10 ** currency_of(currency).places)


def to_decimal(amount_minor: Price, currency: str) -> Decimal:
    """8850 cents become Decimal('88.50'), whose `str` is the form that JSON output uses."""
    if isinstance(amount_minor, Decimal):
        amount_minor = price_of(int(amount_minor * FINEST), FINEST)
    return Decimal(amount_minor).scaleb(-currency_of(currency).places)


def format_money(amount_minor: Price, currency: str) -> str:
    """885000 cents become '$8,850.00'."""
    written = currency_of(currency)
    if type(amount_minor) is int and amount_minor >= 0 and written.places == 2:
        return f"{written.signs[0]}{amount_minor // 100:,}.{amount_minor % 100:02}"
    minus = "-" if amount_minor < 0 else ""
    return f"{minus}{written.signs[0]}{abs(to_decimal(amount_minor, currency)):,f}"


def price_of(minor: int, per: int) -> Price:
    """The unit price at which `per` units cost this much. `per` is a power of ten."""
    whole, rest = divmod(minor, per)
    return Decimal(minor) / per if rest else whole


def as_price(minor: Decimal) -> Price:
    """Raises `ValueError` for an amount that is out of range, or finer than a price can be."""
    if not (minor.is_finite() and 0 <= minor <= MAX_AMOUNT_MINOR) or minor != round(minor, 4):
        raise ValueError("a price has four decimal places at most, beyond its currency's own")
    return price_of(int(minor * FINEST), FINEST)


def scaled(price: Price, ratio: Fraction, rounding: Callable[[Fraction], int] = floor) -> Price:
    """A price times a ratio. One in whole minor units stays so."""
    if isinstance(price, int):
        return price if ratio == 1 else rounding(price * ratio)
    return price_of(rounding(int(price * FINEST) * ratio), FINEST)


def to_total(amount_minor: Price) -> int:
    """To the nearest minor unit, and up from a half."""
    if isinstance(amount_minor, int):
        return amount_minor
    return int(amount_minor.to_integral_value(ROUND_HALF_UP))
