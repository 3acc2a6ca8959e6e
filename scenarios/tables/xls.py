"""The worksheets of a workbook in Excel's older format."""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import xlrd

from scenarios.tables.workbook import StoredRow, Worksheet, cell_text


def worksheets(content: bytes) -> Iterator[Worksheet]:
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    for sheet in book.sheets():
        yield Worksheet(sheet.name, not sheet.visibility, partial(_rows, sheet))


def _rows(sheet: Any, hidden_columns: set[int]) -> Iterator[StoredRow]:
    hidden_columns.update(at for at, column in sheet.colinfo_map.items() if column.hidden)
    ends: dict[int, dict[int, int]] = defaultdict(dict)
    for first, last, column, _ in sheet.merged_cells:
        ends[first][column] = last
    for at, cells in enumerate(sheet.get_rows()):
        is_hidden = at in sheet.rowinfo_map and bool(sheet.rowinfo_map[at].hidden)
        yield at + 1, [_text(cell, sheet.book) for cell in cells], is_hidden, ends.pop(at, {})


def _text(cell: Any, book: Any) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_DATE:
            return cell_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
        case xlrd.XL_CELL_NUMBER:
            shown_as = book.format_map[book.xf_list[cell.xf_index].format_key]
            return cell_text(cell.value, shown_as.format_str or "")
        case xlrd.XL_CELL_BOOLEAN:
            return cell_text(bool(cell.value))
        case xlrd.XL_CELL_ERROR:
            return cell_text(xlrd.error_text_from_code[cell.value])
    return cell_text(cell.value)
