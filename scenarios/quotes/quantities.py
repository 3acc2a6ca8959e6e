"""A quantity as a desk's files and forms give it: `250`, `7.5 hours` or `20 boxes`."""

import re
from typing import Any

from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from scenarios.amounts import AmbiguousNumberError, parse_measure
from scenarios.problems import quoted
from scenarios.reader import FileValue, scalar
from scenarios.values import NAME
from supplier_agents.quote_desk.book import Quantity, exact

_PLACES = 4


def unit_form(typed: str) -> str:
    return re.sub(r"(?<=[xh])es$|(?<=\w\w)(?<!s)s$", "", name_key(typed))


def _read_measure(typed: str) -> tuple[Quantity, str]:
    try:
        number, unit = parse_measure(typed, "." if "," in typed else None)
    except AmbiguousNumberError as error:
        raise ValueError(f"{error} Write {error.large} or {error.small:.4f}.") from error
    if number > MAX_QUANTITY or number != round(number, _PLACES):
        raise ValueError(
            f"{quoted(typed)} is not a quantity up to {MAX_QUANTITY:,}, with at most {_PLACES} "
            "decimal places."
        )
    return exact(number), unit and unit_form(unit)


def _above_zero(measure: tuple[Quantity, str], _: FileValue) -> tuple[Quantity, str]:
    if not measure[0]:
        raise ValueError("give a quantity above zero.")
    return measure


def take_units(given: dict[str, Any], *keys: str) -> dict[str, Any]:
    """These measures as numbers. A unit typed beside one must be the entry's own `unit`."""
    given = dict(given)
    for key in filter(given.__contains__, keys):
        given[key], unit = given[key]
        if unit and given.setdefault("unit", unit) != unit:
            raise ValueError(f"the {key} is in {quoted(unit)}, and the unit is {given['unit']!r}.")
    return given


UNIT = NAME.then(lambda typed, _: unit_form(typed))
MEASURE = scalar(_read_measure)
SIZE = MEASURE.then(_above_zero)
