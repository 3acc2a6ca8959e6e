import json

import pytest

HEADER = "Vendor,Item,Order date,Qty,Price,Freight\n"
ORDERS = HEADER + (
    "Old,Jeans,2012-05-01,10,50,9\nAlder,Jeans,2018-01-05,10,60,20\nAlder,Jeans,2020-02-01,90,82,70\n"
    "Alder,Jeans,2020-09-01,40,91,35\nAlder,Jeans,2020-03-01,1,0.01,0\nAlder,Jeans,2020-04-01,5,99,8\n"
    "Birch,Jeans,2020-06-01,10,87,15\nBirch,Hats,2020-12-01,10,9,15\nBirch,Hats,2099-01-01,1,9,1\n"
)  # fmt: skip


def prices_and_costs(listings):
    return {name: (one.list_price_minor, one.cost) for name, one in listings.items()}


def test_recent_vendors_list_at_their_latest_price_and_go_down_to_their_lowest(load_list, listings):
    found = listings(ORDERS)
    assert prices_and_costs(found) == {"Alder": (9100, 8200), "Birch": (8700, 8700)}
    assert {(one.cost_is_price, one.shipping_minor) for one in found.values()} == {(True, 0)}
    notices = " ".join(load_list(ORDERS).notices)
    assert "the lowest charged from 2019-12-02 to 2020-12-01" in notices
    assert "compared without freight" in notices


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"as_of": "2018-06-30"}, {"Alder": (6000, 6000)}),
        ({"recent_days": 100}, {"Alder": (9100, 9100)}),
        ({"as_of": "2016-01-01"}, {"Old": (5000, 5000)}),
    ],
)
def test_the_period_can_be_moved_and_an_item_not_bought_in_it_has_its_last(
    listings, keys, expected
):
    assert prices_and_costs(listings(ORDERS, **keys)) == expected


def test_past_freight_counts_if_it_is_named_or_flat(listings):
    assert listings(ORDERS, columns={"shipping": "Freight"})["Alder"].shipping_minor == 3500
    flat = HEADER + "A,Jeans,2020-01-01,10,90,25\nA,Jeans,2020-02-01,70,90,25\n"
    assert listings(flat)["A"].shipping_minor == 2500


def test_the_order_of_day_and_month_is_shown_by_other_rows_or_asked_for(offered, refusal):
    orders = "Vendor,Item,Date,Price\nA,Jeans,03/04/20,90\nA,Jeans,04/03/20,80\n"
    assert "dates: day-first" in refusal(offered, orders)
    assert offered(orders, dates="month-first") == {"A": 8000}
    assert offered(orders + "A,Hats,25/04/20,9\n") == {"A": 9000}


def test_a_real_history_buys_from_the_recent_vendor_at_its_lowest_recent_price(
    cli, public_data, tmp_path
):
    scenario = {
        "item": "HIV 1/2, Determine Complete HIV Kit, 100 Tests",
        "buyer": {
            "quantity": 9,
            "reservation_price": 80,
            "hard_cap": 81,
            "approval_threshold": 999,
        },
        "suppliers": {"from": str(public_data / "scms-deliveries.csv")},
    }
    (tmp_path / "kits.yaml").write_text(json.dumps(scenario))
    result = json.loads(cli("run", "kits.yaml", "--transport", "local", "--json").stdout)
    assert (result["supplier"], result["unit_price"]) == ("Orgenics, Ltd", "80.00")


def test_several_lines_can_be_bought_at_the_lowest_prices_that_they_have_had(cli, tmp_path):
    paid = {"Pins": (11.02, 11.84, 4), "Tape": (6.61, 7.05, 52), "Wire": (49.85, 53.56, 31)}
    rows = [f"A,{item},2020-0{n + 1}-01,{own[n]}\n" for item, own in paid.items() for n in (0, 1)]
    (tmp_path / "p.csv").write_text("Vendor,Item,Date,Price\n" + "".join(rows))
    lines = [
        {"item": item, "quantity": quantity, "reservation_price": low, "hard_cap": high}
        for item, (low, high, quantity) in paid.items()
    ]
    buyer = {"lines": lines, "approval_threshold": 9999}
    (tmp_path / "s.yaml").write_text(json.dumps({"buyer": buyer, "suppliers": {"from": "p.csv"}}))
    result = json.loads(cli("run", "s.yaml", "--transport", "local", "--json").stdout)
    assert result["outcome"] == "settled"
    assert 0.985 * 1933.15 < float(result["total"]) <= 1933.15
