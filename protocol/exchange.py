"""Amounts from one currency into another, at the rates that a scenario gives.

A rate is the US dollars for one unit. Each result is exact until it is rounded, once.
"""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from math import floor

from protocol.currencies import USD
from protocol.money import FINEST, MAX_AMOUNT_MINOR, Price, format_money, minor_per_unit, price_of

Rates = Mapping[str, Decimal]


class NoRateError(ValueError):
    def __init__(self, currency: str) -> None:
        super().__init__(
            f"there is no exchange rate for {currency}. Add 'exchange_rates: {{{currency}: RATE}}' "
            f"to the scenario, where RATE is the US dollars for 1 {currency}."
        )


def convert_price(price_minor: Price, source: str, target: str, rates: Rates) -> Price:
    """A unit price: in whole minor units, or finer where it needs that to keep three digits.

    Raises `NoRateError`, or a `ValueError` for a price that the target currency cannot hold.
    """
    if source == target or not price_minor:
        return price_minor
    exact, per = _exact(price_minor, source, target, rates), 1
    while exact * per < 100 and per < FINEST:
        per *= 10
    if not 0 < (price := price_of(_nearest(exact * per), per)) <= MAX_AMOUNT_MINOR:
        raise ValueError(f"{format_money(price_minor, source)} is out of range in {target}.")
    return price


def convert_total(total_minor: int, source: str, target: str, rates: Rates) -> int:
    """To the nearest minor unit, and up from a half. Raises `NoRateError`."""
    if source == target:
        return total_minor
    return _nearest(_exact(total_minor, source, target, rates))


def describe_rate(currency: str, rate: Decimal) -> str:
    return f"1 {currency} = {rate:f} USD"


def _exact(amount_minor: Price, source: str, target: str, rates: Rates) -> Fraction:
    return Fraction(amount_minor) * _worth(source, rates) / _worth(target, rates)


def _worth(currency: str, rates: Rates) -> Fraction:
    """Of one minor unit, in dollars."""
    if currency != USD and currency not in rates:
        raise NoRateError(currency)
    return Fraction(1 if currency == USD else rates[currency]) / minor_per_unit(currency)


def _nearest(amount: Fraction) -> int:
    return floor(amount + Fraction(1, 2))
