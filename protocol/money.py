"""Money is counted in minor units (cents), and never passes through a float.

A total is a whole number of them. A unit price may be finer, and a total is then rounded once.
"""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from math import floor
from typing import Annotated

from msgspec import Meta

from protocol.currencies import CURRENCIES

# Exact, and an `int` whenever it is whole: $0.035 is Decimal("3.5").
Price = int | Decimal
# The same in JSON, where it is a string. An `ExactPrice` is also above zero.
PRICE_PATTERN = r"[0-9]{1,14}(\.[0-9]{1,4})?\Z"
ExactPrice = Annotated[str, Meta(pattern=f"^(?=.*[1-9]){PRICE_PATTERN}")]

MINOR_PER_UNIT = 100
# A price is a whole number of these parts of a cent.
FINEST = 10_000

# A2A carries JSON numbers as doubles, which are exact only up to 2**53 (about 9e15).
MAX_AMOUNT_MINOR = 10**14
MAX_QUANTITY = 10**9

CURRENCY_SIGNS = {code: currency.signs[0] for code, currency in CURRENCIES.items()}


def to_decimal(amount_minor: Price) -> Decimal:
    """8850 becomes Decimal('88.50'), whose `str` is the form that JSON output uses."""
    if isinstance(amount_minor, Decimal):
        amount_minor = price_of(int(amount_minor * FINEST), FINEST)
    return Decimal(amount_minor).scaleb(-2)


def format_money(amount_minor: Price, currency: str = "USD") -> str:
    """885000 becomes '$8,850.00'."""
    if type(amount_minor) is int and amount_minor >= 0:
        return f"{CURRENCY_SIGNS[currency]}{amount_minor // 100:,}.{amount_minor % 100:02}"
    sign = "-" if amount_minor < 0 else ""
    return f"{sign}{CURRENCY_SIGNS[currency]}{abs(to_decimal(amount_minor)):,}"


def price_of(minor: int, per: int) -> Price:
    """The unit price at which `per` units cost this much. `per` is a power of ten."""
    whole, rest = divmod(minor, per)
    return Decimal(minor) / per if rest else whole


def as_price(minor: Decimal) -> Price:
    """Raises `ValueError` for an amount that is out of range, or finer than a price can be."""
    if not (minor.is_finite() and 0 <= minor <= MAX_AMOUNT_MINOR) or minor != round(minor, 4):
        raise ValueError("a price has six decimal places at most")
    return price_of(int(minor * FINEST), FINEST)


def scaled(price: Price, ratio: Fraction, rounding: Callable[[Fraction], int] = floor) -> Price:
    """A price times a ratio. One in whole cents stays in whole cents."""
    if isinstance(price, int):
        return price if ratio == 1 else rounding(price * ratio)
    return price_of(rounding(int(price * FINEST) * ratio), FINEST)


def to_total(amount_minor: Price) -> int:
    """To the nearest cent, and up from a half."""
    if isinstance(amount_minor, int):
        return amount_minor
    return int(amount_minor.to_integral_value(ROUND_HALF_UP))
