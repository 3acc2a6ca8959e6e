"""The currencies that can be traded in, and the ways that people write them.

Adding one is one entry in `CURRENCIES`. Each has two decimal places.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Currency(NamedTuple):
    """How one currency is written. Words are in the singular, unless they have no other form."""

    signs: tuple[str, ...]
    """Amounts are printed with the first."""
    name: str
    typed_signs: tuple[str, ...] = ()
    """Read in files and messages, but never sent."""
    slang: tuple[str, ...] = ()
    hundredths: tuple[str, ...] = ()


_CENTS = ("cent", "¢")

CURRENCIES = {
    "USD": Currency(("$", "US$"), "dollar", slang=("buck",), hundredths=_CENTS),
    "EUR": Currency(("€",), "euro", hundredths=_CENTS),
    "GBP": Currency(("£",), "pound", slang=("quid",), hundredths=("pence",)),
    "INR": Currency(("₹",), "rupee", ("Rs",)),
    "AUD": Currency(("A$", "$"), "dollar", ("AU$",), ("buck",), _CENTS),
    "CAD": Currency(("C$", "$"), "dollar", ("CA$",), ("buck",), _CENTS),
    "CHF": Currency(("CHF ",), "franc"),
}

# The signs' characters that are not letters, for a pattern's character class.
SYMBOLS = re.sub("[A-Za-z .]", "", "".join("".join(one.signs) for one in CURRENCIES.values()))

# Known only so that a price in one of them is not taken for a price in ours.
UNTRADED = "¥ yen yuan jpy cny rmb peso pesos mxn kr sek nok dkk pln nzd sgd hkd zar brl"


def codes_by_mark(marks_of: Callable[[Currency], Iterable[str]]) -> dict[str, tuple[str, ...]]:
    """The currencies that each code, sign and further mark can stand for, in lower case."""
    codes: dict[str, tuple[str, ...]] = {}
    for code, currency in CURRENCIES.items():
        for mark in {one.strip().lower() for one in (code, *currency.signs, *marks_of(currency))}:
            codes[mark] = (*codes.get(mark, ()), code)
    return codes


def with_plurals(*words: str) -> list[str]:
    return [*words, *(f"{word}s" for word in words if word.isalpha())]
