import csv
from collections import defaultdict
from decimal import Decimal

import pytest

from scenarios.load import load_scenario
from scenarios.schema import ListingSpec


def test_a_history_gives_the_highest_price_as_list_and_the_lowest_as_cost(load_list):
    scenario = load_list("Vendor,Item,Price\nAlder,Jeans,95\nALDER ,jeans,104\nalder,Hats,10.01\n")
    (supplier,) = scenario.suppliers
    assert supplier.name == "Alder"
    assert supplier.listings == (
        ListingSpec(item="Jeans", list_price_minor=10400, cost=9500),
        ListingSpec(item="Hats", list_price_minor=1001, cost=801),
    )


def test_a_guessed_cost_is_a_notice_until_a_ratio_is_given(load_list):
    prices = "Vendor,Item,Price\nAlder,Jeans,100\n"
    assert "taken to be 80% of the price" in load_list(prices).notices[0]
    scenario = load_list(prices, cost_ratio="65%")
    assert (scenario.suppliers[0].listings[0].cost, scenario.notices) == (6500, ())


def test_a_cost_far_below_the_list_price_is_a_notice(load_list):
    (notice,) = load_list("Vendor,Item,Price\nAlder,Jeans,100\nAlder,Jeans,0.01\n").notices
    assert "Alder lists at $100.00, but its lowest price, $0.01 at line 3" in notice


def test_optional_columns_are_read_unless_columns_leaves_them_out(load_list):
    prices = "Vendor,Item,Price,Cost,Stock,Shipping,Lead time (days)\nA,Jeans,100,70,0,12.50,3\n"
    assert load_list(prices).suppliers[0].listings[0] == ListingSpec(
        item="Jeans",
        list_price_minor=10000,
        cost=7000,
        stock=0,
        shipping_minor=1250,
        delivery_days=3,
    )
    chosen = load_list(prices, columns={"price": "price"}).suppliers[0].listings[0]
    assert chosen == ListingSpec(item="Jeans", list_price_minor=10000, cost=8000)


def test_an_exclusion_removes_a_supplier_and_a_near_miss_is_refused(load_list, refusal):
    prices = "Vendor,Item,Price,Cost\nAlder,Jeans,100,70\nOwn store,Jeans,call us,\n"
    scenario = load_list(prices, exclude=["own STORE", "Zzz"])
    assert [supplier.name for supplier in scenario.suppliers] == ["Alder"]
    assert scenario.notices == ("p.csv: 'exclude' names 'Zzz', which is not in this list.",)
    assert "Did you mean 'Own store'?" in refusal(load_list, prices, exclude="Own stor")


def test_real_purchase_history_gives_its_vendors_and_their_prices(public_data):
    item, path = "Nevirapine 200mg, tablets, 60 Tabs", public_data / "scms-deliveries.csv"
    paid = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if row["Item Description"] == item and row["Vendor"] != "SCMS from RDC":
                paid[row["Vendor"]] += filter(None, [int(Decimal(row["Pack Price"]) * 100)])
    columns = {"name": "Vendor", "item": "Item Description", "price": "Pack Price"}
    source = {"from": path, "columns": columns, "exclude": ["SCMS from RDC"]}

    scenario = load_scenario("price-list", {"item": item, "suppliers": source})

    found = {
        supplier.name: (listing.list_price_minor, listing.cost)
        for supplier in scenario.suppliers
        for listing in supplier.listings
        if listing.item == item
    }
    assert found == {vendor: (max(prices), min(prices)) for vendor, prices in paid.items()}
    assert (len(found), found["CIPLA LIMITED"]) == (9, (279, 222))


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
