import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from protocol.errors import InputError
from scenarios.load import bundled_names, bundled_path, load_scenario, scenario_json_schema
from scenarios.schema import BuyerSpec, ListingSpec, NegotiatorSpec, Scenario

REFERENCE = Path(__file__).parents[2] / "docs" / "scenarios.md"


def test_amounts_become_minor_units_and_defaults_are_filled_in(load):
    scenario = load()
    assert (scenario.currency, scenario.rounds, scenario.notices) == ("USD", 20, ())
    assert scenario.buyer == BuyerSpec(
        name="Northgate",
        quantity=100,
        reservation_price_minor=8800,
        hard_cap_minor=9000,
        approval_threshold_minor=1000000,
        approval_window_hours=24,
        shortlist=3,
        negotiator=NegotiatorSpec(kind="adaptive"),
    )
    supplier = scenario.suppliers[1]
    assert supplier.listings == (ListingSpec(item="Jeans", list_price_minor=9910, cost=8000),)
    assert supplier.negotiator.kind == "adaptive"


def test_a_suppliers_optional_keys_reach_the_scenario(load, clean):
    keys = "item: Hats|stock: 1,200|shipping: $45|delivery_days: 3|stripe_account: acct_1A|"
    supplier = load(clean + "".join(f"    {key}\n" for key in keys.split("|"))).suppliers[1]
    assert supplier.stripe_account == "acct_1A"
    assert supplier.listings[0] == ListingSpec(
        item="Hats",
        list_price_minor=9910,
        cost=8000,
        stock=1200,
        shipping_minor=4500,
        delivery_days=3,
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("  hard_cap: 90.00\n", "", 3, "buyer.hard_cap: a value is required"),
        ("10000", "10000.005", 8, "fraction of a cent"),
        ("90.00", "90.005", 7, "could mean 90005 or 90.005. Write 90005 or 90.0050."),
        ("90.00", "0.0000001", 7, "six decimal places at most"),
        ("10000", "10.000", 8, "could mean 10000 or 10"),
        ("90.00", "€90", 7, "not in USD"),
        ("90.00", "0", 7, "above zero"),
        ("90.00", "[90]", 7, "single value"),
        ("100\n", "1.5\n", 5, "whole number"),
        ("100\n", "100\n  target_price: 89\n", 6, "above the reservation price"),
        ("[76, 92]", "[92, 76]", 12, "backwards"),
        ("[76, 92]", "[76]", 12, "two amounts"),
        ("[76, 92]", "[76, 105]", 12, "above the list price"),
        ("{uniform: [76, 92]}", "[76, 92]", 12, "{uniform: [76, 92]}"),
        ("Birch Co. Ltd", "alder  MILLS", 13, "already a supplier, at s.yaml:10"),
        ("Birch Co. Ltd", '"\\e[2J"', 13, "'\\x1b[2J' has a control character"),
        ("cost: 80", "cost: 80\n    stripe_account: 12", 16, "acct_"),
        ("cost: 80", "cost: 80\n    negotiator: gone.py:A", 16, "there is no file gone.py"),
        ("cost: 80", "cost: 80\n    negotiator: mine.py", 16, "file.py:Class"),
        ("cost: 80", "cost: 80\n    negotiator: {beta: 2}", 16, "Add 'kind: ...'"),
        ("item: Jeans", "item: Jeans\ncurrency: yen", 3, "ISO 4217 code"),
    ],
)
def test_an_error_gives_file_line_and_cause(load, clean, refusal, old, new, line, cause):
    message = refusal(load, clean.replace(old, new))
    assert message.startswith(f"s.yaml:{line}: ")
    assert cause in message


def test_several_mistakes_are_reported_at_once_and_each_once(load, clean, refusal):
    text = clean.replace("hard_cap", "hard_cpa").replace("99.10", "cheap")
    assert refusal(load, text).splitlines() == [
        "s.yaml:7: unknown key 'hard_cpa'. Did you mean 'hard_cap'?",
        "s.yaml:14: suppliers.1.list_price: 'cheap' is not an amount, such as 88.00 or 5,000.",
    ]


def test_a_reservation_price_above_the_cap_is_only_a_notice(load, clean):
    (notice,) = load(clean.replace("88.00", "94")).notices
    assert "$94.00, is above the hard cap, $90.00" in notice


def test_a_negotiator_is_resolved_and_its_options_are_plain_values(load, clean, tmp_path):
    (tmp_path / "mine.py").touch()
    typed = "{kind: mine.py:Creep, Step: 2, beta: 0.5, bold: true, tag: '7', more: [a, ~]}"
    scenario = load(f"{clean}    negotiator: {typed}\n", {"buyer.negotiator": "my.agents:Creep"})
    options = {"Step": 2, "beta": 0.5, "bold": True, "tag": "7", "more": ["a", None]}
    assert scenario.suppliers[1].negotiator == NegotiatorSpec(
        kind=f"{tmp_path}/mine.py:Creep", options=options, where=f"{tmp_path}/s.yaml:16"
    )
    assert type(scenario.suppliers[1].negotiator.options["more"][0]) is str
    assert scenario.buyer.negotiator.kind == "my.agents:Creep"


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_scenario_survives_json_and_pickle(name):
    scenario = load_scenario(name)
    # That one has a supplier that is too slow, and a list in euros.
    assert len(scenario.notices) == (2 if name == "requisition" else 0)
    assert Scenario.model_validate_json(scenario.model_dump_json()) == scenario
    assert pickle.loads(pickle.dumps(scenario)) == scenario


def test_the_demo_always_has_room_for_a_deal_that_needs_no_approval():
    demo = load_scenario("demo")
    limit_minor = demo.buyer.reservation_price_minor
    assert min(each.listings[0].cost.high_minor for each in demo.suppliers) <= limit_minor - 400
    assert limit_minor * demo.buyer.quantity <= demo.buyer.approval_threshold_minor
    assert demo.buyer.approval_window_hours == 0


def test_a_source_that_is_no_scenario_is_explained(load, refusal, tmp_path):
    assert ", ".join(bundled_names()) in refusal(load_scenario, "dmeo")
    assert "Did you mean 'demo'?" in refusal(bundled_path, "dmeo")
    assert "is a folder" in refusal(load_scenario, tmp_path)
    assert "is a price list" in refusal(
        load_scenario, bundled_path("demo").parent / "price-list.csv"
    )
    assert "higgle init" in refusal(load, "")


def test_a_plain_scenario_and_csv_list_load_without_the_slower_parsers():
    code = "import sys, scenarios.load as s; s.load_scenario('price-list'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "scenarios.tables.delimited" in modules
    assert not {"openpyxl", "ruamel.yaml", "bs4"} & set(modules)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_slip_of_the_keyboard_loads_or_is_an_input_error(load, clean, data):
    start = data.draw(st.integers(0, len(clean)))
    typed = data.draw(st.text("[]{}:,-&*!|>?'\"#%\n\t 09.a", max_size=4))
    try:
        scenario = load(clean[:start] + typed + clean[start + data.draw(st.integers(0, 9)) :])
    except InputError as error:
        message = str(error)
    else:
        assert Scenario.model_validate_json(scenario.model_dump_json()) == scenario
        return
    assert re.search(r"s\.yaml:\d+: ", message)


def test_the_json_schema_has_the_keys_as_typed_and_the_reference_lists_them_all():
    schema = scenario_json_schema()
    assert schema["required"] == ["buyer", "suppliers"]
    keys = set()
    json.loads(json.dumps(schema), object_hook=lambda o: keys.update(o.get("properties", ())) or o)
    assert {"hard_cap", "from", "uniform", "max_discount_with_approval"} <= keys
    cap = schema["properties"]["buyer"]["properties"]["hard_cap"]
    assert cap["description"] == "Per unit, landed; the limit that only code knows."
    pages = (REFERENCE, REFERENCE.with_name("price-lists.md"))
    reference = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert [key for key in keys if not re.search(rf"[`{{]{key}[`:]", reference)] == []


def test_every_example_in_the_reference_loads(load, tmp_path):
    reference = REFERENCE.read_text(encoding="utf-8")
    (requisition,) = re.findall(r"```csv\n(.*?)```", reference, re.DOTALL)
    (tmp_path / "requisition.csv").write_text(requisition, encoding="utf-8")
    inline, yen, filed = map(load, re.findall(r"```yaml\n(.*?)```", reference, re.DOTALL))
    assert yen.suppliers[1].listings[0].cost == 1137
    assert (filed.buyer.po_number, filed.order[1].quantity) == ("PO-1001", 50000)
    assert inline.suppliers[1].negotiator.options == {"beta": 0.5}
    overrides = dict(re.findall(r"demo --set '?([^=\n`]+)=([^'\n]+)", reference))
    assert len(overrides) == 5
    assert load_scenario("demo", overrides).buyer.hard_cap_minor == 8500
