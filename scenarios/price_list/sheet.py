"""What a CSV file and a worksheet have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

from protocol.errors import InputError
from scenarios.limits import MAX_COLUMNS, MAX_ROWS

Row = tuple[int, list[str]]
"""A line number, counted from 1, and that row's cells."""


class NumericCell(str):
    """A cell that a workbook holds as a number, so that its decimal mark is a point for certain."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    file: str
    rows: Iterator[Row]
    sheet: str = ""

    def where(self, line: int) -> str:
        return f"{self.file}:{line}" + (f" (sheet {self.sheet!r})" if self.sheet else "")


def check_extent(file: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"{file}:{rows}: over the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. "
            "Leave out what this purchase does not need."
        )
