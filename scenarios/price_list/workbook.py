"""The rows of an xlsx workbook. Importing this module imports openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

import openpyxl

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.amounts import names_currency
from scenarios.files import read_bytes, too_large
from scenarios.limits import MAX_XLSX_BYTES, MAX_XLSX_UNZIPPED_BYTES
from scenarios.price_list.sheet import NumericCell, Row, Sheet, check_extent
from scenarios.problems import printable, quoted, suggest


@contextmanager
def open_sheets(path: Path, sheet: str | None) -> Iterator[list[Sheet]]:
    """The sheet of that name or, with none given, every visible sheet."""
    file = printable(str(path))
    content = io.BytesIO(read_bytes(path, MAX_XLSX_BYTES))
    with warnings.catch_warnings():
        # It warns of styles and extensions that it would drop on saving, and we never save.
        warnings.filterwarnings("ignore", module="openpyxl")
        with _reporting_damage(file):
            # zipfile never yields more of a member than the size that the archive declares.
            members = zipfile.ZipFile(content).infolist()
            if sum(member.file_size for member in members) > MAX_XLSX_UNZIPPED_BYTES:
                raise too_large(path, MAX_XLSX_UNZIPPED_BYTES, " when unzipped")
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield [
                Sheet(file, _rows(worksheet, file), worksheet.title)
                for worksheet in _choose(book.worksheets, sheet, file)
            ]


def _choose(worksheets: list[Any], sheet: str | None, file: str) -> list[Any]:
    if sheet is None:
        return [worksheet for worksheet in worksheets if worksheet.sheet_state == "visible"]
    named = [worksheet for worksheet in worksheets if name_key(worksheet.title) == name_key(sheet)]
    if not named:
        titles = [worksheet.title for worksheet in worksheets]
        raise InputError(f"{file}: there is no sheet {quoted(sheet)}. {suggest(sheet, titles)}")
    return named[:1]


@contextmanager
def _reporting_damage(file: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{file}: cannot be read as a workbook ({quoted(str(error))}). "
            "Save it again as xlsx or CSV, with no password."
        ) from error


def _rows(worksheet: Any, file: str) -> Iterator[Row]:
    # Some programs record the wrong extent, and openpyxl would stop reading at it.
    worksheet.reset_dimensions()
    with _reporting_damage(file):
        for line, cells in enumerate(worksheet.iter_rows(), start=1):
            check_extent(file, line, len(cells))
            yield line, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # Fifteen digits are what a spreadsheet shows; the rest of a double is noise.
    return NumericCell(f"{_currency_shown(cell.number_format)}{Decimal(f'{value:.15g}'):f}")


@lru_cache(maxsize=256)
def _currency_shown(number_format: str) -> str:
    """The sign in a format such as `[$€-407]#,##0.00` or `"£"0.00`, which the value lacks."""
    if bracketed := re.search(r"\[\$([^\]-]+)", number_format):
        return bracketed[1]
    literal = re.sub(r"\[[^\]]*\]|_.|\\", "", number_format)
    words: list[str] = re.findall(r"[A-Z]{0,2}\$|[A-Z]{3}|\S", literal)
    return next((word for word in words if names_currency(word)), "")
