import datetime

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
