"""What a CSV file and a worksheet have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from protocol.errors import InputError
from scenarios.amounts import DecimalMark, shown_mark
from scenarios.limits import MAX_COLUMNS, MAX_ROWS

Row = tuple[int, list[str]]
"""A line number, counted from 1, and that row's cells. A workbook's dates read as 2027-03-31."""


class NumericCell(str):
    """A cell that a workbook holds as a number, so that its decimal mark is a point for certain.

    It has the currency's sign or the percent sign that its format shows: `£8.4`, `20%`.
    """

    __slots__ = ()


@dataclass
class Hidden:
    """What a worksheet does not show. It is complete once the rows have been read."""

    lines: list[int] = field(default_factory=list)
    """The hidden rows that hold anything. They are left out of the sheet's rows."""
    columns: set[int] = field(default_factory=set)
    """Positions, counted from 0. Their cells stay in the rows."""


@dataclass(frozen=True)
class Sheet:
    file: str
    rows: Iterator[Row]
    sheet: str = ""
    hidden: Hidden = field(default_factory=Hidden)
    merged: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By column, the last line and the text of a merged cell that is filling the rows below it."""

    def where(self, line: int) -> str:
        return f"{self.file}:{line}" + (f" (sheet {self.sheet!r})" if self.sheet else "")


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark of a table's typed numbers, if those that show one all show the same."""
    marks = {shown_mark(cell) for cell in cells if not isinstance(cell, NumericCell)} - {None}
    return marks.pop() if len(marks) == 1 else None


def check_extent(file: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"{file}:{rows}: over the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. "
            "Leave out what this purchase does not need."
        )
