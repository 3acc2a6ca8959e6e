"""Rows of any number as CSV or xlsx, in which no text can become a formula."""

import csv
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from protocol.errors import HiggleError, InputError
from protocol.text import clean

Cell = str | int | Decimal | date | None

# Without the byte order mark, Excel misreads every name that is not ASCII.
CSV_ENCODING = "utf-8-sig"
FORMULA_SIGNS = ("=", "+", "-", "@")

_ROWS_IN_A_SHEET = 2**20 - 1
_NARROWEST = 14
# A spreadsheet reads _x001B_ as the control character with that code.
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def new_file(path: Path, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Nothing is overwritten, and no half-written file is left."""
    try:
        file = path.open("xb") if binary else path.open("x", encoding=CSV_ENCODING, newline="")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    except FileExistsError as error:
        raise InputError(f"{path} already exists. Name a new file.") from error
    except OSError as error:
        raise HiggleError(f"Cannot write {path}: {error.strerror}.") from error


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> int:
    """Returns the number of rows."""
    writer, count = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n"), 0
    writer.writerow(columns)
    for row in rows:
        writer.writerow([_for_csv(cell) for cell in row])
        count += 1
    return count


def write_xlsx(
    file: IO[bytes],
    title: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    wide: Container[str] = (),
) -> int:
    """Returns the number of rows. Those that one sheet cannot hold go on in another."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book, count = Workbook(write_only=True), 0
    book.properties.creator = None

    def new_sheet() -> Any:
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        heads = [WriteOnlyCell(sheet, name) for name in columns]
        for number, head in enumerate(heads, 1):
            head.font = Font(name="Calibri", size=11, bold=True)
            width = 2 * _NARROWEST if head.value in wide else _NARROWEST
            sheet.column_dimensions[get_column_letter(number)].width = width
        sheet.append(heads)
        return sheet

    def cell_of(value: Cell) -> Any:
        if isinstance(value, Decimal):
            cell, places = WriteOnlyCell(sheet, float(value)), -int(value.as_tuple().exponent)
            cell.number_format = f"#,##0.{'0' * places}".rstrip(".")
            return cell
        if not isinstance(value, str):
            return value
        text = for_xlsx(value)
        if not text.startswith((*FORMULA_SIGNS, "#")):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    sheet = new_sheet()
    for count, row in enumerate(rows, 1):
        if count > 1 and count % _ROWS_IN_A_SHEET == 1:
            sheet = new_sheet()
        sheet.append([cell_of(value) for value in row])
    book.save(file)
    return count


def for_xlsx(text: str) -> str:
    return _ESCAPE.sub("_x005F_", clean(text))


def _for_csv(cell: Cell) -> object:
    """A spreadsheet set to semicolons starts a new cell at each, whatever the quotes say."""
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    if not isinstance(cell, str):
        return cell
    pieces = clean(cell, len(cell)).split(";")
    return ";".join([f"'{piece}" if _starts_formula(piece) else piece for piece in pieces])


def _starts_formula(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "').startswith(FORMULA_SIGNS)
