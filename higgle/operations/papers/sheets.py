"""Worksheets in which text stays text, and an amount is a number in its currency's format."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from openpyxl.cell.cell import Cell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from higgle.operations.spreadsheets import FORMULA_SIGNS, for_xlsx
from protocol.currencies import currency_of

Value = str | int | float | Decimal | date | None
"""An `int` is a count, a `float` a share, and a `Decimal` an amount."""

BOLD = Font(name="Calibri", size=11, bold=True)
WON = PatternFill("solid", fgColor="D5EBD3")
SHORT = PatternFill("solid", fgColor="FBDDD7")
WORDS = Alignment("left", "top", wrap_text=True, indent=1)
LEFT_EDGE = Border(left=Side("thin", "999999"))

_HEADER = PatternFill("solid", fgColor="E8EAED")
_TOP = Alignment(vertical="top")
_RIGHT = Alignment(horizontal="right", vertical="top", wrap_text=True)
_NARROWEST, _WIDEST = 9, 48
_MOST_COLUMNS_PRINTED = 24


class Sheet:
    """Rows and columns count from 1. A column grows to fit what is put in it."""

    def __init__(self, cells: Worksheet, currency: str) -> None:
        self.cells = cells
        self._currency = currency_of(currency)
        self._widths: dict[int, int] = {}
        cells.page_setup.orientation, cells.page_setup.fitToHeight = "landscape", 0
        cells.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)

    def put(self, row: int, column: int, value: Value, *, fit: bool = True) -> Cell:
        cell = self.cells.cell(row, column)
        assert isinstance(cell, Cell)
        if isinstance(value, str):
            cell.value = shown = for_xlsx(value)
            # The prefix keeps a leading = from becoming a formula when someone edits the cell.
            cell.data_type, cell.quotePrefix = "s", shown.startswith(FORMULA_SIGNS)
            if fit:
                cell.alignment = WORDS
        elif value is None:
            return cell
        else:
            cell.value, cell.alignment = value, _TOP
            cell.number_format, shown = self._format(value)
        if fit and (width := min(len(shown) + 3, _WIDEST)) > self._widths.get(column, 0):
            self._widths[column] = width
            self.cells.column_dimensions[get_column_letter(column)].width = max(width, _NARROWEST)
        return cell

    def put_row(self, row: int, values: Iterable[Value], first: int = 1) -> list[Cell]:
        return [self.put(row, column, value) for column, value in enumerate(values, first)]

    def put_header(self, row: int, names: Sequence[str], words: Sequence[str] = ()) -> None:
        """It stays in view, as does the first column. All but the `words` head figures."""
        for name, cell in zip(names, self.put_row(row, names), strict=True):
            cell.font, cell.fill = BOLD, _HEADER
            cell.alignment = WORDS if name in words else _RIGHT
        self.cells.freeze_panes = f"B{row + 1}"
        self.cells.print_title_rows, self.cells.print_title_cols = f"1:{row}", "A:A"
        self.cells.page_setup.fitToWidth = 1 + len(names) // _MOST_COLUMNS_PRINTED

    def put_across(self, row: int, first: int, last: int, text: str) -> Cell:
        cell = self.put(row, first, text, fit=False)
        cell.alignment = WORDS
        self.cells.merge_cells(start_row=row, start_column=first, end_row=row, end_column=last)
        # A spreadsheet fits no row to a merged cell.
        lines = 1 + len(text) // (_NARROWEST * (1 + last - first) + 4)
        heights = self.cells.row_dimensions[row]
        heights.height = max(heights.height or 0, 15 * lines)
        return cell

    def _format(self, value: int | float | Decimal | date) -> tuple[str, str]:
        """A number format, and about what it shows."""
        if isinstance(value, date):
            return "yyyy-mm-dd", str(value)
        if isinstance(value, Decimal):
            sign, places = self._currency.signs[0], -int(value.as_tuple().exponent)
            return f'"{sign}"#,##0.{"0" * places}'.rstrip("."), f"{sign}{value:,f} "
        return ("#,##0", f"{value:,}") if isinstance(value, int) else ("0.00%", f"{value:.2%}")
