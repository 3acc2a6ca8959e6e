"""The kinds of value that a scenario file holds: how each is read, and its JSON Schema."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from protocol.money import CURRENCY_SIGNS
from protocol.urls import read_host, read_url
from scenarios import limits
from scenarios.amounts import (
    AmbiguousNumberError,
    DecimalMark,
    parse_amount,
    parse_count,
    parse_ratio,
    parse_text,
)
from scenarios.document import Unquoted, key_form
from scenarios.problems import quoted, suggest


def scalar(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("give a single value here. Put text in quotes if it holds ': '.")
    return value


def _read_number(value: object, parse: Callable[[str, DecimalMark | None], int]) -> int:
    """In a scenario file 5,000 is five thousand, but 5.000 may be that or five."""
    text = scalar(value)
    try:
        return parse(text, "." if "," in text else None)
    except AmbiguousNumberError as error:
        raise ValueError(
            f"{error} Write thousands with a comma or no mark, and use at most two decimal "
            "places: a fraction of a cent cannot be paid."
        ) from error


def read_amount(value: object, info: ValidationInfo) -> int:
    currency = (info.context or {})["currency"]
    return _read_number(value, lambda text, mark: parse_amount(text, currency, mark))


def _read_price(value: object, info: ValidationInfo) -> int:
    if amount_minor := read_amount(value, info):
        return amount_minor
    raise ValueError("give an amount above zero.")


def count(low: int, high: int) -> PlainValidator:
    def read(value: object) -> int:
        return _read_number(value, lambda text, mark: parse_count(text, low, high, mark))

    return PlainValidator(read, json_schema_input_type=int | str)


def text(max_length: int, *, may_be_empty: bool = False) -> PlainValidator:
    def read(value: object) -> str:
        line = parse_text(scalar(value), max_length)
        if not line and not may_be_empty:
            raise ValueError("this is empty. Give it some text.")
        return line

    return PlainValidator(read, json_schema_input_type=str | float)


def one_of(*words: str) -> PlainValidator:
    def read(value: object) -> str:
        if (word := key_form(scalar(value)).replace("_", "-")) not in words:
            raise ValueError(f"{quoted(scalar(value))} is not a choice. {suggest(word, words)}")
        return word

    return PlainValidator(read, json_schema_input_type=Literal[words])


def _read_share(value: object) -> float:
    is_zero = re.fullmatch(r"0+([.,]0*)? ?%?", scalar(value).strip())
    return 0.0 if is_zero else float(parse_ratio(scalar(value)))


def read_currency(value: object) -> str:
    code = scalar(value).strip().upper()
    codes = {sign.strip(): code for code, sign in CURRENCY_SIGNS.items()}
    if code not in CURRENCY_SIGNS and code not in codes:
        raise ValueError(f"{quoted(code)} is not a known currency. {suggest('', CURRENCY_SIGNS)}")
    return codes.get(code, code)


def _read_path(value: object) -> str:
    # Checked as any text is, but kept as typed: spacing counts in a file's name.
    if not parse_text(scalar(value), limits.MAX_PATH_LENGTH):
        raise ValueError("this is empty. Give it some text.")
    return scalar(value).strip()


def _read_account(value: object) -> str:
    if not re.fullmatch(r"acct_\w{1,100}", account := scalar(value).strip(), re.ASCII):
        raise ValueError(f"{quoted(account)} is not a Stripe account id, such as acct_1A2b3C.")
    return str(account)


def _read_mark(value: object) -> DecimalMark:
    marks: dict[str, DecimalMark] = {"point": ".", ".": ".", "comma": ",", ",": ","}
    if (word := scalar(value).strip().casefold()) not in marks:
        raise ValueError(f"{quoted(word)} is not a decimal mark. Write point or comma.")
    return marks[word]


def python_value(value: Any) -> Any:
    """A negotiator's option as YAML would type it, kept to what JSON can store."""
    if isinstance(value, dict):
        return {key: python_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [python_value(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.casefold() in ("true", "false"):
        return value.casefold() == "true"
    if re.fullmatch(r"[-+]?\d{1,60}", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
        return float(value) if math.isfinite(float(value)) else str(value)
    return str(value)


_AMOUNT_SCHEMA = WithJsonSchema(
    {"type": ["number", "string"], "minimum": 0, "examples": [88, "$88.00", "USD 5,000.00"]}
)

Amount = Annotated[int, PlainValidator(read_amount), _AMOUNT_SCHEMA]
Price = Annotated[int, PlainValidator(_read_price), _AMOUNT_SCHEMA]
Name = Annotated[str, text(limits.MAX_NAME_LENGTH)]
Item = Annotated[str, text(limits.MAX_ITEM_LENGTH)]
Situation = Annotated[str, text(limits.MAX_SITUATION_LENGTH, may_be_empty=True)]
Reference = Annotated[str, PlainValidator(_read_path, json_schema_input_type=str)]
Currency = Annotated[
    str, PlainValidator(read_currency), WithJsonSchema({"enum": list(CURRENCY_SIGNS)})
]
Account = Annotated[
    str, PlainValidator(_read_account), WithJsonSchema({"type": "string", "pattern": "^acct_"})
]
Url = Annotated[
    str, PlainValidator(lambda value: read_url(scalar(value)), json_schema_input_type=str)
]
Host = Annotated[
    str, PlainValidator(lambda value: read_host(scalar(value)), json_schema_input_type=str)
]
Ratio = Annotated[
    Decimal,
    PlainValidator(lambda value: parse_ratio(scalar(value)), json_schema_input_type=float | str),
]
Share = Annotated[float, PlainValidator(_read_share, json_schema_input_type=float | str)]
Mark = Annotated[
    DecimalMark, PlainValidator(_read_mark), WithJsonSchema({"enum": ["point", "comma", ".", ","]})
]
