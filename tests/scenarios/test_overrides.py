from decimal import Decimal

import pytest

from scenarios.schema import Uniform


@pytest.mark.parametrize("value", ["$1,095.10", "1095.1", 1095.1, Decimal("1095.10")])
def test_a_value_is_yaml_text_or_a_python_number(load, clean, value):
    assert load(clean, {"buyer.hard_cap": value}).buyer.hard_cap_minor == 109510


@pytest.mark.parametrize("step", ["1", "Birch Co. Ltd", "birch  co. ltd"])
@pytest.mark.parametrize("value", ["{uniform: [1, 2]}", {"uniform": (1, 2)}])
def test_a_supplier_is_picked_by_position_or_name(load, clean, step, value):
    first, second = load(clean, {f"suppliers.{step}.cost": value}).suppliers
    assert second.listings[0].cost == Uniform(low_minor=100, high_minor=200)
    assert first == load(clean).suppliers[0]


def test_a_star_sets_every_supplier_and_an_option_keeps_the_kind(load, clean):
    overrides = {"suppliers.*.negotiator": "time-based", "suppliers.1.negotiator.beta": "0.5"}
    negotiators = [supplier.negotiator for supplier in load(clean, overrides).suppliers]
    assert [(each.kind, each.options, each.where) for each in negotiators] == [
        ("time-based", {}, "--set suppliers.*.negotiator"),
        ("time-based", {"beta": 0.5}, "--set suppliers.1.negotiator.beta"),
    ]


def test_a_star_reaches_the_suppliers_of_a_price_list(load_list, refusal):
    prices = "Supplier,Price\nA,90\nB,95\n"
    scenario = load_list(prices, **{"*.negotiator": "holder"})
    assert [supplier.negotiator.kind for supplier in scenario.suppliers] == ["holder", "holder"]
    assert "one by one" in refusal(load_list, prices, **{"A.negotiator": "holder"})


def test_a_value_shared_by_an_alias_changes_in_one_place(load, clean):
    text = clean.replace("cost: {", "cost: &c {").replace("cost: 80", "cost: *c")
    suppliers = load(text, {"suppliers.0.cost.uniform.0": "50"}).suppliers
    assert [supplier.listings[0].cost.low_minor for supplier in suppliers] == [5000, 7600]


def test_null_removes_an_optional_key(load, clean):
    assert load(clean + "rounds: 5\n", {"rounds": "null"}).rounds == 20


def test_a_path_in_an_override_may_be_relative_to_the_working_folder(
    load, clean, tmp_path_factory, monkeypatch
):
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "mine.py").touch()
    monkeypatch.chdir(folder)
    scenario = load(clean, {"buyer.negotiator": "mine.py:Creep"})
    assert scenario.buyer.negotiator.kind == f"{folder}/mine.py:Creep"


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("buyer.hardcap", "1", "Did you mean 'hard_cap'?"),
        ("byer.hard_cap", "1", "Did you mean 'buyer'?"),
        ("hard_cap", "1", "belongs under 'buyer'"),
        ("buyer.hard_cap", "lots", "not an amount"),
        ("buyer.hard_cap", "", "required"),
        ("buyer.hard_cap", "[1", "not valid YAML"),
        ("buyer.hard_cap", True, "not an amount"),
        ("buyer.hard_cap", object(), "cannot be a value"),
        ("buyer.hard_cap.more", "1", "single value"),
        ("buyer..hard_cap", "1", "a key is missing"),
        ("suppliers.2.cost", "1", "position from 0 to 1"),
        ("suppliers.Alder Mill.cost", "1", "Did you mean 'Alder Mills'?"),
        ("suppliers.1.list_price", "70", "above the list price"),
    ],
)
def test_an_error_names_the_override(load, clean, refusal, path, value, cause):
    message = refusal(load, clean, {path: value})
    assert message.startswith(f"--set {path}: ")
    assert cause in message
