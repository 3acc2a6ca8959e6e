from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest

from higgle import load_scenario
from higgle.world.checks import check
from protocol.errors import InputError
from scenarios.schema import substance

HEADER = "Item,Qty,Reservation price,Hard cap"
ROWS = ("Gloves,1000,8.40,8.75", "Hex nuts,50000,0.035,0.04")
ORDER = [("Gloves", 1000, 840, 875), ("Hex nuts", 50000, Decimal("3.5"), 4)]
SCENARIO = """
buyer:
  approval_threshold: 10,000
  lines: {from: %s}
suppliers:
  - {name: Fernhill, item: Gloves, list_price: 9, cost: 7,
     lines: [{item: Hex nuts, list_price: 0.04, cost: 0.02}]}
"""


@pytest.fixture
def load(tmp_path):
    def from_rows(*rows, file="r.csv", keys="", **overrides):
        if rows:
            (tmp_path / file).write_text("\n".join(rows), encoding="utf-8")
        (tmp_path / "s.yaml").write_text(SCENARIO % f"{file}, {keys}", encoding="utf-8")
        paths = {key.replace("__", "."): value for key, value in overrides.items()}
        return load_scenario(tmp_path / "s.yaml", paths)

    return from_rows


def order(scenario):
    return [
        (one.item, one.quantity, one.reservation_price_minor, one.hard_cap_minor)
        for one in scenario.order
    ]


def with_column(title, *cells):
    return [f"{row},{cell}" for row, cell in zip((HEADER, *ROWS), (title, *cells), strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        (HEADER, *ROWS),
        (
            "Requisition 17",
            "",
            "Item;Description;QTY.;Est. unit cost ($);Max price per unit;Total",
            "1;Gloves;1.000;8,40;8,75;8.400,00",
            ";;;;;",
            "2;Hex nuts;50.000;0,035;0,04;1.750,00",
            "3;;;;;0,00",
            ";Total;51.000;;;10.150,00",
            "Approved by:;;;;;",
        ),
        (HEADER, "Safety", ROWS[0], HEADER, "Masks,0,1,2", ROWS[1], ",51000,,"),
        (f"{HEADER},Status", f"{ROWS[0]},Approved", "Masks,5,1,2,cancelled", f"{ROWS[1]},open"),
        with_column("Cost centre", "A", "B"),
        with_column("Currency", "USD", ""),
        with_column("Size", "", ""),
        with_column("Unit price", "8", "0.03"),
        with_column("Unit price,Total", "8,8000", "0.03,1500"),
        (HEADER, *ROWS, "Shipping,1,25,25"),
        with_column("Line", "1", "2"),
        with_column("Last price paid", "8", "0.03"),
        with_column("Discount", "0%", "0.00"),
        ("Product,Units,Walk-away price,Not to exceed", *ROWS),
        ("Item,Order qty,Reservation,Cap,On hand", *(f"{row},20" for row in ROWS)),
    ],
)
def test_a_file_as_buyers_keep_it_gives_the_same_order(load, rows):
    assert order(load(*rows)) == ORDER


def test_a_workbook_gives_units_dates_and_its_number_but_no_hidden_row(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["PO number:", None, "PO-1001"],
        ["Product", "Quantity", "UoM", "Reservation price", "Hard cap", "Needed by"],
        ["Gloves", 1000, "box", 8.4, 8.75, datetime(2099, 3, 5)],
        ["Masks", 10, "box", 1, 2],
        ["Hex nuts", "50000 pcs", None, 0.035, 0.04, "1 March 2099"],
    ]:
        book.active.append(row)
    book.active.row_dimensions[4].hidden = True
    book.save(tmp_path / "r.xlsx")
    scenario = load(file="r.xlsx")
    assert order(scenario) == ORDER
    assert [one.unit for one in scenario.order] == ["box", "pcs"]
    assert (scenario.buyer.need_by, scenario.buyer.po_number) == (date(2099, 3, 1), "PO-1001")
    assert "r.xlsx: Skipped 1 row hidden in the sheet: 4." in scenario.notices
    assert any("earliest, 2099-03-01" in one for one in scenario.notices)
    assert load(file="r.xlsx", buyer__po_number="PO-7").buyer.po_number == "PO-7"


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (("Item,Qty", "Gloves,5"), r"r.csv:1: no column is clearly the most to pay"),
        (("Item,Qty,Price", "Gloves,5,40"), r"r.csv:1: 'Price' could be for one unit or"),
        (("Item,Qty,Unit cost,Price unit", "Gloves,5,8,100"), r"'Price unit' could change"),
        ((HEADER, "Gloves,5,8/box,9"), r"r.csv:2: '8/box' may not be for one of what"),
        ((HEADER, ROWS[0], "Hex nuts,5,0.03,"), r"r.csv:3: the row has no hard cap"),
        ((HEADER, "Gloves,,8,9"), r"r.csv:2: the row has no quantity"),
        ((HEADER, ROWS[0], ",1000,8,9"), r"r.csv:3: the row has no item"),
        ((HEADER, "Gloves,2.5,8,9"), r"r.csv:2: column 'Qty': '2.5' is not a whole number"),
        ((HEADER, "Gloves,2 dozen,8,9"), r"r.csv:2: column 'Qty'"),
        ((HEADER, 'Gloves,"1,000",8,9'), r"r.csv:2: .* Add 'decimal: point'"),
        ((HEADER, "Gloves,1,000,8,9"), r"r.csv:2: the row has more cells"),
        ((HEADER, *ROWS, "GLOVES,5,8,9"), r"r.csv:4: 'GLOVES' is listed twice"),
        ((HEADER, "Gloves,5,€8,€9"), r"r.csv:2: .* is not in USD"),
        ((f"{HEADER} (EUR)", *ROWS), r"r.csv:1: .* is not in USD"),
        (("All prices in GBP", HEADER, *ROWS), r"r.csv:1: .* is not in USD"),
        (with_column("Currency", "USD", "EUR"), r"r.csv:3: 'EUR' is not in USD"),
        (with_column("Size", "M", "M6"), r"r.csv:1: 'Size' could change what is bought"),
        (with_column("Qty on hand", "10", ""), r"r.csv:1: 'Qty on hand' could change"),
        (with_column("Total", "84", "1750"), r"r.csv:2: column 'Total': '84' is not the quantity"),
        (with_column("Status", "Open", "On hold"), r"r.csv:3: .* 'On hold' does not say whether"),
        (with_column("PO #", "A-1", "A-2"), r"r.csv:3: a purchase has one PO number"),
        (with_column("Need by", "03/04/2099", ""), r"r.csv:2: .* either of two days"),
        ((HEADER, "Total,5,8,9"), r"r.csv:1: there is no line to buy"),
    ],
)
def test_a_doubt_stops_the_run_and_names_the_row(load, rows, problem):
    with pytest.raises(InputError, match=problem):
        load(*rows)


def test_a_question_is_answered_by_naming_or_ignoring_the_column(load):
    rows = (f"{HEADER},Kind,Status", "Hex,50000,0.035,0.04,nuts,no")
    assert order(load(*rows, keys="columns: {item: [item, kind]}, ignore: status")) == ORDER[1:]


@pytest.mark.parametrize("titles", ["Unit price", "Max price", "Budget per unit,Hard cap"])
def test_a_files_only_limit_is_both(load, titles):
    scenario = load(f"Item,Qty,{titles}", "Gloves,10,8.40 each")
    assert order(scenario) == [("Gloves", 10, 840, 840)]
    assert any("Its one limit is both" in one for one in scenario.notices)


def test_a_hard_cap_alone_is_not_given_to_the_negotiator(load):
    rows = ("Item,Qty,Hard cap", "Gloves,10,8.40")
    with pytest.raises(InputError, match="'Hard cap' is for code alone"):
        load(*rows)
    assert order(load(*rows, keys="cap_margin: 5%")) == [("Gloves", 10, 800, 840)]


def test_a_part_number_finds_the_item_unless_it_is_a_short_number(load, tmp_path):
    listed = ("A,G-17,GLOVE BLUE,8", "A,G-18,Gloves,5", "B,,Gloves,9", "B,12,Washers,0.01")
    (tmp_path / "p.csv").write_text("\n".join(["Vendor,SKU,Item,Price", *listed]))
    scenario = load(*with_column("MPN", "G-17", "12"), suppliers={"from": "p.csv"})
    prices = {one.name: [x.list_price_minor for x in one.listings] for one in scenario.suppliers}
    assert prices == {"A": [800], "B": [900]}
    assert "p.csv: 'Gloves' is found by its part number, as 'GLOVE BLUE'." in scenario.notices


def test_a_margin_gives_one_limit_from_the_other(load):
    scenario = load(HEADER, "Gloves,10,8.40,", "Hex nuts,10,,0.0385", keys="cap_margin: 10%")
    assert [one[2:] for one in order(scenario)] == [(840, 924), (Decimal("3.5"), Decimal("3.85"))]


def test_no_cap_comes_from_what_may_be_a_lines_total(load):
    with pytest.raises(InputError, match="'Cost' could be for one unit or for the whole line"):
        load("Item,Qty,Cost", "Gloves,10,84", keys="cap_margin: 10%")
    scenario = load("Item,Qty,Cost,Total", "Gloves,10,8.40,84", keys="cap_margin: 10%")
    assert order(scenario) == [("Gloves", 10, 840, 924)]


def test_too_many_lines_are_refused_before_the_rest_is_read(load):
    rows = [f"Part {n},1,1.50,2" for n in range(1002)]
    with pytest.raises(InputError, match="over the limit of 1,000 lines"):
        load(HEADER, *rows, '"an open quote', "that is never reached")


def test_a_later_error_names_the_row(load):
    with pytest.raises(InputError, match=r"r.csv:2: .*Masks"):
        check(load(HEADER, "Masks,5,1,2"))
    unsold, over = load(HEADER, "Gloves,5,9,8", "Masks,5,1,2").notices
    assert unsold.endswith("r.csv:3: No supplier sells 'Masks'.")
    assert "r.csv:2: The reservation price of Gloves" in over


def test_a_sweep_sees_a_changed_line_and_not_a_moved_one(load):
    first = substance(load(HEADER, *ROWS))
    assert substance(load("Title", HEADER, *ROWS)) == first
    assert substance(load(HEADER, ROWS[0], "Hex nuts,50000,0.035,0.05")) != first
