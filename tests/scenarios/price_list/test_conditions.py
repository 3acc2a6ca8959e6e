import pytest

TIERS = {
    "rows": "Min qty,Price\nA,Jeans,1,94\nA,Jeans,500,70\nA,Jeans,50,82\n",
    "ranges": "Qty break,Price\nA,Jeans,1-49,94\nA,Jeans,50-499,82\nA,Jeans,500+,70\n",
    "plain quantity": "Qty,Price\nA,Jeans,1,94\nA,Jeans,50,82\nA,Jeans,500,70\n",
    "from and to": "From,To,Price\nA,Jeans,1,49,94\nA,Jeans,50,499,82\nA,Jeans,500,,70\n",
    "upper ends": "Up to,Price\nA,Jeans,49,94\nA,Jeans,499,82\nA,Jeans,,70\n",
    "continued": "Min qty,Price\nA,Jeans,1,94\n,,50,82\n,,500,70\n",
    "columns": "1-49,50-499,500+\nA,Jeans,94,82,70\n",
    "priced columns": "Price,Price 50+,Price @ 500 ($)\nA,Jeans,94,82,70\n",
    "pairs": "Qty 1,Price 1,Qty 2,Price 2,Qty 3,Price 3\nA,Jeans,1,94,50,82,500,70\n",
    "two header rows": "Price,,\n,,1+,50+,500+\nA,Jeans,94,82,70\n",
    "discounts": "MOQ,List price,Discount\nA,Jeans,1,100,6%\nA,Jeans,50,100,18%\n"
    "A,Jeans,500,100,30%\n",
}  # fmt: skip


@pytest.mark.parametrize("tiers", TIERS.values(), ids=TIERS)
def test_tiers_become_breaks_and_no_tier_becomes_the_cost(listings, tiers):
    listing = listings("Supplier,Item," + tiers)["A"]
    assert (listing.list_price_minor, listing.breaks) == (9400, ((50, 8200), (500, 7000)))
    assert (listing.cost, listing.cost_follows_breaks, listing.min_quantity) == (7520, True, 1)


def test_a_cost_for_each_tier_is_right_for_the_quantity_asked(listings):
    listing = listings("Supplier,Item,MOQ,Price,Cost\nA,Jeans,1,100,90\nA,Jeans,50,80,60\n")["A"]
    assert (listing.cost * 80 / 100, listing.cost_follows_breaks) == (6000, True)


@pytest.mark.parametrize(
    ("header", "cell", "field", "value"),
    [
        ("MOQ", '"1,000"', "min_quantity", 1000),
        ("Minimum order", "50 PCS", "min_quantity", 50),
        ("Minimum order", "$250", "min_order_minor", 25000),
        ("Min. order value", "250", "min_order_minor", 25000),
        ("Order multiple", "12", "pack_size", 12),
        ("Qty available", "500+", "stock", 500),
        ("In stock", "yes", "stock", None),
        ("Carriage", "free", "shipping_minor", 0),
        ("Freight,Free shipping over", "45,9000", "shipping_minor", 0),
        ("Freight,Free shipping over", "45,9001", "shipping_minor", 4500),
        ("Lead time", "2-3 weeks", "delivery_days", 21),
        ("Lead time (weeks)", "2", "delivery_days", 14),
        ("Delivery", "5 working days", "delivery_days", 7),
    ],
)
def test_a_condition_of_sale_reaches_the_listing(listing, header, cell, field, value):
    assert getattr(listing(f"Price,{header}", f"90,{cell}"), field) == value


@pytest.mark.parametrize(
    ("header", "good", "bad", "reason"),
    [
        ("Vendor status", "Approved", "On hold", "whose 'Vendor status' is 'On hold'"),
        ("Discontinued", "N", "Y", "whose 'Discontinued' is 'Y'"),
        ("Stock", "200", "0", "with no stock"),
        ("Available", "1", "0", "with no stock"),
        ("Valid until", "1 Mar 2030", "28/02/2030", "whose price has expired"),
        ("Valid until", "03/04/2031", "03/04/2029", "whose price has expired"),
        ("Effective from", "2030-03-01", "2030-03-02", "whose price is not yet in force"),
    ],
)
def test_a_row_that_cannot_be_bought_is_left_out_with_its_reason(
    load_list, header, good, bad, reason
):
    prices = f"Supplier,Item,Price,{header}\nA,Jeans,90,{good}\nB,Jeans,70,{bad}\n"
    scenario = load_list(prices, as_of="2030-03-01")
    assert [(one.name, one.listings[0].stock != 1) for one in scenario.suppliers] == [("A", True)]
    assert f"p.csv: Skipped 1 row {reason}, first at line 3." in scenario.notices


def test_a_newer_price_replaces_an_older_and_a_lapsed_list_is_refused(offered, refusal):
    rows = "A,Jeans,70,2020-01-01\nA,Jeans,90,2021-01-01\n"
    assert offered("Supplier,Item,Price,Valid from\n" + rows) == {"A": 9000}
    lapsed = "Prices valid until 31 March 2020\nSupplier,Item,Price\nA,Jeans,90\n"
    assert "of a list that says 'Prices valid until" in refusal(offered, lapsed)


def test_two_articles_of_one_name_are_not_merged(offered, refusal):
    prices = "Supplier,Item,SKU,Price\nA,Jeans,J-1,90\nA,Jeans,J-2,60\n"
    assert "as in item: 'J-1'" in refusal(offered, prices)


@pytest.mark.parametrize(
    ("prices", "answer"),
    [
        ("Customer type\nA,Jeans,90,Trade\nA,Jeans,60,Staff\n", "ignore: ['Customer type']"),
        ("Year\nA,Jeans,90,2020\nB,Jeans,60,2009\n", "columns: {date: 'Year'}"),
    ],
)
def test_an_unknown_column_that_explains_a_lower_price_is_a_question(
    offered, refusal, prices, answer
):
    assert answer in refusal(offered, "Supplier,Item,Price," + prices)


def test_freight_may_be_a_row_of_its_own(listings):
    found = listings("Item,Alder,Birch\nJeans,90,85\nFreight,,450\n")
    assert [one.shipping_minor for one in found.values()] == [0, 45000]


@pytest.mark.parametrize(
    ("title", "good", "bad"),
    [
        ("Valid until", "2030", "2029"),
        ("Quote expiry", "June 2030", "05/2030"),
        ("Contract start", "2030-06", "2030-06-16"),
    ],
)
def test_a_month_or_a_year_of_validity_counts_whole(offered, title, good, bad):
    rows = f"Supplier,Item,Price,{title}\nA,Jeans,90,{good}\nB,Jeans,80,{bad}\n"
    assert offered(rows, as_of="2030-06-15") == {"A": 9000}


@pytest.mark.parametrize(
    ("rows", "question"),
    [
        ("Supplier,Item,Volume,Price\nA,Jeans,1,90\nA,Jeans,500,50", "min_quantity: 'Volume'"),
        ("Supplier,Item,Notes,Price\nA,Jeans,box of 10,90\nB,Jeans,5/BX,50", "a pack of 10, and"),
        ("Name,Price,Stock\nSocks,3,500\nJeans,90,500", "'Jeans' is an item"),
    ],
)
def test_prices_of_different_things_are_not_run_together(offered, refusal, rows, question):
    assert question in refusal(offered, rows)


@pytest.mark.parametrize(
    ("title", "one", "other"),
    [
        ("Smallest order", "1", "5000"),
        ("Extra", "", "150"),
        ("Deadline", "2999-01-01", "2020-12-01"),
        ("Vetted", "Yes", "No"),
        ("Net weight", "25 kg", "5 kg"),
        ("Condition", "New", "Used"),
    ],
)
def test_an_unknown_column_in_which_offers_differ_is_a_question(
    offered, refusal, title, one, other
):
    rows = f"Supplier,Item,Price,{title}\nA,Jeans,90,{one}\nB,Jeans,80,{other}\n"
    assert f"ignore: ['{title}']" in refusal(offered, rows)
    assert offered(rows, ignore=title) == {"A": 9000, "B": 8000}


def test_what_only_describes_a_firm_or_its_goods_is_no_question(offered):
    rows = "Supplier,Item,Price,Rating,Zip,Preferred,Weight,Ounces\n"
    rows += "A,Jeans,90,4,10001,Yes,0.7,14\nB,Jeans,80,5,94110,No,0.8,14\n"
    assert offered(rows) == {"A": 9000, "B": 8000}


def test_a_bare_name_is_the_supplier_beside_its_terms(offered):
    assert offered("Name,Price,Cost,Stock,Shipping\nA,90,70,500,12\n") == {"A": 9000}
