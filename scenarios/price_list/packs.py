"""What a row sells and what its price is for, from its unit, its pack and the price's header."""

import re
from fractions import Fraction

from scenarios.amounts import DecimalMark
from scenarios.price_list.cells import count_mark
from scenarios.price_list.headings import Column
from scenarios.price_list.screening import Entry
from scenarios.price_list.table import doubt
from scenarios.price_list.units import EACH, Unit, is_unit, parse_unit, split_per
from scenarios.problems import quoted

_PER_LETTERS = {"c": "100", "m": "1000", "k": "1000", "e": "1"}


def pack_of(entry: Entry) -> Unit | None:
    for column in entry.filled("pack_size"):
        return entry.read(column, _read_unit)
    for column in entry.filled("variant"):
        cell = entry.cells[column.at]
        if column.text == "size" and is_unit(cell) and cell[0].isdigit():
            size = entry.read(column, parse_unit)
            is_count = size.base == "each" and not cell.strip().isdigit() and "x" not in cell
            return size if is_count or size.base in ("g", "ml", "gal") else None
    return None


def _read_unit(cell: str, mark: DecimalMark | None) -> Unit:
    return parse_unit(cell, count_mark(cell, mark))


def sold_unit(
    entry: Entry, price: Column, pack: Unit | None
) -> tuple[Unit, Fraction, Column | None]:
    """What the row sells, in what multiples, and the pack's column if it is in doubt."""
    unit, none = Unit(), Fraction(0)
    for column in entry.filled("unit")[:1]:
        if not _per_count(entry.cells[column.at], in_unit_column=True):
            unit = entry.read(column, _read_unit)
        else:
            unit = EACH
    per = split_per(entry.cells[price.at])[1] or price.per
    headed = parse_unit(per, ".") if per and not per[0].isdigit() else Unit()
    if headed.container and headed.container != "pack" and (unit.is_loose or unit == Unit()):
        unit = headed
    elif headed == EACH and unit == Unit():
        unit = EACH
    if pack is None or pack == Unit() or (pack == EACH and unit != Unit()):
        return unit, none, None
    if not pack.size:
        return unit if unit != Unit() else pack, none, None
    column = next(iter(entry.filled("pack_size", "variant")))
    if unit.is_loose and (inside := pack.holds(unit) or (pack.base == "each" and pack.size)):
        return unit, inside, None
    if unit.size and not unit.is_loose and pack.base == "each" and pack.size != unit.size:
        return Unit("", unit.size * pack.size, unit.base), none, None if column.is_named else column
    is_unsure = (
        unit == Unit() and "unit" in price.text and not column.is_named and pack.base == "each"
    )
    if pack == EACH:
        return EACH, none, None
    return (
        Unit(unit.container or pack.container, pack.size, pack.base),
        none,
        column if is_unsure else None,
    )


def _per_count(text: str, *, in_unit_column: bool = False) -> str:
    """The `100` of `per 100` or `C`. Among units, M is a metre and a bare 100 a pack."""
    plain = text.strip().casefold()
    if in_unit_column:
        found = re.fullmatch(r"(?:per |/ ?)(\d[\d,. ]*)\D*", plain)
        return found[1].strip() if found else "100" if plain == "c" else ""
    plain = re.sub(r"^(per\b|/) ?", "", plain)
    return _PER_LETTERS.get(plain, plain)


def priced_unit(entry: Entry, price: Column, unit: Unit) -> tuple[Unit, Fraction]:
    """The unit that is sold, and the share of the row's price that one of them costs."""
    given = [entry.cell(one) for one in entry.filled("price_per")]
    given += [_per_count(entry.cell(one), in_unit_column=True) for one in entry.filled("unit")]
    given += [
        split_per(entry.cells[price.at])[1],
        "" if price.per in ("each", "pack") else price.per,
    ]
    if not (text := next(filter(None, given), "")):
        return unit, Fraction(1)
    is_metre = text.strip() == "m" and unit.base != "each"
    counted = text if is_metre else _per_count(text)
    column = next(iter(entry.filled("price_per")), price)
    per = entry.read(column, lambda _, mark: _read_unit(counted, mark))
    is_bare = not re.search(r"[^\d.,\s]", counted)
    # Beside a box of 250 pieces, per 1,000 counts pieces. Beside any other unit it counts those.
    counts_pieces = unit.base == "each" and not unit.is_loose and per.size != 1
    if is_bare and per.size and not counts_pieces:
        return EACH if unit == Unit() and per.size > 1 else unit, 1 / per.size
    if unit == Unit() and per.size and per.base == "each" and not per.container:
        return EACH, 1 / per.size
    if unit == Unit():
        return per, Fraction(1)
    if unit.could_be_a(per.container):
        return per if per.size else unit._replace(container=per.container), Fraction(1)
    if share := unit.holds(per):
        return unit, share
    if not is_unit(counted):
        raise doubt(column, f"{quoted(text)} is not a number or a unit, such as 100 or kg.")
    return per, Fraction(1)
