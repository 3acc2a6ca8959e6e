from decimal import Decimal

import pytest

from scenarios.load import load_scenario
from scenarios.schema import ListingSpec


def test_undated_prices_give_the_highest_as_list_and_the_lowest_as_cost(load_list):
    scenario = load_list("Vendor,Item,Price\nAlder,Jeans,95\nALDER ,jeans,104\nalder,Hats,10.01\n")
    (supplier,) = scenario.suppliers
    assert supplier.name == "Alder"
    assert supplier.listings == (
        ListingSpec(item="Jeans", list_price_minor=10400, cost=9500, cost_is_price=True),
    )


def test_a_guessed_cost_is_a_notice_until_a_ratio_is_given(load_list):
    prices = "Vendor,Item,Price\nAlder,Jeans,100\n"
    assert "taken to be 80% of the price" in load_list(prices).notices[0]
    scenario = load_list(prices, cost_ratio="65%")
    assert (scenario.suppliers[0].listings[0].cost, scenario.notices) == (6500, ())


def test_a_price_far_below_the_usual_one_is_not_taken_for_the_cost(listings):
    assert listings("Vendor,Item,Price\nAlder,Jeans,100\nAlder,Jeans,0.01\n")["Alder"].cost == 8000


def test_usual_columns_are_read_beside_named_ones_unless_they_are_ignored(load_list):
    prices = "Vendor,Item,Price,Cost,Stock,Shipping,Lead time (days)\nA,Jeans,100,70,9,12.50,3\n"
    whole = ListingSpec(
        item="Jeans",
        list_price_minor=10000,
        cost=7000,
        stock=9,
        shipping_minor=1250,
        delivery_days=3,
    )
    assert load_list(prices, columns={"price": "price"}).suppliers[0].listings == (whole,)
    bare = load_list(prices, ignore=["cost", "Stock", "shipping", "lead time days"])
    assert bare.suppliers[0].listings == (
        ListingSpec(item="Jeans", list_price_minor=10000, cost=8000),
    )


def test_an_exclusion_removes_a_supplier_and_a_near_miss_is_refused(load_list, refusal):
    prices = "Vendor,Item,Price,Cost\nAlder,Jeans,100,70\nOwn store,Jeans,call us,\n"
    scenario = load_list(prices, exclude=["own STORE", "Zzz"])
    assert [supplier.name for supplier in scenario.suppliers] == ["Alder"]
    assert scenario.notices[0] == "p.csv: 'exclude' names 'Zzz', which is not in this list."
    assert "Did you mean 'Own store'?" in refusal(load_list, prices, exclude="Own stor")


@pytest.mark.parametrize(
    ("names", "firms"),
    [
        (["R & J Mills Inc.", "R&J Mills, Incorporated", "r and j mills"], ["R & J Mills Inc."]),
        (["Côte S.A.", "The Cote SA"], ["Côte S.A."]),
        (["Alder Ltd", "Alder GmbH", "Alder"], None),
        (["Alder Mill", "Alder Mills", "Alder Mills 2", "Budget Supplies"], None),
        (["Alder", "Architect's estimate", "Budget", "Average", "Subtotal"], ["Alder"]),
    ],
)
def test_spellings_of_one_firm_are_merged_and_estimates_are_no_firm(offered, names, firms):
    rows = "".join(f'"{name}",Jeans,90\n' for name in names)
    assert list(offered("Supplier,Item,Price\n" + rows)) == (firms or names)


def test_a_total_is_known_by_its_sum_even_beside_the_item(offered):
    assert offered("Supplier,Item,Price\nA,Jeans,90\nB,Jeans,80\nTOTAL,Jeans,170\n") == {
        "A": 9000,
        "B": 8000,
    }


def test_several_files_each_take_their_own_keys_or_the_shared_ones(load, clean, tmp_path):
    (tmp_path / "a.csv").write_text("Supplier,Item,Price\nAlder,Jeans,90\n")
    (tmp_path / "b.csv").write_text("Name;Preis\nJeans;91,50\n")
    (tmp_path / "c.csv").write_text("Supplier: Cedar\nProduct,Price\nJeans,92\n")
    birch = {"from": str(tmp_path / "b.csv"), "name": "Birch", "columns": {"price": "Preis"}}
    source = {"from": [tmp_path / "a.csv", birch, tmp_path / "c.csv"], "tax": "10%"}
    suppliers = load(clean, {"suppliers": source}).suppliers
    found = {one.name: one.listings[0].list_price_minor for one in suppliers}
    assert found == {"Alder": 9900, "Birch": 10065, "Cedar": 10120}


def test_lines_are_found_by_name_number_or_size_and_a_missing_one_is_a_notice(load_list):
    prices = (
        "SKU,Description,Size,Price\nJ-1,Jeans,,90\nH-7,Hats,,9\nS-1,Socks,S,2\nS-2,Socks,L,3\n"
    )
    limits = {"quantity": 5, "reservation_price": 9, "hard_cap": 9}
    lines = [{"item": item, **limits} for item in ("h-7", "Socks, L", "Hat")]
    scenario = load_list(prices, name="Alder", buyer={"lines": lines})
    found = {one.item: one.list_price_minor for one in scenario.suppliers[0].listings}
    assert found == {"Jeans": 9000, "h-7": 900, "Socks, L": 300}
    assert "No list has a usable price for 'Hat'. Did you mean 'Hats'?" in scenario.notices


@pytest.mark.parametrize("file", ["foodsoft.csv", "foodsoft.xls", "foodsoft.ods"])
def test_a_real_list_of_one_supplier_reads_alike_in_each_format(public_data, file):
    source = {"from": public_data / "price-lists" / file, "name": "Orchard"}
    scenario = load_scenario("price-list", {"item": "Appelsap (verpakt)", "suppliers": source})
    # 3.21, with 6% tax and a deposit of 0.40
    assert scenario.suppliers[0].listings[0].list_price_minor == 380


def test_a_real_list_of_parts_is_searched_by_the_suppliers_number(public_data):
    source = {"from": public_data / "price-lists" / "partdb.csv"}
    (supplier,) = load_scenario("price-list", {"item": "C160828", "suppliers": source}).suppliers
    assert (supplier.name, supplier.listings[0].list_price_minor) == ("LCSC", Decimal("0.23"))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("p.csv", b"", "p.csv: this is empty"),
        ("p.csv", b"PK\x03\x04\0\0", "not a text file"),
        ("p.csv", b"Vendor,Item,Price\n", "p.csv:1: no row below this header"),
        ("p.xlsx", b"Vendor,Item,Price\n", "cannot be read as a workbook"),
        ("p.xlsb", b"", "Save it as xlsx or CSV"),
        ("p.csv", None, "s.yaml:10: there is no file p.csv"),
    ],
)
def test_a_file_that_is_no_price_list_is_explained(load_list, refusal, file, content, cause):
    assert cause in refusal(load_list, content, file)
