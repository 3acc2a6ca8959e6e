"""The sums of money in an agent's message that bear on the order in hand."""

import re
from collections.abc import Iterator
from decimal import Decimal

from negotiation.reading.numerals import Numeral, Unit, clauses_of
from protocol.currencies import COMMON, with_plurals

# What comes just before a sum that is neither asked nor added.
_ASIDE = re.compile(
    r"(?:\b(?:list(?:ed)?|base|regular|usual|original|previous|retail|standard) price(?: is| of)?"
    r"|\b(?:(?:down|reduced|off) from|was|instead of|usual(?:ly)?|normally|originally"
    r"|sav(?:e|es|ings?)(?: you| of)?)"
    r"|\borders? (?:over|above)|\b(?:deposit|balance|discount)\b[^.]{0,20}?)[\s:|(-]*$"
)
_PART_PAID = re.compile(r"(?:deposit|off|discount|savings?)\b|\($")
_DOLLARS = {"CAD": "canadian", "AUD": "australian", "NZD": "new zealand", "SGD": "singapore"}


def figures_of(said: str) -> Iterator[Numeral]:
    return (one for clause in clauses_of(said) for one in clause.figures)


def sums_in(said: str, currency: str) -> set[Decimal]:
    """In minor units, less an old price, a saving or a deposit that stands beside another sum.

    A sum in another currency is negative, so that it agrees with nothing.
    """
    money = [one for one in figures_of(said) if one.unit is Unit.MONEY and one.value]
    own = [one for one in money if not is_aside(one)] or money
    return {one.minor(currency) * (1 if currency in one.currencies else -1) for one in own}


def is_aside(figure: Numeral) -> bool:
    return bool(_ASIDE.search(figure.before) or _PART_PAID.match(figure.after))


def names_another_currency(text: str, currency: str) -> bool:
    """By its code, or as in "in euros". The text is as it was written, with its capitals."""
    others = [one for code, one in COMMON.items() if code != currency]
    own = set(with_plurals(*COMMON[currency].names)) if currency in COMMON else set()
    names = {name for one in others for name in with_plurals(*one.names)} - own
    codes = "|".join(COMMON.keys() - {currency})
    names |= {rf"{whose} \w+" for code, whose in _DOLLARS.items() if code != currency}
    return bool(re.search(rf"\b(?:{codes}|(?i:in (?:{'|'.join(names)})))\b", text))
