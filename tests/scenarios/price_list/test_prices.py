from decimal import Decimal

import pytest


@pytest.mark.parametrize(
    ("header", "row", "minor"),
    [
        ("List price,Your price", "100,62", 6200),
        ("List price,Your price", "100,", 10000),
        ("Sale price", "62", 6200),
        ("Price EUR,Price USD", "55,62", 6200),
        ("MSRP,Cost", "100,62", 6200),
        ("List price,Disc %", "100,15", 8500),
        ("Price,Discount", "100,$5", 9500),
        ("List price,Discount,Net price", "100,10%,90", 9000),
        ("List price,Discount,Price", "100,10%,90", 9000),
        ("Price,VAT", "100,20", 12000),
        ("Price,Tax rate", "100,0.2", 12000),
        ("Price,Tax amount,Deposit", "100,7.25,0.40", 10765),
        ("Price incl. VAT,VAT", "120,20%", 12000),
        ("Price ex VAT,Price inc VAT", "100,120", 12000),
        ("Price,VAT", "100,exempt", 10000),
        ("Price per 100", "350", 350),
        ("Price,Per", "35,M", Decimal("3.5")),
        ("Price", "$3.50/100", Decimal("3.5")),
        ("Price per 1000,Unit", "40,box of 250", 1000),
        ("Price,UOM", "350,per 100", 350),
        ("Price/kg,Unit", "2,25 kg sack", 5000),
        ("Case price,Unit price,Case qty", "96,8,12", 9600),
        ("Price,Weight,Origin,Notes,Rebate", "100,0.75,PT,100% cotton,0", 10000),
    ],
)
def test_the_price_is_what_the_buyer_would_pay(listing, header, row, minor):
    assert listing(header, row).list_price_minor == minor


@pytest.mark.parametrize(
    ("header", "row", "answer", "keys", "minor"),
    [
        ("Price,Rebate", "90,5", "ignore: ['Rebate']", {"ignore": ["Rebate"]}, 9000),
        ("Price,Adj", "90,0.50", "surcharge: 'Adj'", {"columns": {"surcharge": "Adj"}}, 9050),
        (
            "Price,Sale price",
            "90,80",
            "price: 'Sale price'",
            {"columns": {"price": "Sale price"}},
            8000,
        ),
        (
            "Price,Discount",
            "90,10",
            "discount_percent: 'Discount'",
            {"columns": {"discount_percent": "Discount"}},
            8100,
        ),
        (
            "Price,Discount",
            "90,10",
            "discount_amount: 'Discount'",
            {"columns": {"discount_amount": "Discount"}},
            8000,
        ),
        ("Price,Tax", "90,Standard", "tax: 20%", {"tax": "20%"}, 10800),
        ("Price,Unit,UOM", "90,box,case", "unit: 'UOM'", {"columns": {"unit": "UOM"}}, 9000),
        ("Price,Qty", "90,50", "min_quantity: 'Qty'", {"columns": {"min_quantity": "Qty"}}, 9000),
        ("Price,Notes", "90,min order 500", "ignore: ['Notes']", {"ignore": "Notes"}, 9000),
        (
            "Price,Status",
            "90,Trial",
            "statuses: {'Trial': yes}",
            {"statuses": {"Trial": "yes"}},
            9000,
        ),
    ],
)
def test_a_doubt_says_what_to_type_and_that_settles_it(
    listing, refusal, header, row, answer, keys, minor
):
    assert answer in refusal(listing, header, row)
    assert listing(header, row, **keys).list_price_minor == minor


def test_naming_the_list_price_does_not_hide_the_buyers_own(listing, refusal):
    named = {"price": "List price"}
    message = refusal(listing, "List price,Your price", "100,62", columns=named)
    assert "ignore: ['Your price']" in message


def test_only_rows_that_could_be_bought_raise_a_question(offered):
    rows = "A,Jeans,90,,\nA,Hats,9,5,\nB,Jeans,80,5,Blocked\n"
    assert offered("Supplier,Item,Price,Rebate,Status\n" + rows) == {"A": 9000}


def test_a_price_with_tax_is_not_compared_with_one_without(offered, refusal):
    prices = "Supplier,Item,Price,VAT\nA,Jeans,90,incl\nB,Jeans,80,excl\n"
    assert "tax: 20%" in refusal(offered, prices)
    assert offered(prices, tax="20%") == {"A": 9000, "B": 9600}


@pytest.mark.parametrize(
    "prices",
    [
        "Supplier,Item,Price,Freight,Ccy\nA,Jeans,80,10,GBP\n",
        "Supplier,Item,Price,Freight\nA,Jeans,£80,10\n",
        "Supplier,Item,Price (£),Freight\nA,Jeans,80,10\n",
        "Supplier,Item,Price,Freight\nA,Jeans,80,10\nAll prices in GBP\n",
    ],
)
def test_another_currency_is_converted_at_the_given_rate_or_refused(load_list, refusal, prices):
    assert "exchange_rates: {GBP: RATE}" in refusal(load_list, prices)
    scenario = load_list(prices, top={"exchange_rates": {"GBP": 1.25}})
    (listing,) = scenario.suppliers[0].listings
    assert (listing.list_price_minor, listing.shipping_minor) == (10000, 1250)
    assert "p.csv: Amounts in GBP are converted at 1 GBP = 1.25 USD." in scenario.notices
