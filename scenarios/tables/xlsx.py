"""The worksheets of an xlsx workbook."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._reader import WorkSheetParser

from scenarios.limits import MAX_COLUMNS
from scenarios.tables.workbook import StoredRow, Worksheet, cell_text

_TRUE = ("1", "true")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_CHUNK_BYTES, _OVERLAP_BYTES = 1 << 16, 100


def worksheets(content: bytes) -> Iterator[Worksheet]:
    source = io.BytesIO(content)
    book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        yield Worksheet(sheet.title, sheet.sheet_state == "visible", partial(_rows, sheet))


def _rows(sheet: Any, hidden_columns: set[int]) -> Iterator[StoredRow]:
    """openpyxl tells what is hidden only of a sheet held in memory, so this asks its parser."""
    book, ends = sheet.parent, _merged(sheet)
    number_format = cache(lambda style: ReadOnlyCell(sheet, 1, 1, 0, "n", style).number_format)
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats
        )
        for line, stored in parser.parse():
            while parser.column_dimensions:
                _, span = parser.column_dimensions.popitem()
                if span.get("hidden") in _TRUE:
                    last = min(int(span["max"]), MAX_COLUMNS)
                    hidden_columns.update(range(int(span["min"]) - 1, last))
            filled = [cell for cell in stored if cell["value"] is not None]
            cells = [""] * max((cell["column"] for cell in filled), default=0)
            for cell in filled:
                shown_as = number_format(cell["style_id"] or 0)
                cells[cell["column"] - 1] = cell_text(cell["value"], shown_as)
            is_hidden = parser.row_dimensions.pop(str(line), {}).get("hidden") in _TRUE
            yield line, cells, is_hidden, ends.pop(line, {})


def _merged(sheet: Any) -> dict[int, dict[int, int]]:
    """Merges are listed after the rows. A search for them spares parsing the sheet twice."""
    ends: dict[int, dict[int, int]] = defaultdict(dict)
    text = b""
    with sheet._get_source() as source:
        while chunk := source.read(_CHUNK_BYTES):
            text = text[-_OVERLAP_BYTES:] + chunk
            for column, first, last in _MERGE.findall(text):
                if first != last:
                    ends[int(first)][column_index_from_string(column.decode()) - 1] = int(last)
    return ends
