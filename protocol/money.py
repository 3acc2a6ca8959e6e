"""Money is a whole number of minor units (cents), and never passes through a float."""

from decimal import Decimal

from protocol.currencies import CURRENCIES

MINOR_PER_UNIT = 100

# A2A carries JSON numbers as doubles, which are exact only up to 2**53 (about 9e15).
MAX_AMOUNT_MINOR = 10**14
MAX_QUANTITY = 10**9

CURRENCY_SIGNS = {code: currency.signs[0] for code, currency in CURRENCIES.items()}


def to_decimal(amount_minor: int) -> Decimal:
    """8850 becomes Decimal('88.50'), whose `str` is the form that JSON output uses."""
    return Decimal(amount_minor).scaleb(-2)


def format_money(amount_minor: int, currency: str = "USD") -> str:
    """885000 becomes '$8,850.00'."""
    sign = "-" if amount_minor < 0 else ""
    return f"{sign}{CURRENCY_SIGNS[currency]}{to_decimal(abs(amount_minor)):,}"
