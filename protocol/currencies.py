"""The currencies of ISO 4217, and the ways that people write them.

`COMMON` has those with a sign of their own. The standard's table is loaded only for another.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

USD = "USD"


class Currency(NamedTuple):
    """How one currency is written. Words are in the singular, unless they have no other form."""

    signs: tuple[str, ...]
    """Amounts are printed with the first."""
    names: tuple[str, ...] = ()
    typed_signs: tuple[str, ...] = ()
    """Read in files and messages, but never sent."""
    slang: tuple[str, ...] = ()
    hundredths: tuple[str, ...] = ()
    places: int = 2


_CENTS = ("cent", "¢")

COMMON = {
    USD: Currency(("$", "US$"), ("dollar",), (), ("buck",), _CENTS),
    "EUR": Currency(("€",), ("euro",), hundredths=_CENTS),
    "GBP": Currency(("£",), ("pound",), (), ("quid",), ("pence",)),
    "INR": Currency(("₹",), ("rupee",), ("Rs",)),
    "AUD": Currency(("A$", "$"), ("dollar",), ("AU$",), ("buck",), _CENTS),
    "CAD": Currency(("C$", "$"), ("dollar",), ("CA$",), ("buck",), _CENTS),
    "NZD": Currency(("NZ$", "$"), ("dollar",), (), ("buck",), _CENTS),
    "HKD": Currency(("HK$", "$"), ("dollar",), (), ("buck",), _CENTS),
    "SGD": Currency(("S$", "$"), ("dollar",), ("SG$",), ("buck",), _CENTS),
    "MXN": Currency(("MX$", "$"), ("peso",)),
    "BRL": Currency(("R$",), ("reais",)),
    "CHF": Currency(("CHF ",), ("franc",)),
    "JPY": Currency(("¥",), ("yen",), ("JP¥", "円"), places=0),
    "CNY": Currency(("CN¥", "¥"), ("yuan",), ("RMB", "元")),
    "KRW": Currency(("₩",), (), ("원",), places=0),
    "KWD": Currency(("KWD ",), ("dinar",), ("KD",), places=3),
}
# The signs' characters that are not letters, for a pattern's character class.
SYMBOLS = "$€£₹¥₩"

# The words in the standard's names by which people call a currency, each with the signs that
# are typed for it. "Real", "sum" and "won" more often mean something else.
_NAMES = {
    **dict.fromkeys(("dollar", "peso"), ("$",)),
    **dict.fromkeys(("krona", "krone"), ("kr",)),
    **dict.fromkeys(("dinar", "dirham", "franc", "pound", "rial", "riyal", "shilling"), ()),
    "baht": ("฿",),
    "dong": ("₫",),
    "forint": (),
    "hryvnia": ("₴",),
    "koruna": ("Kč",),
    "lira": ("₺",),
    "naira": ("₦",),
    "rand": (),
    "ringgit": ("RM",),
    "ruble": ("₽",),
    "rupee": ("Rs",),
    "rupiah": ("Rp",),
    "sheqel": ("₪",),
    "zloty": ("zł",),
}
# Codes that are also ordinary words, and so name no currency in running text.
WORDLIKE = frozenset(["all", "bob", "cup", "gel", "kgs", "mad", "mop", "pen", "rub", "top", "try"])


@cache
def all_currencies() -> Mapping[str, Currency]:
    """Without gold and the like, which have no minor unit."""
    import iso4217

    found = dict(COMMON)
    for one in iso4217.Currency:
        if one.exponent is not None and one.code not in found:
            names = tuple(word for word in one.currency_name.lower().split() if word in _NAMES)
            typed = _NAMES[names[0]] if names else ()
            found[one.code] = Currency((f"{one.code} ",), names, typed, places=one.exponent)
    return found


def currency_of(code: str) -> Currency:
    return COMMON.get(code) or all_currencies()[code]


def is_currency(code: str) -> bool:
    return code in COMMON or code in all_currencies()


def coin_of(code: str, *, plural: bool = False) -> str:
    """What a message calls the currency's minor unit."""
    places = currency_of(code).places
    if not places:
        return "yen" if code == "JPY" else code
    return {2: "cent", 3: "thousandth", 4: "ten-thousandth"}[places] + "s" * plural


def codes_by_mark(
    currencies: Mapping[str, Currency], marks_of: Callable[[Currency], Iterable[str]]
) -> dict[str, tuple[str, ...]]:
    """The currencies that each code, sign and further mark can stand for, in lower case."""
    codes: dict[str, tuple[str, ...]] = {}
    for code, currency in currencies.items():
        for mark in {one.strip().lower() for one in (code, *currency.signs, *marks_of(currency))}:
            codes[mark] = (*codes.get(mark, ()), code)
    return codes


def with_plurals(*words: str) -> list[str]:
    return [*words, *(f"{word}s" for word in words if word.isalpha())]
