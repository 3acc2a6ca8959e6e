from decimal import Decimal

import pytest

import higgle
from scenarios.schema import Scenario
from scenarios.supplier_file import load_supplier

WASHERS = """\
item: Washers
buyer:
  quantity: 25001
  reservation_price: {uniform: [0.034, 0.035]}
  hard_cap: 0.0365
  approval_threshold: 5,000
suppliers:
  - name: Alder
    list_price: $0.045
    cost: {uniform: [0.025, 0.03]}
    shipping: 4.50
    quantity_breaks: {20000: 0.0385}
    lines: [{item: Nuts, list_price: 1.2340, cost: 0.000001}]
"""


def test_each_unit_price_is_exact_and_survives_the_store(load):
    scenario = load(WASHERS)
    for one in (scenario, Scenario.model_validate_json(scenario.model_dump_json())):
        buyer, (listing, further) = one.buyer, one.suppliers[0].listings
        prices = (
            *(buyer.lowest_reservation_minor, buyer.reservation_price_minor, buyer.hard_cap_minor),
            *(listing.list_price_minor, *listing.cost_range, listing.breaks[0][1]),
            *(further.list_price_minor, further.cost),
        )
        assert " ".join(map(str, prices)) == "3.4 3.5 3.65 4.5 2.5 3 3.85 123.4 0.0001"
        assert [type(price) for price in prices].count(Decimal) == 8


def test_a_deal_is_paid_at_the_exact_price_rounded_once(load):
    result = higgle.run(load(WASHERS), transport="local")
    assert result.outcome == "settled"
    assert Decimal("0.025") <= result.unit_price <= Decimal("0.035")
    assert abs(result.total - result.unit_price * 25001 - Decimal("4.50")) <= Decimal("0.005")


@pytest.mark.parametrize("typed", ["0,035", "$.035", "0.0350 USD", "3.5e-2", 0.035])
def test_a_fine_price_may_be_typed_in_other_ways(load, typed):
    assert load(WASHERS, {"buyer.hard_cap": typed}).buyer.hard_cap_minor == Decimal("3.5")


def test_a_number_from_python_is_never_ambiguous(load):
    assert load(WASHERS, {"buyer.hard_cap": 1.234}).buyer.hard_cap_minor == Decimal("123.4")


def test_a_comma_marks_thousands_in_a_price_unless_the_file_uses_it_for_decimals(load, refusal):
    text = WASHERS.replace("0.0365", "1,050")
    assert load(text).buyer.hard_cap_minor == 1050_00
    assert refusal(load, text.replace("0.045", "0,045")) == (
        "s.yaml:5: buyer.hard_cap: '1,050' is ambiguous: it could mean 1050 or 1.05. "
        "The comma is a decimal mark at s.yaml:9. Write 1050 or 1.0500."
    )


@pytest.mark.parametrize(
    "key", ["buyer.budget", "buyer.approval_threshold", "suppliers.0.shipping"]
)
def test_a_total_is_in_whole_cents(load, refusal, key):
    assert "has a fraction of a cent" in refusal(load, WASHERS, {key: "0.035"})


def test_an_auction_is_in_whole_cents(load, clean, refusal):
    changes = {"mechanism": "sealed-bid", "suppliers.1.cost": "0.035"}
    assert "an auction is in whole cents, and $0.035 is not" in refusal(load, clean, changes)
    changes = {**changes, "mechanism": "haggle", "suppliers.0.negotiator": "person"}
    assert "a person's bargaining is in whole cents" in refusal(load, clean, changes)


def test_a_suppliers_own_file_has_fine_prices(tmp_path):
    (tmp_path / "m.yaml").write_text("name: Mill\nitem: Washers\nlist_price: 0.045\ncost: 0.03")
    (listing,) = load_supplier(tmp_path / "m.yaml").supplier.listings
    assert (listing.list_price_minor, listing.cost) == (Decimal("4.5"), 3)


def test_a_price_list_shows_its_decimal_mark_by_a_fine_price(load_list, refusal):
    suppliers = load_list("Supplier;Price\nA;0,035\nB;1,234\n").suppliers
    prices = [(one.listings[0].list_price_minor, one.listings[0].cost) for one in suppliers]
    assert prices == [(Decimal("3.5"), Decimal("2.8")), (Decimal("123.4"), Decimal("98.72"))]
    assert "Add 'decimal: point'" in refusal(load_list, "Supplier;Price\nB;1,234\n")


@pytest.mark.parametrize(
    ("price", "listed"),
    [
        ('Decimal("3.60")', Decimal("0.036")),
        ("4", Decimal("0.04")),
        *[(bad, None) for bad in ("3.6", '"3.6"', "True", "0", "-4", 'Decimal("3.60001")')],
    ],
)
def test_a_catalogue_gives_a_fine_price_as_a_decimal(load, tmp_path, price, listed):
    (path := tmp_path / "shelf.py").write_text(
        "from decimal import Decimal\nclass Shelf:\n"
        f"    def look_up(self, item): return dict(list_price_minor={price}, cost_minor=Decimal(2))"
    )
    changes = {"suppliers.0.catalogue": f"{path}:Shelf", "suppliers.0.quantity_breaks": "null"}
    result = higgle.run(load(WASHERS, changes), transport="local")
    assert (result.list_price, result.cause) == (listed, "" if listed else "unavailable")
