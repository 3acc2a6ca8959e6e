"""The kinds of single value that files hold: how each is read, and its JSON Schema."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from buyer_agent.mechanisms import registry as mechanisms
from protocol.currencies import COMMON, currency_of, is_currency
from protocol.entry_points import plain_name
from protocol.errors import InputError
from protocol.exchange import convert_price, convert_total
from protocol.money import Price
from protocol.options import option_form
from protocol.urls import read_host, read_source, read_url
from scenarios import limits
from scenarios.amounts import (
    AmbiguousNumberError,
    DecimalMark,
    currency_in,
    parse_amount,
    parse_count,
    parse_price,
    parse_ratio,
    parse_text,
)
from scenarios.dates import parse_day
from scenarios.document import Node, key_form
from scenarios.problems import quoted, suggest
from scenarios.reader import FileValue, Reader, scalar, single

_FINE_COMMA = re.compile(r"\D{0,4}(?:0,\d{3,}|\d+,\d{4,})[^\d%]{0,4}")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def root_entry(root: Node, folder: Path) -> FileValue:
    """The top of a file, whose `currency` key says what its amounts are in."""
    currency = "USD"
    with suppress(ValueError):  # a bad currency is reported later, along with everything else
        currency = _read_currency(single(root.at("currency").value))
    return FileValue(root, (), currency, folder, root.find(_FINE_COMMA))


def read_amount(text: str, entry: FileValue) -> int:
    typed_in = _currency_typed(text, entry)
    amount_minor = _read_number(text, lambda mark: parse_amount(text, typed_in, mark))
    return convert_total(amount_minor, typed_in, entry.currency, entry.rates)


def read_percent(text: str) -> Decimal:
    """The sign is required, since a bare 8 or 0.5 could be read two ways."""
    text = text.strip()
    match = re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,6})?) ?%|0+", text)
    if match is None or (share := Decimal((match[1] or "0").replace(",", ".")) / 100) >= 1:
        raise ValueError(f"{quoted(text)} is not a percentage under 100%, such as 8% or 2.5%.")
    return share


def count(low: int, high: int) -> Reader:
    def read(text: str) -> int:
        return _read_number(text, lambda mark: parse_count(text, low, high, mark))

    return scalar(read, type=["integer", "string"], minimum=low, maximum=high)


def text(max_length: int, *, may_be_empty: bool = False) -> Reader:
    def read(typed: str) -> str:
        line = parse_text(typed, max_length)
        if not line and not may_be_empty:
            raise ValueError("this is empty. Give it some text.")
        return line

    return scalar(read, type=["string", "number"])


def one_of(*words: str) -> Reader:
    def read(typed: str) -> str:
        if (word := key_form(typed).replace("_", "-")) not in words:
            raise ValueError(f"{quoted(typed)} is not a choice. {suggest(word, words)}")
        return word

    return scalar(read, enum=list(words))


def span(one: Reader) -> Reader:
    """A value, or `{uniform: [LOW, HIGH]}` to draw one. Either is read as a pair of ends."""

    def read(entry: FileValue) -> tuple[Any, Any]:
        typed = entry.node.value
        if isinstance(typed, str):
            return (value := one.read(entry)), value
        if not isinstance(typed, dict) or list(map(key_form, typed)) != ["uniform"]:
            raise ValueError("give a single value, or a range as in {uniform: [76, 92]}.")
        if len(ends := entry.at("uniform").items()) != 2:
            raise ValueError(
                "give two amounts with a comma and a space between them, as in [76, 92]."
            )
        low, high = map(one.read, ends)
        if low > high:
            raise ValueError("the range runs backwards. Put the lower value first.")
        return low, high

    def schema() -> dict[str, Any]:
        ends = {"type": "array", "items": one.schema(), "minItems": 2, "maxItems": 2}
        drawn = {"type": "object", "properties": {"uniform": ends}, "required": ["uniform"]}
        return {"anyOf": [one.schema(), drawn]}

    return Reader(read, schema)


def _read_number(text: str, parse: Callable[[DecimalMark | None], int]) -> int:
    """In a scenario file 5,000 is five thousand, but 5.000 may be that or five."""
    try:
        return parse("." if "," in text else None)
    except AmbiguousNumberError as error:
        raise ValueError(
            f"{error} Write thousands with a comma or no mark, and at most two decimal places."
        ) from error


def _read_price(entry: FileValue) -> Price:
    """A price may have three decimals. So 1,234 is thousands only if no comma marks such ones."""
    text, comma = entry.text, entry.decimal_comma
    typed_in = _currency_typed(text, entry)
    is_thousands = "," in text and not comma and currency_of(typed_in).places != 3
    try:
        price_minor = parse_price(text, typed_in, "." if is_thousands else None)
    except AmbiguousNumberError as error:
        cause = f" The comma is a decimal mark at {comma.where}." if comma and "," in text else ""
        raise ValueError(f"{error}{cause} Write {error.large} or {error.small:.4f}.") from error
    return convert_price(price_minor, typed_in, entry.currency, entry.rates)


def _currency_typed(text: str, entry: FileValue) -> str:
    if entry.priced_in is None:
        return entry.currency
    return currency_in(text, entry.priced_in, entry.rates)


def _above_zero(amount_minor: Price, _: FileValue) -> Price:
    if not amount_minor:
        raise ValueError("give an amount above zero.")
    return amount_minor


def _read_share(text: str) -> float:
    return 0.0 if re.fullmatch(r"0+([.,]0*)? ?%?", text.strip()) else float(parse_ratio(text))


def _read_truth(text: str) -> bool:
    if (word := text.strip().casefold()) not in _TRUTHS:
        raise ValueError(f"{quoted(word)} is not true or false.")
    return _TRUTHS[word]


def _read_currency(text: str) -> str:
    code = text.strip().upper()
    code = {one.signs[0]: own for own, one in COMMON.items()}.get(code, code)
    if not is_currency(code):
        raise ValueError(
            f"{quoted(code)} is not a known currency. Write its ISO 4217 code, such as EUR or JPY."
        )
    return code


def _read_account(text: str) -> str:
    if not re.fullmatch(r"acct_\w{1,100}", account := text.strip(), re.ASCII):
        raise ValueError(f"{quoted(account)} is not a Stripe account id, such as acct_1A2b3C.")
    return str(account)


def _read_variable(text: str) -> str:
    # The value is not repeated, since it may be the secret itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name := text.strip().removeprefix("$")):
        raise ValueError(
            "give a variable's name in capitals, such as ALDER_TOKEN, and not its value."
        )
    return name


def _read_mechanism(text: str) -> str:
    try:
        mechanisms.find_mechanism(text)
    except InputError as error:
        raise ValueError(str(error)) from error
    return plain_name(text)


def _read_mark(text: str) -> str:
    if (word := text.strip().casefold()) not in _MARKS:
        raise ValueError(f"{quoted(word)} is not a decimal mark. Write point or comma.")
    return _MARKS[word]


AMOUNT = Reader(
    lambda entry: read_amount(entry.text, entry),
    lambda: {"type": ["number", "string"], "minimum": 0, "examples": [88, "USD 5,000.00"]},
)
TOTAL = AMOUNT.then(_above_zero)
PRICE = Reader(_read_price, AMOUNT.schema).then(_above_zero)
NAME = text(limits.MAX_NAME_LENGTH)
ITEM = text(limits.MAX_ITEM_LENGTH)
# Checked as any text is, but kept as typed: spacing counts in a file's name.
PATH = text(limits.MAX_PATH_LENGTH).then(lambda _, entry: entry.text.strip())
CODE = scalar(option_form)
CURRENCY = scalar(_read_currency, type="string", examples=list(COMMON))
ACCOUNT = scalar(_read_account, type="string", pattern="^acct_")
URL = scalar(read_url)
SOURCE = scalar(read_source)
VARIABLE = scalar(_read_variable)
HOST = scalar(read_host)
RATIO = scalar(parse_ratio, type=["number", "string"])
MECHANISM = scalar(_read_mechanism, type="string", examples=list(mechanisms.BUILT_IN))
MARK = scalar(_read_mark, enum=list(_MARKS))

# How a field that names no reader is read.
BY_TYPE: dict[Any, Reader] = {
    str: NAME,
    date: scalar(parse_day, type="string", examples=["2027-03-31"]),
    bool: scalar(_read_truth, type="boolean"),
    float: scalar(_read_share, type=["number", "string"]),
    Decimal: scalar(read_percent, type=["string", "integer"]),
}
