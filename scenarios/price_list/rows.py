"""The rows below the header, as prices.

A fault in a row of the scenario's item is an error, because it could change the purchase. A fault
in any other row is only counted: a long list should not be refused for a line that is not bought.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from protocol.currencies import SYMBOLS
from protocol.errors import InputError
from protocol.money import MAX_QUANTITY, Price
from protocol.names import name_key
from scenarios import limits
from scenarios.amounts import (
    AmbiguousNumberError,
    DecimalMark,
    check_currency,
    parse_amount,
    parse_count,
    parse_price,
    parse_text,
    shown_mark,
)
from scenarios.price_list.header import assign_columns
from scenarios.price_list.source import PriceList
from scenarios.problems import counted, nearest, quoted
from scenarios.tables.header import Header
from scenarios.tables.sheet import NumericCell

_AMOUNTS = {"price": parse_price, "cost": parse_price, "shipping": parse_amount}
_COUNT_LIMITS = {"stock": MAX_QUANTITY, "delivery_days": limits.MAX_DELIVERY_DAYS}
_TOTAL = re.compile(r"(.* )?(sub-?)?totals?:?", re.IGNORECASE)
# The accounting format shows zero as a dash, beside the currency's sign.
_BLANK = re.compile(rf"[\s{SYMBOLS}]*[-\u2013\u2014]*[\s{SYMBOLS}]*|#?n/?a", re.IGNORECASE)


class PriceRow(NamedTuple):
    line: int
    name: str
    item: str
    price: Price
    cost: Price | None = None
    shipping: int | None = None
    stock: int | None = None
    delivery_days: int | None = None


class _Entry(NamedTuple):
    """A row whose numbers are still text, until the whole list has shown its decimal mark."""

    line: int
    name: str
    item: str
    numbers: tuple[str, ...]


@dataclass
class PriceListFaults:
    """What is wrong with a price list, gathered so as to be reported at once."""

    header: Header
    item: str
    errors: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skips: dict[str, str] = field(default_factory=dict)

    def skip(self, reason: str, line: int, detail: str = "") -> None:
        self.skipped[reason] += 1
        self.first_skips.setdefault(reason, f"line {line}{f': {detail}' if detail else '.'}")

    def fault(self, line: int, item: str, cause: str) -> None:
        if name_key(item) == name_key(self.item):
            self.errors.append(f"{self.header.table.where(line)}: {cause}")
        else:
            self.skip("of other items that could not be read", line, cause)

    def notices(self) -> list[str]:
        return self.remarks + [
            f"Skipped {counted(count, 'row')} {reason}, first at {self.first_skips[reason]}"
            for reason, count in self.skipped.items()
        ]


class RowReader:
    def __init__(self, findings: PriceListFaults, source: PriceList, currency: str) -> None:
        self._findings = findings
        self._header = findings.header
        self._source = source
        self._currency = currency
        self.positions = assign_columns(self._header, source.columns, currency)
        self._fields = [key for key in (*_AMOUNTS, *_COUNT_LIMITS) if key in self.positions]
        # A history repeats a few names and prices many times over, so each is read once.
        self._text = cache(parse_text)
        self._key = cache(name_key)
        self._number = cache(self._parse_number)

    def read(self) -> Iterator[PriceRow]:
        entries = self._entries()
        mark = self._source.decimal or _common_mark(entries)
        for line, name, item, cells in entries:
            try:
                numbers = self._numbers(cells, mark)
            except ValueError as error:
                self._findings.fault(line, item, str(error))
                continue
            if numbers:
                yield PriceRow(line, name, item, **numbers)
            else:
                self._findings.skip("with a zero or empty price", line)

    def _entries(self) -> list[_Entry]:
        excluded = {name_key(name) for name in self._source.exclude}
        names, entries = set(), []
        # A row with no item may continue the one above it, as merged cells do.
        last_item = "" if "item" in self.positions else self._findings.item
        for line, cells in self._header.table.rows:
            if not "".join(cells).strip():
                continue
            cells += [""] * (len(self._header.cells) - len(cells))
            names.add(name := cells[self.positions["name"]])
            item = cells[self.positions["item"]] if "item" in self.positions else None
            last_item = (item or "").strip() or last_item
            if self._key(name) in excluded:
                continue
            try:
                if entry := self._entry(line, name, item, cells):
                    entries.append(entry)
            except ValueError as error:
                self._findings.fault(line, last_item, str(error))
        self._check_exclusions(names)
        return entries

    def _check_exclusions(self, names: set[str]) -> None:
        """A misspelt exclusion would quietly leave that supplier free to win."""
        known = set(map(self._key, names))
        for name in self._source.exclude:
            if name_key(name) in known:
                continue
            absence = f"'exclude' names {quoted(name)}, which is not in this list."
            if match := nearest(name, sorted(names)[: limits.MAX_SUPPLIERS]):
                file = self._header.table.file
                raise InputError(f"{file}: {absence} Did you mean {quoted(match)}?")
            self._findings.remarks.append(absence)

    def _entry(self, line: int, name: str, item: str | None, cells: list[str]) -> _Entry | None:
        name = self._text(name, limits.MAX_NAME_LENGTH)
        item = item and self._text(item, limits.MAX_ITEM_LENGTH)
        if not (name and item) and _is_furniture(cells):
            self._findings.skip("of totals or notes", line)
            return None
        if self._key(name) == self._key(self._header.cells[self.positions["name"]]):
            return None  # the header again, at the top of another page
        if item == "":
            raise ValueError("the row has no item. Fill it in on every row, unmerging any cells.")
        if any(map(str.strip, cells[len(self._header.cells) :])):
            raise ValueError(
                "the row has more cells than the header. Put quotes around a value that holds "
                "the separator, such as 1,250.00."
            )
        numbers = tuple(cells[self.positions[key]] for key in self._fields)
        if not name and not _BLANK.fullmatch(numbers[0].strip()[: limits.MAX_NUMBER_LENGTH]):
            raise ValueError("the row has no supplier. Fill in the name on every row.")
        if "currency" in self.positions:
            code = cells[self.positions["currency"]].strip()
            check_currency(code, self._currency, code)
        return _Entry(line, name, item or self._findings.item, numbers)

    def _numbers(self, cells: tuple[str, ...], mark: DecimalMark | None) -> dict[str, Any]:
        """The row's numbers by field, or none at all if it has no price."""
        numbers = {}
        for key, cell in zip(self._fields, cells, strict=True):
            number = self._number(key, cell, "." if isinstance(cell, NumericCell) else mark)
            if key == "price" and not number:
                return {}
            if number is not None:
                numbers[key] = number
        return numbers

    def _parse_number(self, key: str, cell: str, mark: DecimalMark | None) -> Price | None:
        if _BLANK.fullmatch(cell.strip()[: limits.MAX_NUMBER_LENGTH]):
            return None
        column = f"column {quoted(self._header.cells[self.positions[key]])}"
        try:
            if key in _AMOUNTS:
                return _AMOUNTS[key](cell, self._currency, mark)
            return parse_count(cell, 0, _COUNT_LIMITS[key], mark)
        except AmbiguousNumberError as error:
            raise ValueError(
                f"{column}: {error} Add 'decimal: point' or 'decimal: comma' under 'suppliers'."
            ) from error
        except ValueError as error:
            raise ValueError(f"{column}: {error}") from error


def _is_furniture(cells: list[str]) -> bool:
    """A total, a section's heading or a footnote."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) <= 1 or any(_TOTAL.fullmatch(cell) for cell in filled[:2])


def _common_mark(entries: list[_Entry]) -> DecimalMark | None:
    """The list's decimal mark, if the numbers that show one all show the same."""
    typed = {
        cell for entry in entries for cell in entry.numbers if not isinstance(cell, NumericCell)
    }
    marks = set(map(shown_mark, typed)) - {None}
    return marks.pop() if len(marks) == 1 else None
