"""Amounts, counts and names as people type them. A `ValueError` here says what to write instead."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from functools import cache
from typing import Literal

from protocol.currencies import (
    USD,
    WORDLIKE,
    all_currencies,
    codes_by_mark,
    coin_of,
    currency_of,
    with_plurals,
)
from protocol.money import MAX_AMOUNT_MINOR, Price, as_price, format_money, minor_per_unit
from scenarios.limits import MAX_NUMBER_LENGTH
from scenarios.problems import quoted

DecimalMark = Literal[".", ","]

_AN_AMOUNT = "an amount, such as 88.00 or 5,000"
_PLACES = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
_SIGN = re.compile(r"[a-z]{1,2}[$¥]|[^\W\d]+|\S")
# Most numbers are like 88 or 88.50. They have one reading, so a long list need not seek others.
_PLAIN = re.compile(r"\d{1,15}(?:\.\d\d?)?", re.ASCII)
_SIGNED = re.compile(r"([^\d.,]*)([\d.,](?:[\d.,' _]*\d)?)(\D*)", re.ASCII)
# Thousands come in threes, or in India's twos before a last three.
_WHOLE = r"\d*|[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+|[1-9]\d?(?:[{0}]\d\d)+[{0}]\d{{3}}"
_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(rf"({_WHOLE.format(', _')})(?:\.(\d+))?"),
    ",": re.compile(rf"({_WHOLE.format('. _')})(?:,(\d+))?"),
}
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,20})?[eE][-+]?\d\d?", re.ASCII)
_FLOAT_NOISE_PLACES = 9


class AmbiguousNumberError(ValueError):
    """The number has two readings, as `1.250` has, and nothing says which is meant."""

    def __init__(self, text: str, small: Decimal, large: Decimal) -> None:
        super().__init__(
            f"{quoted(text)} is ambiguous: it could mean {large} or {small.normalize():f}."
        )
        self.small, self.large = small, large


def parse_amount(text: str, currency: str, mark: DecimalMark | None = None) -> int:
    """`USD 5,000.00` becomes 500000. `mark` settles a number that has two readings."""
    if not currency_of(currency).places and "," not in text:
        mark = mark or ","  # With no decimals to mark, the point in 5.000 marks thousands.
    minor = _minor(text, currency, mark)
    if minor != int(minor):
        raise ValueError(
            f"{quoted(text)} has a fraction of a {coin_of(currency)}, which this amount may not "
            f"have. Round it to {_PLACES[currency_of(currency).places]} decimal places."
        )
    return int(minor)


def parse_price(text: str, currency: str, mark: DecimalMark | None = None) -> Price:
    """A unit price, which is an amount that may be finer than a cent: `0.035` becomes 3.5."""
    minor = _minor(text, currency, mark)
    try:
        return as_price(minor)
    except ValueError as error:
        most = _PLACES[currency_of(currency).places + 4]
        raise ValueError(
            f"{quoted(text)} is too fine: a price has {most} decimal places at most. "
            "Round it, or price a pack of several."
        ) from error


def parse_count(text: str, low: int, high: int, mark: DecimalMark | None = None) -> int:
    if _PLAIN.fullmatch(text) and text.isdigit() and low <= int(text) <= high:
        return int(text)
    wanted = f"a whole number from {low:,} to {high:,}"
    before, digits, after = _split(text, wanted)
    number = _number(digits, mark, text)
    if before or after or not low <= number <= high or number != int(number):
        raise ValueError(f"{quoted(text)} is not {wanted}.")
    return int(number)


def parse_ratio(text: str) -> Decimal:
    """`0.8`, `0,8` and `80%` are the same ratio."""
    wanted = "a ratio above 0 and at most 1, such as 0.8 or 80%"
    before, digits, after = _split(text, wanted)
    ratio = _number(digits, ".", text) / (100 if after == "%" else 1)
    if before or after not in ("", "%") or not 0 < ratio <= 1:
        raise ValueError(f"{quoted(text)} is not {wanted}.")
    return ratio


def parse_text(text: str, max_length: int) -> str:
    """One line of text, with single spaces and none of the invisible marks that pasting adds."""
    line = " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())
    if len(line) > max_length:
        raise ValueError(f"{quoted(line)} is over the limit of {max_length:,} characters.")
    if not line.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in line):
        raise ValueError(f"{quoted(line)} has a control character. Remove it.")
    return line


def parse_number(text: str, wanted: str, mark: DecimalMark | None = None) -> Decimal:
    """A number with no sign or unit beside it."""
    before, digits, after = _split(text, wanted)
    if before or after:
        raise ValueError(f"{quoted(text)} is not {wanted}.")
    return _number(digits, mark, text)


def shown_mark(text: str) -> DecimalMark | None:
    """The decimal mark that this number proves its writer to use, if it proves one."""
    if _PLAIN.fullmatch(text):
        return "." if "." in text else None
    try:
        readings = _readings(_split(text, "")[1])
    except ValueError:
        return None
    return next(iter(readings)) if len(readings) == 1 else None


def names_currency(sign: str) -> bool:
    """Whether a word among others, as in a column's title, is a currency's sign or code."""
    if sign.lower() in WORDLIKE and (not sign.isupper() or sign in ("ALL", "KGS")):
        return False
    return sign.lower() in _codes_by_sign() or (
        len(sign) == 1 and unicodedata.category(sign) == "Sc"
    )


def currency_named(sign: str, currency: str, text: str, rated: Collection[str] = ()) -> str:
    """The currency that a sign or code, found in `text`, stands for. None at all is `currency`.

    A sign that several share is `currency` if it can be. Otherwise `$` is the US dollar, and
    any other is the only one of them that is `rated`.
    """
    words = _SIGN.findall(re.sub(r"([a-z]{3})\$", r"\1 $", sign.lower()))
    if not (words := [word for word in words if word not in _own_marks(currency)]):
        return currency
    codes = set(_codes_by_sign().get(words[0], ()))
    for word in words[1:]:
        codes &= set(_codes_by_sign().get(word, ()))
    if not codes:
        raise ValueError(f"{quoted(text)} is not an amount in {currency}, such as 88.00 or 5,000.")
    if len(likely := codes & {USD} or codes & set(rated) or codes) > 1:
        raise ValueError(
            f"{quoted(text)} is not in {currency}, the scenario's currency, and could be in "
            f"{' or '.join(sorted(likely))}. Write the code in place of the sign."
        )
    return likely.pop()


def currency_in(text: str, currency: str, rated: Collection[str] = ()) -> str:
    """The currency of an amount such as `£7.90`, to read it in. See `currency_named`."""
    if _PLAIN.fullmatch(text):
        return currency
    before, _, after = _split(text, _AN_AMOUNT)
    return currency_named(f"{before} {after}", currency, text, rated)


def check_currency(sign: str, currency: str, text: str) -> None:
    """Refuse a sign or code, found in `text`, unless it stands for `currency`."""
    if currency_named(sign, currency, text) != currency:
        raise ValueError(
            f"{quoted(text)} is not in {currency}, the scenario's currency. "
            "Convert it, or set 'currency'."
        )


@cache
def _codes_by_sign() -> dict[str, tuple[str, ...]]:
    return codes_by_mark(all_currencies(), lambda currency: currency.typed_signs)


@cache
def _own_marks(currency: str) -> Collection[str]:
    own = {currency: currency_of(currency)}
    return codes_by_mark(own, lambda one: (*one.typed_signs, *with_plurals(*one.names)))


def _minor(text: str, currency: str, mark: DecimalMark | None) -> Decimal:
    if _PLAIN.fullmatch(text):
        number = Decimal(text)
    else:
        before, digits, after = _split(text, _AN_AMOUNT)
        check_currency(f"{before} {after}", currency, text)
        # 1,500 yen have no decimals, and 1.250 dinars have their usual three.
        if (currency_of(currency).places, digits[-4:-3]) in ((0, ","), (3, ".")):
            mark = mark or "."
        number = _number(digits, mark, text)
    if (minor := number * minor_per_unit(currency)) > MAX_AMOUNT_MINOR:
        raise ValueError(
            f"{quoted(text)} is over the limit of {format_money(MAX_AMOUNT_MINOR, currency)}."
        )
    return minor


def _split(text: str, wanted: str) -> tuple[str, str, str]:
    """The digits, and whatever stands on either side of them."""
    plain = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("Rs.", "Rs").strip()
    if _SCIENTIFIC.fullmatch(plain):
        # Padded, so that 1.234E+00 is not then taken for a number with a thousands mark.
        number = Decimal(plain.replace(",", "."))
        plain = f"{number:f}" + ("0" if number.as_tuple().exponent == -3 else "")
    # A leading apostrophe is how a spreadsheet marks a number that it keeps as text.
    match = _SIGNED.fullmatch(plain.lstrip("'+")) if len(plain) <= MAX_NUMBER_LENGTH else None
    if not match:
        raise ValueError(f"{quoted(text)} is not {wanted}.")
    before, digits, after = (part.strip() for part in match.groups())
    if after == "-" or set(before) & set("-\u2212("):
        raise ValueError(f"{quoted(text)} is negative. Give {wanted}.")
    return before, digits.replace("'", " "), after


def _readings(digits: str) -> dict[DecimalMark, Decimal]:
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if match := pattern.fullmatch(digits):
            whole, fraction = re.sub(r"\D", "", match[1]), match[2] or ""
            number = Decimal(f"{whole or 0}.{fraction}")
            # A program that held 12.30 in a float may write 12.299999999999999.
            if len(fraction) >= _FLOAT_NOISE_PLACES and 0 < number < MAX_AMOUNT_MINOR:
                number = round(number, _FLOAT_NOISE_PLACES - 1) or number
            readings[mark] = number
    return readings


def _number(digits: str, mark: DecimalMark | None, text: str) -> Decimal:
    readings = _readings(digits)
    numbers = sorted(set(readings.values()))
    if not numbers:
        raise ValueError(f"{quoted(text)} is not a number. Write it like 1250.50 or 1,250.50.")
    if len(numbers) == 1:
        return numbers[0]
    if mark:
        return readings[mark]
    raise AmbiguousNumberError(text, *numbers)
