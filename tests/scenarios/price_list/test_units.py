from decimal import Decimal

import pytest

from protocol.errors import InputError
from scenarios.price_list.units import parse_unit

PACKS = (
    "Supplier,Item,UOM,Pack size,MOQ,Price\n"
    "A,Jeans,Box,20,1,90\nB,Jeans,CS,200,2,700\nC,Jeans,Pack,5,400,20\n"
)


@pytest.mark.parametrize(
    ("typed", "unit"),
    [
        ("BX", "box"),
        ("Boxes", "box"),
        ("100/bx", "box of 100"),
        ("BX100", "box of 100"),
        ("4x250ml", "pack of 1000 ml"),
        ("25 kg sack", "sack of 25000 g"),
        ("10 boxes/case", "case of 10 box"),
        ("case of 10 boxes", "case of 10 box"),
        ("Dozen", "pack of 12"),
        ("pcs.", "each"),
        ("C.Y.", "cy"),
        ("sq ft", "sf"),
        ("Acres", "acre"),
    ],
)
def test_a_unit_is_known_however_it_is_written(typed, unit):
    assert str(parse_unit(typed, ".")) == unit


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("box", {"A": (9000, 1, 1), "B": (7000, 20, 10), "C": (8000, 100, 1)}),
        ("each", {"A": (450, 20, 20), "B": (350, 400, 200), "C": (400, 2000, 5)}),
    ],
)
def test_prices_minimums_and_packs_are_given_in_the_buyers_unit(listings, unit, expected):
    found = listings(PACKS, buyer={"unit": unit}).items()
    assert {k: (v.list_price_minor, v.min_quantity, v.pack_size) for k, v in found} == expected


def test_suppliers_with_different_units_need_the_buyers(listings, refusal):
    assert "as in unit: box of 20" in refusal(listings, PACKS)
    assert "is bought by the kg" in refusal(listings, PACKS, buyer={"unit": "kg"})


def test_rows_in_different_units_are_never_merged(listings):
    found = listings("Supplier,Item,Unit,Price\nA,Jeans,Box,90\nA,Jeans,Pair,5\nB,Jeans,bx,85\n")
    assert (found["A"].list_price_minor, found["A"].cost) == (9000, 7200)


@pytest.mark.parametrize(("quantity", "minor"), [(100, 8000), (30, 9000)])
def test_of_a_suppliers_units_the_cheapest_that_fits_is_listed(listings, quantity, minor):
    prices = "Supplier,Item,Unit,Price\nA,Jeans,each,90\nA,Jeans,case of 50,4000\n"
    found = listings(prices, buyer={"unit": "each", "quantity": quantity})
    assert found["A"].list_price_minor == minor


def test_weights_convert_and_a_pack_beside_a_loose_unit_is_a_multiple(listing):
    by_weight = listing("Unit,Price", "lb,1", buyer={"unit": "kg"})
    assert (by_weight.list_price_minor, by_weight.pack_size) == (Decimal("220.4623"), 1)
    boxed = listing("Unit,Pack size,Price", "each,25,90")
    assert (boxed.list_price_minor, boxed.pack_size) == (9000, 25)
    cased = listing("Unit,Pack size,Price", "each,25,50/case", buyer={"unit": "each"})
    assert (cased.list_price_minor, cased.pack_size) == (200, 25)


def test_a_unit_price_beside_a_pack_size_is_asked_about_if_it_matters(listing, refusal):
    row, each = ("Case qty,Unit price", "10,90"), {"unit": "each"}
    assert "columns: {multiple: 'Case qty'}" in refusal(listing, *row, buyer=each)
    assert listing(*row, buyer=each, columns={"pack_size": "Case qty"}).list_price_minor == 900


def test_a_case_may_hold_boxes_and_a_count_that_gives_a_wild_price_is_a_question(offered, refusal):
    prices = "Supplier,Item,UOM,Pack size,Price\nA,Jeans,Box,100,90\nB,Jeans,Case,10{},800\n"
    assert offered(prices.format(" boxes"), buyer={"unit": "box"}) == {"A": 9000, "B": 8000}
    assert "as in '10 boxes'" in refusal(offered, prices.format(""), buyer={"unit": "box"})


@pytest.mark.parametrize("header", ["UoM", "Selling UoM", "Comes as"])
def test_units_are_not_compared_as_alike_under_any_header(listings, header):
    with pytest.raises(InputError, match=r"sold by the box or the case|could change the price"):
        listings(f"Supplier,Item,{header},Price\nA,Jeans,BX,84\nB,Jeans,CS,700\n")


def test_abbreviations_with_a_small_letter_inside_are_known(listing):
    found = listing("Price,MoQ,Mult", "84,20,10")
    assert (found.min_quantity, found.pack_size) == (20, 10)
