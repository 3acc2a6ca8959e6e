"""The numbers in a text, in digits or in English words, and whether each could be money."""

import re
from collections.abc import Iterator
from decimal import Decimal

from msgspec import Struct

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"k": 10**3, "grand": 10**3, "thousand": 10**3, "million": 10**6}
NUMBER_WORDS = "|".join([*_WORDS, "hundred", "thousand", "million"])
_WORD = rf"(?:{NUMBER_WORDS})\b"
_NUMBER = re.compile(
    r"(?P<sign>[$€£¥₹] ?)?(?:"
    r"(?P<digits>\d{1,18},\d\d(?![\d,])|\d{1,18}(?:,\d{3}){0,5}(?:\.\d{1,8})?)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"|\b(?P<words>{_WORD}(?:[\s-]+(?:and )?{_WORD}){{0,12}}))"
    r"(?P<unit> ?(?:[$€£](?!\d)|(?:dollars?|bucks|euros?|pounds)\b))?"
)
_COUNTS_AFTER = re.compile(
    r"%|(?:st|nd|rd|th|[ap]m|x)\b|[/:]\d|[ -](?:more |business |working |other )?"
    r"(?:percent|%|(?:hour|day|week|month|year|round|time|mile|minute|unit|piece|pair|item|pc"
    r"|supplier|vendor|buyer|offer|quote)s\b|(?:day|week|month|year|item)\b|of (?!our|my))"
)
_COUNTS_BEFORE = re.compile(r"(?:\b(?:round|net|quantity of|order of|each for|for all) |\d[/:])$")


class Amount(Struct, frozen=True, gc=False):
    """`start` and `end` take in a sign or a word for the currency."""

    value: Decimal
    start: int
    end: int
    may_be_money: bool


def amounts_in(text: str) -> Iterator[Amount]:
    """The text must be in lower case."""
    for found in _NUMBER.finditer(text):
        (start, end), words = found.span(), found["words"]
        value = Decimal(_spelled(words)) if words else _written(found["digits"])
        is_count = (
            (words and value < 10)
            or _COUNTS_AFTER.match(text, end)
            or _COUNTS_BEFORE.search(text, max(start - 12, 0), start)
        )
        is_money = bool(found["sign"] or found["unit"] or not is_count)
        yield Amount(value * _SCALES.get(found["scale"], 1), start, end, is_money)


def _written(digits: str) -> Decimal:
    """A comma before just two digits is a decimal point."""
    return Decimal(digits.replace(",", "." if digits[-3:-2] == "," else ""))


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall("[a-z]+", words):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group
