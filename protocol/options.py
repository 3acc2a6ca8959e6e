"""How a term and its options are spelt. An option is always text, so that a rate stays exact."""

import re
from decimal import Decimal

PAYMENT_TERMS, DELIVERY_DAYS, SHIPPING_OPTION = "payment_terms", "delivery_days", "shipping_option"

MAX_TERMS = 32
MAX_OPTIONS = 1001
MAX_LINES = 1000
MAX_DAYS = 100_000

# One word with no spaces, because a peer's word goes into prompts, pages and terminals.
WORD_PATTERN = r"^[\w.%]{1,60}\Z"

_WORD = re.compile(WORD_PATTERN)
_NUMBER = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?|\.[0-9]{1,6})(%?)")
_COMMA_DECIMAL = re.compile(r"(?<=[0-9]),(?=[0-9]{1,2}\s*%?$)")


def option_form(typed: object, term: str = "") -> str:
    """`Net 30` and `net30` are `net_30`, and `2,50 %` is `2.5%`. Raises `ValueError`."""
    text = _COMMA_DECIMAL.sub(".", str(typed).strip().casefold())
    text = re.sub(r"\s+(?=%$)", "", re.sub(r"^net(?=[0-9])", "net ", text))
    if term == DELIVERY_DAYS:
        days = re.fullmatch(r"([0-9]{1,6})(?:\s*days?)?", text)
        if days is None or int(days[1]) > MAX_DAYS:
            raise ValueError(f"{text!r:.60} is not a whole number of days.")
        return str(int(days[1]))
    if (number := as_number(text)) is not None:
        return write_number(*number)
    if not _WORD.match(word := re.sub(r"(?<=.)[\s_-]+(?=.)", "_", text)):
        raise ValueError(
            f"{text!r:.60} is not a number from zero up, a percentage or a short name in words."
        )
    return word


def as_number(option: str) -> tuple[Decimal, str] | None:
    """The number and its unit, which is `%` or nothing. None for an option that is a name."""
    match = _NUMBER.fullmatch(option)
    return (Decimal(match[1]), match[2]) if match else None


def write_number(number: Decimal, unit: str) -> str:
    return f"{number.normalize():f}{unit}"
