import json
from decimal import Decimal

import pytest

from higgle import load_scenario
from protocol.errors import InputError

SCENARIO = """
currency: JPY
exchange_rates: {JPY: 0.0067, GBP: 1.27, KWD: 3.26}
item: Gloves
rounds: 2
buyer:
  quantity: 101
  target_price: 1,500
  reservation_price: 1,500
  hard_cap: 1,500
  approval_threshold: 100,000
suppliers:
  - {name: Aoi, list_price: "1,500", cost: 1500, negotiator: holder}
"""
RUN = ("run", "yen.yaml", "--transport", "local")


@pytest.fixture(autouse=True)
def file(tmp_path):
    (tmp_path / "yen.yaml").write_text(SCENARIO)
    return tmp_path / "yen.yaml"


def test_a_purchase_in_yen_is_approved_at_its_rate_and_paid_in_usdc(cli, tmp_path):
    assert "1,015.05 USDC, at 1 JPY = 0.0067 USD" in cli(*RUN).stdout
    (shown,) = json.loads(cli("approvals", "list", "--json").stdout)
    figures = [shown[key] for key in ("total", "exchange_rate", "total_usdc")]
    assert figures == ["151500", "0.0067", "1015.05"]
    assert cli("approvals", "approve", shown["id"]).exit_code == 0
    books = json.loads(cli("reconcile", "--json").stdout)
    assert books["differences"] == []
    assert [one["posted"] for one in books["accounts"]] == ["1015.05", "-1015.05"]


def test_the_result_has_the_scenarios_currency_and_the_payment_has_usdc(cli, tmp_path):
    dinars = ("--set", "currency=KWD", "--set", "buyer.quantity=3")
    prices = ("buyer.target_price", "buyer.reservation_price", "buyer.hard_cap")
    settings = [
        f"--set={key}=1.255" for key in (*prices, "suppliers.0.list_price", "suppliers.0.cost")
    ]
    output = cli(*RUN, *dinars, *settings, "--json").stdout
    result = json.loads(output)
    assert [result[key] for key in ("unit_price", "total", "exchange_rate")] == [
        "1.255",
        "3.765",
        "3.26",
    ]
    assert (result["payment"]["total"], result["payment"]["paid"]) == ("12.27", "12.27")
    (tmp_path / "result.json").write_text(output)
    assert cli("verify", "result.json").exit_code == 0


def test_without_a_rate_nothing_is_stored_but_a_sweep_runs(cli, tmp_path, in_process):
    refused = cli(*RUN, "--set", "exchange_rates=null")
    assert (refused.exit_code, (tmp_path / ".higgle").exists()) == (2, False)
    assert "exchange_rates: {JPY: RATE}" in refused.stderr
    sweep = ("sweep", "yen.yaml", "--runs", "2", "--out", "swept", "--set", "exchange_rates=null")
    (cell,) = json.loads(cli(*sweep, "--json").stdout)["cells"]
    assert (cell["mean_unit_price"], cell["median_unit_price"]) == ("1500", "1500")
    assert "cannot be varied" in cli(*sweep, "--vary", "currency=JPY,USD").stderr


def test_a_supplier_in_another_currency_is_converted_whole(file):
    supplier = {
        "suppliers.0.list_price": "£7.90",
        "suppliers.0.cost": 6,
        "suppliers.0.shipping": "$5",
    }
    (listing,) = load_scenario(file, supplier).suppliers[0].listings
    assert (listing.list_price_minor, listing.cost, listing.shipping_minor) == (1497, 1137, 746)


@pytest.mark.parametrize(("typed", "rate"), [("1.085", "1.085"), ("1,0850", "1.0850")])
def test_a_rate_is_never_read_as_thousands(file, typed, rate):
    assert load_scenario(file, {"exchange_rates.eur": typed}).exchange_rates["EUR"] == Decimal(rate)


@pytest.mark.parametrize(
    ("path", "typed", "problem"),
    [
        ("exchange_rates.JPY", "150", "1 JPY is not worth 150 US dollars.* write 0.00666667"),
        ("exchange_rates.JPY", "0", "at least"),
        ("exchange_rates.USD", "1.1", "USD cannot be"),
        ("exchange_rates.XAU", "1", "not a known currency"),
        ("suppliers.0.list_price", "€9", r"exchange_rates: \{EUR: RATE\}"),
        ("buyer.hard_cap", "£9", "not in JPY"),
    ],
)
def test_what_cannot_be_converted_rightly_is_refused(file, path, typed, problem):
    with pytest.raises(InputError, match=problem):
        load_scenario(file, {path: typed})
