"""What the formats of workbook share: limits, what is hidden or merged, and a value as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.amounts import names_currency
from scenarios.files import read_bytes, too_large
from scenarios.limits import MAX_XLSX_BYTES, MAX_XLSX_UNZIPPED_BYTES
from scenarios.problems import printable, quoted, suggest
from scenarios.tables.sheet import NumericCell, Row, Sheet, check_extent

# Each names a module of this package, which is slow to import and has a function `worksheets`.
FORMATS = {".xlsx": "xlsx", ".xlsm": "xlsx", ".xls": "xls", ".ods": "ods"}

StoredRow = tuple[int, list[str], bool, dict[int, int]]
"""A line number, its cells, whether it is hidden, and the last line of each column's merged cell
that begins in it."""


class Worksheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[set[int]], Iterator[StoredRow]]
    """Given a set, to which it adds the hidden columns."""


def read_sheets(path: Path, sheet: str | None) -> list[Sheet]:
    """The sheet of that name or, with none given, every visible sheet."""
    file = printable(str(path))
    content = read_bytes(path, MAX_XLSX_BYTES)
    module = import_module(f"scenarios.tables.{FORMATS[path.suffix.casefold()]}")
    with _reporting_damage(file):
        if content.startswith(b"PK"):
            # zipfile never yields more of a member than the size that the archive declares.
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(member.file_size for member in members) > MAX_XLSX_UNZIPPED_BYTES:
                raise too_large(path, MAX_XLSX_UNZIPPED_BYTES, " when unzipped")
        worksheets = list(module.worksheets(content))
    sheets = []
    for worksheet in _choose(worksheets, sheet, file):
        table = Sheet(file, iter(()), worksheet.title)
        sheets.append(replace(table, rows=_shown(worksheet, table)))
    return sheets


def cell_text(value: object, number_format: str = "") -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # Fifteen digits are what a spreadsheet shows; the rest of a double is noise.
    number, sign = Decimal(f"{value:.15g}"), _sign_shown(number_format)
    return NumericCell(f"{number.scaleb(2):f}%" if sign == "%" else f"{sign}{number:f}")


@lru_cache(maxsize=256)
def _sign_shown(number_format: str) -> str:
    """The sign in a format such as `[$€-407]#,##0.00`, `"£"0.00` or `0%`, which the value lacks."""
    if bracketed := re.search(r"\[\$([^\]-]+)", number_format):
        return bracketed[1]
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", number_format):
        return "%"
    literal = re.sub(r"\[[^\]]*\]|_.|\\", "", number_format)
    words: list[str] = re.findall(r"[A-Z]{0,2}\$|[A-Z]{3}|\S", literal)
    return next((word for word in words if names_currency(word)), "")


def _choose(worksheets: list[Worksheet], sheet: str | None, file: str) -> list[Worksheet]:
    if sheet is None:
        return [worksheet for worksheet in worksheets if worksheet.is_visible]
    named = [worksheet for worksheet in worksheets if name_key(worksheet.title) == name_key(sheet)]
    if not named:
        titles = [worksheet.title for worksheet in worksheets]
        raise InputError(f"{file}: there is no sheet {quoted(sheet)}. {suggest(sheet, titles)}")
    return named[:1]


def _shown(worksheet: Worksheet, table: Sheet) -> Iterator[Row]:
    with _reporting_damage(table.file):
        for line, cells, is_hidden, ends in worksheet.rows(table.hidden.columns):
            check_extent(table.file, line, len(cells))
            if is_filled := any(map(str.strip, cells)):
                _fill_down(line, cells, ends, table.merged)
            if not is_hidden:
                yield line, cells
            elif is_filled:
                table.hidden.lines.append(line)


def _fill_down(
    line: int, cells: list[str], ends: dict[int, int], merged: dict[int, tuple[int, str]]
) -> None:
    """A cell that is merged over several rows is the value of each."""
    for at, (last, text) in list(merged.items()):
        if line > last:
            del merged[at]
        else:
            cells += [""] * (at + 1 - len(cells))
            cells[at] = text
    merged.update({at: (last, cells[at]) for at, last in ends.items() if at < len(cells)})


@contextmanager
def _reporting_damage(file: str) -> Iterator[None]:
    # openpyxl warns of styles and extensions that it would drop on saving, and we never save.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        raise InputError(
            f"{file}: cannot be read as a workbook ({quoted(str(error))}). "
            "Save it again as xlsx or CSV, with no password."
        ) from error
