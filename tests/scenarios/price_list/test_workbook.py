import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

HEADER = ["Supplier", "Item", "Price"]


@pytest.fixture
def load_book(load_list, tmp_path):
    def load_book(sheets, number_format="General", **keys):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            if sheet["C2"].data_type == "n":
                sheet["C2"].number_format = number_format
        book.save(tmp_path / "p.xlsx")
        scenario = load_list(None, "p.xlsx", **keys)
        return {each.name: each.listings[0].list_price_minor for each in scenario.suppliers}

    return load_book


def test_numbers_and_text_are_read_below_a_title_on_the_sheet_that_has_prices(load_book):
    rows = [["A", "Jeans", 1.1 * 3], [3, "Jeans", "$1,204.50"], [], ["Total", None, "=SUM(C4:C5)"]]
    sheets = {"Cover": [["Spring prices"]], "Prices": [["Title"], [], HEADER, *rows]}
    assert load_book(sheets) == {"A": 330, "3": 120450}


def test_two_sheets_of_prices_need_a_choice(load_book, refusal):
    sheets = {"Spring": [HEADER, ["A", "Jeans", 90]], "Autumn": [HEADER, ["A", "Jeans", 95]]}
    assert "'Spring', 'Autumn'. Name one as 'sheet'" in refusal(load_book, sheets)
    assert load_book(sheets, sheet="autumn") == {"A": 9500}
    assert "Did you mean 'Autumn'?" in refusal(load_book, sheets, sheet="Autum")


@pytest.mark.parametrize(
    "number_format", ['"$"#,##0.00', "[$$-409]0.00", "[$-409]0.00;[RED]0", '_($* #,##0.00_);"-"??']
)
def test_a_format_in_the_scenarios_currency_changes_nothing(load_book, number_format):
    assert load_book({"S": [HEADER, ["A", "Jeans", 90.5]]}, number_format) == {"A": 9050}


@pytest.mark.parametrize(
    ("price", "number_format", "cause"),
    [
        (90, "#,##0.00 [$€-407]", "not in USD"),
        (90, '"£"0.00', "not in USD"),
        (90, "0.00 [$kr-41D]", "not in USD"),
        (1 / 3, "General", "six decimal places at most"),
        (datetime.date(2024, 5, 12), "General", "not an amount"),
        (True, "General", "not an amount"),
    ],
)
def test_a_bad_cell_is_refused_with_sheet_and_row(load_book, refusal, price, number_format, cause):
    message = refusal(
        load_book, {"S": [HEADER, ["A", "Jeans", price]]}, number_format, decimal="comma"
    )
    assert message.startswith("p.xlsx:2 (sheet 'S'): column 'Price': ")
    assert cause in message


def test_hidden_rows_and_hidden_prices_are_left_out(load_list, tmp_path):
    book = openpyxl.Workbook()
    rows = [["A", "Jeans", 90, 50, 0.1], ["B", "Jeans", 60, 50, 0]]
    for row in [[*HEADER, "Net price", "Discount"], *rows]:
        book.active.append(row)
    book.active["E2"].number_format = "0%"
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["D"].hidden = True
    book.save(tmp_path / "p.xlsx")
    scenario = load_list(None, "p.xlsx")
    assert [(s.name, s.listings[0].list_price_minor) for s in scenario.suppliers] == [("A", 8100)]
    assert scenario.notices[-1].endswith("Skipped 1 row that the sheet hides, first at line 3.")


def test_a_merged_cell_counts_in_each_of_its_rows_but_a_merged_title_does_not(load_list, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Supplier", "Item", "Currency", "Price"],
        [None, None, None, "1-49", "50+"],
        ["A", "Socks", "GBP", 3, 2],
        [None, "Jeans", None, 90, 80],
        ["B", None, None, 95, 85],
    ]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "C1:C2", "D1:E1", "A3:A4", "B4:B5", "C3:C4"):
        book.active.merge_cells(cells)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "p.xlsx")
    found = load_list(None, "p.xlsx", top={"exchange_rates": {"GBP": 1.25}}).suppliers
    assert {one.name: one.listings[0].price_for(100) for one in found} == {"A": 10000, "B": 8500}


def test_an_xls_file_tells_its_hidden_rows_and_merged_cells(load_list):
    """Jeans is merged over the rows of A at 90, B at 60 (hidden) and C at 95."""
    found = load_list(Path(__file__).with_name("merged.xls").read_bytes(), "p.xls").suppliers
    assert {one.name: one.listings[0].list_price_minor for one in found} == {"A": 9000, "C": 9500}


def test_bidders_on_several_sheets_are_read_together(load_book):
    def bids(*names):
        labels = [cell for name in names for cell in (name, None)]
        titles = ["Unit price", "Total"] * len(names)
        return [["Depot", *labels], ["Item", *titles], ["Jeans", *[90, 900] * len(names)]]

    blank = [["Item", "Unit price"], ["Jeans", 60]]
    sheets = {"Form": blank, "1-2": bids("Alder", "Birch"), "3": bids("Cedar")}
    assert load_book(sheets) == {"Alder": 9000, "Birch": 9000, "Cedar": 9000}


def test_an_ods_file_tells_its_hidden_rows_currencies_and_dates(load_list, tmp_path):
    def row(cells, attributes=""):
        texts = (f"><text:p>{one}</text:p>" if "=" not in one else f"{one}>" for one in cells)
        inner = "".join(f"<table:table-cell {one}</table:table-cell>" for one in texts)
        return f"<table:table-row {attributes}>{inner}</table:table-row>"

    pounds = 'office:value="80" office:currency="GBP"'
    rows = (
        row([*HEADER, "Valid until", 'table:number-columns-repeated="16000"']),
        row([], 'table:number-rows-repeated="3"'),
        row(["A", "Jeans", pounds, 'office:date-value="2999-01-02T00:00:00"']),
        row(["B", "Jeans", pounds], 'table:visibility="collapse"'),
        row([], 'table:number-rows-repeated="1048000"'),
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "p.ods", "w") as archive:
        archive.writestr("content.xml", f"<table:table {spaces}>{''.join(rows)}</table:table>")
    scenario = load_list(None, "p.ods", top={"exchange_rates": {"GBP": 1.25}})
    assert [(s.name, s.listings[0].list_price_minor) for s in scenario.suppliers] == [("A", 10000)]
    assert scenario.notices[-1].endswith("that the sheet hides, first at line 6.")
