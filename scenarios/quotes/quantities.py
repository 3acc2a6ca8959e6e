"""Quantities and units as a desk's files and forms give them: `250`, `7.5 hours`, `box of 100`."""

import re
from decimal import Decimal
from typing import Any

from protocol.money import MAX_QUANTITY
from scenarios.amounts import AmbiguousNumberError
from scenarios.price_list import units
from scenarios.price_list.cells import parse_quantity
from scenarios.problems import quoted
from scenarios.reader import FileValue, Reader
from scenarios.values import NAME
from supplier_agents.quote_desk.units import QUANTITY_PLACES, Quantity, Unit, as_quantity


def unit_of(read: units.Unit, written: str) -> Unit:
    """A price list's unit, in the form that a quote stores."""
    if read == units.Unit():
        return Unit()
    size = Decimal(read.size.numerator) / read.size.denominator if read.size else None
    return Unit(written, read.container, size, read.base, read.is_loose)


def packed(unit: Unit | None, pack: Unit, multiple: Quantity) -> dict[str, Any]:
    """An item's fields, given its `pack_size`. One priced by a measure is sold in whole packs."""
    if not pack.size or (unit and unit.size and not unit.is_loose):
        raise ValueError("give the size once, as in {unit: sack, pack_size: 25 kg}.")
    if unit and unit.is_loose:
        return {"multiple": multiple or as_quantity(pack.holds(unit) or pack.size)}
    name, container = (unit.written, unit.container) if unit else ("pack", "pack")
    return {"unit": Unit(f"{name} of {pack.written}", container, pack.size, pack.base, False)}


def _unit(typed: str) -> Unit:
    if (read := units.parse_unit(typed, "." if "," in typed else None)) == units.Unit():
        raise ValueError(f"{quoted(typed)} is not a unit, such as box or kg.")
    return unit_of(read, typed)


def _measure(typed: str, _: FileValue) -> tuple[Quantity, Unit | None]:
    try:
        number, unit = parse_quantity(typed, None)
    except AmbiguousNumberError as error:
        raise ValueError(f"{error} Write {error.large} or {error.small:.4f}.") from error
    if number > MAX_QUANTITY or number != as_quantity(number):
        raise ValueError(
            f"{quoted(typed)} is not a quantity up to {MAX_QUANTITY:,}, with at most "
            f"{QUANTITY_PLACES} decimal places."
        )
    # In a price list, the `min` of `30 min` is a minimum and no unit. Here no word may be dropped.
    if words := re.search(r"(?<=[\d ])[^\W\d]{2}.*", typed):
        unit = unit if len(unit) > len(words[0]) else words[0]
    if re.match(r"[^\W\d]\d", unit) and not re.fullmatch("m[23]", unit):
        raise ValueError(f"{quoted(typed)} is not a quantity, such as 250 or 7.5 hours.")
    return as_quantity(number), _unit(unit) if unit else None


def _bare(measure: tuple[Quantity, Unit | None], _: FileValue) -> Quantity:
    if measure[1]:
        raise ValueError("give a number alone. It counts the item's own unit.")
    return measure[0]


UNIT: Reader = NAME.then(lambda typed, _: _unit(typed))
MEASURE = NAME.then(_measure)
QUANTITY = MEASURE.then(_bare)
