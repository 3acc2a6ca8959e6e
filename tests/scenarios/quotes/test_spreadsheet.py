from datetime import date, timedelta
from decimal import Decimal

import pytest
from openpyxl import Workbook

from protocol.errors import InputError
from scenarios.quotes import book_columns
from scenarios.quotes.desk import read_desk
from tests.docs.pages import blocks


@pytest.fixture
def read(tmp_path):
    def desk(rows, book="book.csv", more=""):
        (tmp_path / "book.csv").write_text(rows.replace(" / ", "\n"))
        (tmp_path / "desk.yaml").write_text(f"name: A\nemail: a@b.example\nbook: {book}\n{more}")
        return read_desk(tmp_path / "desk.yaml")

    return desk


def test_the_manuals_book_has_its_tiers_names_and_fine_prices(read, tmp_path):
    [rows] = blocks("docs/price-books.md", "csv")
    gloves, nuts = read(rows).book
    assert gloves.names == ("Nitrile gloves, M", "GL-M", "Nitrile gloves", "exam gloves")
    assert (gloves.packing, gloves.price_minor, gloves.breaks) == ("box of 100", 840, ((100, 760),))
    assert (gloves.cost_minor, gloves.stock) == (510, 2400)
    assert (nuts.price_minor, nuts.min_quantity) == (Decimal("3.5"), 1000)
    workbook = Workbook()
    for row in ["Our prices", *rows.splitlines()]:
        workbook.active.append(row.split(","))
    workbook.save(tmp_path / "book.xlsx")
    assert read("", "book.xlsx").book == (gloves, nuts)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Item,1+,50+ / A,2.00,1.80", {"price_minor": 200, "breaks": ((50, 180),)}),
        ("Item,Price per 100 / A,3.50", {"price_minor": Decimal("3.5"), "packing": ""}),
        ("Item,Unit,Pack size,Price / A,Sack,50 lb,20", {"packing": "sack of 50 lb"}),
        (
            "Item,Price,VAT,Deposit / A,3,20%,0.40",
            {"price_minor": 300, "charges": (("Deposit", 40),)},
        ),
        ("Item,Price ex VAT,Price inc VAT / A,10,12", {"price_minor": 1000}),
        ("Item,Price,Stock / A,3,0", {"stock": 0, "unavailable": ""}),
        ("Item,Supplier,Price,Freight / A,Mill,3,9", {"shipping_minor": 900}),
        ("Item,Brand,Price / A,X,3 / A,Y,4", {"name": "A, X", "aliases": ("A",)}),
        ("Item,Brand,Price / A,X,3 / B,Y,4", {"name": "A"}),
        ("SKU,Price / A-1,3", {"label": "A-1"}),
        ("Item,Price,Valid until / A,3,2999-01-01", {"valid_until": None}),
    ],
)
def test_a_column_is_read_as_a_seller_means_it(read, rows, expected):
    item = read(rows).book[0]
    assert {name: getattr(item, name) for name in expected} == expected


def test_a_price_that_lapses_while_the_quote_is_open_keeps_its_date(read):
    soon = date.today() + timedelta(5)
    assert read(f"Item,Price,Valid until / A,3,{soon}").book[0].valid_until == soon


def test_a_details_column_gives_a_price_for_each_value(read):
    book = read("Item,Region,Price / A,North,3 / A,South,4", more="details: [region]").book
    assert [(one.name, one.details, one.price_minor) for one in book] == [
        ("A", {"region": "North"}, 300),
        ("A", {"region": "South"}, 400),
    ]


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ("Item,Price / A,3 / A,4 / B,5", "lines 2 and 3 give one item two prices"),
        ("Item,Price,Rebate / A,3,5% / B,5,", "could change the price"),
        ("Item,Price,Status / A,3,Discontinued / B,5,Active", "whose 'Status' is 'Discontinued'"),
        ("Item,Price,Valid until / A,3,2020-01-31 / B,5,", "whose price has expired"),
        ("Item,Price / A,POA / B,5", "has no price"),
        ("Item,Price / A,€3 / B,5", "set 'currency' in the desk's file"),
        ("Item,Min qty,Price / A,1,3 / A,50,two / B,1,5", "book.csv:3: "),
    ],
)
def test_a_doubtful_row_stops_its_item_and_no_other(read, rows, why):
    desk = read(rows)
    assert why in desk.book[0].unavailable
    assert (desk.book[1].price_minor, desk.book[1].unavailable) == (500, "")
    assert desk.notices


def test_a_question_is_answered_under_book(read):
    book = "{from: book.csv, columns: {discount_percent: Rebate}}"
    assert read("Item,Price,Rebate / A,3,5%", book).book[0].price_minor == 285


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Item,Cost,MSRP / A,3,5", "'Cost' may be what you pay"),
        ("Item,Price inc VAT / A,3", "these prices include tax"),
        ("Item,Price,Rebate / A,3,5%", "no row can be quoted"),
        ("Item,Price / A,1 / B,1 / C,1", "at most 2 rows"),
    ],
)
def test_a_book_that_would_misquote_is_refused(read, monkeypatch, rows, message):
    monkeypatch.setattr(book_columns, "MAX_BOOK_ROWS", 2)
    with pytest.raises(InputError, match=message):
        read(rows)


def test_real_lists_are_books(read, public_data):
    def book(name):
        return read("", public_data / "price-lists" / name).book

    food = book("foodsoft.csv")
    assert book("foodsoft.xls") == book("foodsoft.ods") == food
    assert [one.price_minor for one in food] == [234, 556, 321, 120]
    assert book("partdb.csv")[0].price_minor == Decimal("0.23")
