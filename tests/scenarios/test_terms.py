import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from msgspec.structs import replace

import higgle
from higgle import load_scenario
from higgle.world import parties
from negotiation.valuation import Worth, worths_of
from protocol.errors import InputError
from protocol.terms import Line
from scenarios.schema import Scenario
from tests.world import priced

PAGE = Path(__file__).parents[2] / "docs" / "terms.md"


def buyer_terms(typed):
    terms = load_scenario("demo", {"buyer.terms": typed}).buyer.terms
    return {name: {o.name: o.share or o.amount_minor for o in own} for name, own in terms.items()}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("{Payment Terms: Net 30}", {"payment_terms": {"net_30": 0}}),
        ("{payment: [net30, PREPAID]}", {"payment_terms": {"net_30": 0, "prepaid": 0}}),
        ("{delivery: {7 days: $500, 14: }}", {"delivery_days": {"7": 500_00, "14": 0}}),
        ("{fee: {'2,50 %': -1.5%}}", {"fee": {"2.5%": Decimal("-0.015")}}),
        (
            "{fee: {from: 3%, to: 2%, step: 0.4%, value: 100}}",
            {"fee": {"3%": 0, "2.6%": 40_00, "2.2%": 80_00, "2%": 100_00}},
        ),
    ],
)
def test_terms_are_read_as_people_type_them(typed, expected):
    assert buyer_terms(typed) == expected


@pytest.mark.parametrize(
    ("path", "typed", "message"),
    [
        ("buyer.terms", "net_30", "name up to 32 terms"),
        ("buyer.terms", "{delivery: soon}", "not a whole number of days"),
        ("buyer.terms", "{quantity: [1, 2]}", "a key of its own"),
        ("buyer.terms", "{payment: [net 30, net30]}", "given twice"),
        ("buyer.terms", "{fee: {from: 3%, to: 1}}", "two different numbers of one kind"),
        ("buyer.terms", "{fee: {from: 0, to: 99999}}", "at most 1,001 options"),
        ("buyer.terms", "{fee: {from: 1, to: 2, valeu: 3}}", "Did you mean 'value'"),
        ("suppliers.0.policy.max_discount", "8", "such as 8%"),
        ("suppliers.0.policy.max_discount", "20%", "at or below it"),
        ("suppliers.0.quantity_breaks", "{10: 5}", "below the cost"),
        ("suppliers.0.catalogue", "prices", "does not name a catalogue"),
        ("mechanism", "sealed-bid", "by price alone"),
    ],
)
def test_a_mistake_is_named(path, typed, message):
    with pytest.raises(InputError, match=message):
        load_scenario("compressor", {path: typed})


def test_a_term_that_no_supplier_has_gets_a_notice():
    scenario = load_scenario("compressor", {"buyer.terms": "{shiping_option: standard}"})
    assert "Did you mean 'shipping_option'?" in scenario.notices[0]


def test_a_buyers_numbers_cover_those_between_and_better_but_not_worse():
    own = {"7": Worth(700), "14": Worth(0)}
    assert worths_of("delivery_days", own, ["3", "10", "21"], 0) == {
        "7": 700,
        "14": 0,
        "3": 700,
        "10": 400,
    }


def test_suppliers_get_three_days_but_by_default_a_remote_one_holds_up_no_other():
    remote = {"suppliers": "{urls: 'http://127.0.0.1:1'}"}
    changes = [{}, remote, remote | {"buyer.wait_hours": 2}]
    briefs = [parties.brief_of(load_scenario("demo", one)) for one in changes]
    waits = [(one.wait_seconds // 3600, one.waits_for_all) for one in briefs]
    assert waits == [(72, True), (72, False), (2, True)]


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
def test_the_documented_scenario_settles_over_the_wire_with_its_catalogue(tmp_path, transport):
    page = PAGE.read_text(encoding="utf-8")
    (tmp_path / "deal.yaml").write_text(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[0])
    (tmp_path / "stock.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1])
    live = {"suppliers.0.catalogue": "stock.py:Warehouse", "rounds": 10}
    scenario = load_scenario(tmp_path / "deal.yaml", live)
    assert Scenario.model_validate_json(scenario.model_dump_json()).buyer == scenario.buyer
    result = higgle.run(scenario, state=tmp_path / "state", transport=transport)
    assert (result.outcome, result.records_match) == ("settled", True)
    assert [line.item for line in result.lines] == ["Leather belts"]
    custom = result.record["agreed_terms"]["custom_terms"]
    assert custom["other_terms"] == {"restocking_fee": result.terms["restocking_fee"]}
    assert custom["destination"] == "Leeds"


@pytest.mark.parametrize(
    ("ruling", "price", "payment"),
    [("approve", "3560.00", "prepaid"), ("reject", "3680.00", "net_30")],
)
def test_the_compressor_sells_at_11_off_prepaid_if_approved_and_else_8_off_on_net_30(
    cli, tmp_path, ruling, price, payment
):
    def call(*arguments):
        return json.loads(cli(*arguments, "--state", str(tmp_path), "--json").stdout)

    waiting = call("run", "compressor", "--transport", "local")
    (asked,) = waiting["transcript"]
    assert (asked["unit_price"], asked["terms"]) == ("3280.00", {"payment_terms": "net_45"})
    (approval,) = call("approvals", "list")
    deal = call("approvals", ruling, approval["id"])
    assert (deal["outcome"], deal["unit_price"]) == (
        "settled" if ruling == "approve" else "ordered",
        price,
    )
    assert deal["terms"]["payment_terms"] == payment


def test_each_line_bears_its_share_of_the_shipping_under_its_own_cap():
    belts = "[{item: Belts, quantity: 150, reservation_price: 18, hard_cap: 22}]"
    mandate = parties.mandate_of(
        load_scenario("large-order", {"buyer.lines": belts, "buyer.budget": "99,000"})
    )
    # Goods of 24,000, so 2,400 of shipping adds a tenth to each line.
    order = priced(
        70_00, 300, 2_400_00, item=mandate.caps[0].item, further=(Line("Belts", 150, 20_00),)
    )
    assert mandate.veto(order) is None
    assert mandate.veto(replace(order, shipping_minor=2_400_01)) == "hard_cap"
