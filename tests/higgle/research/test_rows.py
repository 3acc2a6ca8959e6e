import json

import pytest

import higgle
from tests.scenarios.test_fine_prices import WASHERS

FIXED = {
    "rounds": 1,
    "suppliers.*.negotiator": "holder",
    "suppliers.0.cost": 80,
    "suppliers.0.shipping": 50,
    "suppliers.1.cost": 87,
    "suppliers.2.cost": 70,
    "suppliers.2.stock": 5,
}


def test_a_run_s_rows_are_the_purchase_that_its_seed_gives(sweep_panel):
    results = sweep_panel(runs=12)
    row = results.table().to_pylist()[11]
    alone = higgle.run(results.manifest.cells[0].scenario, seed=row["seed"], transport="local")
    assert (row["supplier"], row["total_minor"]) == (alone.supplier, alone.total * 100)
    endings = [one for one in results.table("negotiations").to_pylist() if one["run"] == 11]
    assert [(one["supplier"], one["cause"], one["last_ask_minor"]) for one in endings] == [
        (one.supplier, one.cause, one.last_price * 100) for one in alone.negotiations
    ]
    offers = [
        (one["round"], one["supplier"], one["sender"], one["move"], one["unit_price_minor"])
        for one in results.table("offers").to_pylist()
        if one["run"] == 11
    ]
    assert len(offers) == row["offers"]
    assert offers == [
        (line.round, line.supplier, line.sender, line.move, line.unit_price * 100)
        for line in alone.transcript
        if line.unit_price and not line.binding
    ]


def test_surplus_counts_shipping_and_only_suppliers_that_have_the_stock(sweep_panel):
    (cell,) = sweep_panel(FIXED, runs=2).cells
    assert (cell["mean_unit_price"], cell["buyer_surplus"]) == (82, 8800 - 8250)
    assert (cell["supplier_surplus"], cell["efficiency"], cell["cheapest_win_rate"]) == (200, 1, 1)
    assert cell["surplus_share"] == 550 / 750
    assert {cause: one["count"] for cause, one in cell["endings"].items()} == {
        "won": 2,
        "deadline": 2,
    }


def test_a_deal_that_waits_for_approval_is_a_deal(sweep_panel):
    (cell,) = sweep_panel(FIXED | {"buyer.approval_threshold": 100}, runs=3).cells
    assert cell["outcomes"] == {"awaiting_approval": 3}
    assert (cell["deal_rate"], cell["approval_rate"], cell["mean_unit_price"]) == (1, 1, 82)


def test_a_purchase_in_which_nobody_negotiates_still_has_its_row(sweep_panel):
    results = sweep_panel({"suppliers.*.stock": 1}, runs=3)
    assert results.table()["cause"].to_pylist() == ["no_supplier"] * 3
    (cell,) = results.cells
    assert (cell["deal_rate"], cell["mean_unit_price"], cell["surplus_share"]) == (0, None, None)


def test_both_sides_guards_are_counted(sweep_panel, plugin):
    dumping = plugin("return Decision.counter(7000)")
    settings = {"buyer.hard_cap": 75, "suppliers.0.negotiator": dumping, "buyer.target_price": 65}
    guards = sweep_panel(settings, runs=5).cells[0]["guards"]
    assert (guards["floor"]["count"], guards["hard_cap"]["rate"]) == (5, 1)


def test_a_suppliers_failure_fails_the_run_though_another_could_sell(sweep_panel, plugin):
    (cell,) = sweep_panel({"suppliers.0.negotiator": plugin("1 / 0")}, runs=5).cells
    assert (cell["outcomes"], cell["deals"]) == ({"failed": 5}, 0)
    assert cell["failures"]["negotiator_error"]["count"] == 5


def test_prices_finer_than_a_cent_are_swept_reported_and_replayed(cli, tmp_path, in_process):
    (tmp_path / "washers.yaml").write_text(WASHERS)
    done = cli("sweep", "washers.yaml", "--runs=4", "--out=out", "--json")
    row = higgle.Sweep("out").table().to_pylist()[3]
    alone = higgle.run("washers.yaml", seed=row["seed"], transport="local")
    assert (row["unit_price_minor"], row["total_minor"]) == (
        float(alone.unit_price * 100),
        alone.total * 100,
    )
    mean_minor = sum(higgle.Sweep("out").table()["unit_price_minor"].to_pylist()) / 4
    assert json.loads(done.stdout)["cells"][0]["mean_unit_price"] == f"{mean_minor / 100:.6f}"
    shown = json.loads(cli("replay", "out", "--run=3", "--json").stdout)["transcript"]
    assert [step["text"] for step in shown] == [line.text for line in alone.transcript]
    cli("report", "out")
    first = higgle.Sweep("out").table()["unit_price_minor"][0].as_py()
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert f"Alder at ${first / 100:g}, in round" in page


def test_differences_and_leaks_keep_the_places_of_a_fine_price(cli, tmp_path, in_process):
    (tmp_path / "washers.yaml").write_text(WASHERS + "    negotiator: linear\n")
    line = ("sweep", "washers.yaml", "--runs=20", "--vary=suppliers.0.cost=0.025,0.027", "--out=o")
    found, text = json.loads(cli(*line, "--json").stdout), cli(*line).stdout
    cheap, dear = (float(cell["mean_unit_price"]) for cell in found["cells"])
    change = found["comparisons"][0]["mean_unit_price"]
    assert 0.001 < float(change) == pytest.approx(dear - cheap, abs=2e-6)
    assert f"+{change} [" in text
    # The reservation price is uniform over 0.001, so a blind guess is out by about a quarter of it.
    error = found["leaks"][0]["error_without_bids"]
    assert float(error) == pytest.approx(0.00025, abs=0.0001)
    assert f"by {error} without" in text
