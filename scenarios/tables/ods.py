"""The worksheets of an OpenDocument spreadsheet.

The libraries for it either hold the whole document in memory or do not tell which rows are hidden
and what currency a cell has, so its rows are streamed from the XML.
"""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element, iterparse

from scenarios.limits import MAX_COLUMNS
from scenarios.tables.workbook import StoredRow, Worksheet, cell_text

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "text", "style")
)


def worksheets(content: bytes) -> Iterator[Worksheet]:
    hidden_styles, index = set(), 0
    for element in _elements(content):
        if element.tag == f"{_STYLE}style":
            if any(part.get(f"{_TABLE}display") == "false" for part in element):
                hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == f"{_TABLE}table":
            is_visible = element.get(f"{_TABLE}style-name") not in hidden_styles
            rows = partial(_rows, content, index)
            yield Worksheet(element.get(f"{_TABLE}name", ""), is_visible, rows)
            index += 1


def _elements(content: bytes) -> Iterator[Element]:
    """Each element as it ends. A row is emptied once it has been seen."""
    with zipfile.ZipFile(io.BytesIO(content)).open("content.xml") as source:
        for _, element in iterparse(source):
            yield element
            if element.tag == f"{_TABLE}table-row":
                element.clear()


def _rows(content: bytes, index: int, hidden_columns: set[int]) -> Iterator[StoredRow]:
    line, column = 1, 0
    for element in _elements(content):
        if element.tag == f"{_TABLE}table":
            if (index := index - 1) < 0:
                return
        elif index == 0 and element.tag == f"{_TABLE}table-column":
            first, column = column, column + _repeats(element, "columns")
            if _is_hidden(element):
                hidden_columns.update(range(first, min(column, MAX_COLUMNS)))
        elif index == 0 and element.tag == f"{_TABLE}table-row":
            first, line = line, line + _repeats(element, "rows")
            if cells := _cells(element):
                is_hidden, ends = _is_hidden(element), _merged(element, first)
                yield from ((at, cells.copy(), is_hidden, ends) for at in range(first, line))


def _merged(row: Element, line: int) -> dict[int, int]:
    ends, column = {}, 0
    for cell in row:
        if spanned := cell.get(f"{_TABLE}number-rows-spanned"):
            ends[column] = line + int(spanned) - 1
        column += _repeats(cell, "columns")
    return ends


def _cells(row: Element) -> list[str]:
    """Up to the last that holds anything, since empty ones are repeated to the sheet's edge."""
    cells: list[str] = []
    filled = 0
    for cell in row:
        text = _text(cell)
        cells += [text] * min(_repeats(cell, "columns"), max(1, MAX_COLUMNS + 1 - len(cells)))
        filled = len(cells) if text else filled
    return cells[:filled]


def _text(cell: Element) -> str:
    if day := cell.get(f"{_OFFICE}date-value"):
        return day.partition("T")[0]
    if number := cell.get(f"{_OFFICE}value"):
        is_share = cell.get(f"{_OFFICE}value-type") == "percentage"
        code = cell.get(f"{_OFFICE}currency")
        return cell_text(float(number), "%" if is_share else f"[${code}]" if code else "")
    for gap in cell.iter():
        if gap.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
            gap.text = " "
    return "\n".join("".join(paragraph.itertext()) for paragraph in cell.findall(f"{_TEXT}p"))


def _repeats(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"
