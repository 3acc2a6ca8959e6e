import pytest

TABULATIONS = {
    "a pair each": (
        "Depot,,,,Alder Inc.,,Birch,,Owner's estimate,\n,,,,1 Mill Rd,,2 Dock St,,,\n"
        "No.,Description,Qty,Unit,Unit price,Total,Unit price,Total,Unit price,Total\n"
        '1,"Jeans\n(Part 4)",20,EA,90,1800,85,1700,60,1200\n,Total bid,,,,1800,,1700,,1200\n'
    ),
    "two header rows": (
        "Item,Qty,Alder Inc.,,Birch,,Cedar,\n"
        ",,Unit price,Amount,Unit price,Amount,Unit price,Amount\n"
        "Jeans,20,90,1800,85,1700,No bid,\n"
    ),
    "a column each": "Item,Qty,Weight,Alder Inc.,Birch,Estimate\nJeans,20,1.5,90,85,60\n",
    "named columns": (
        "Item,Alder Inc. unit price,Alder Inc. total,Birch unit price,Birch total\n"
        "Jeans,90,1800,85,1700\n"
    ),
}  # fmt: skip


@pytest.mark.parametrize("tabulation", TABULATIONS.values(), ids=TABULATIONS)
def test_each_bidder_is_a_supplier(offered, tabulation):
    assert offered(tabulation) == {"Alder Inc.": 9000, "Birch": 8500}


def test_a_lone_bidder_is_named_and_is_not_guessed(offered, refusal):
    assert "no column is clearly the price" in refusal(offered, "Item,Qty,Alder\nJeans,20,90\n")
    assert offered("Item,Qty,Alder\nJeans,20,90\n", columns={"bidders": "Alder"}) == {"Alder": 9000}


def test_the_columns_in_a_bidders_block_are_its_own(listings):
    found = listings(
        ",Alder,,,Birch,,\nItem,Price,Freight,Lead time,Price,Freight,Lead time\n"
        "Jeans,90,0,3,85,450,30\n"
    )
    terms = {name: (one.shipping_minor, one.delivery_days) for name, one in found.items()}
    assert terms == {"Alder": (0, 3), "Birch": (45000, 30)}
