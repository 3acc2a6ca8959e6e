import importlib
import json
from pathlib import Path

import pytest

import higgle
from negotiation.strategies.constants import Selling
from negotiation.strategies.strangers.stranger import FITTED, HELD_OUT

ROOT = Path(__file__).parents[3]


def stranger(family):
    return f"{{kind: stranger, family: {family}}}"


@pytest.mark.parametrize("seat", ["buyer.negotiator", "suppliers.*.negotiator"])
def test_each_family_plays_either_seat_within_its_limit_and_in_its_own_way(cli, in_process, seat):
    families = ",".join(map(stranger, FITTED))
    line = ("--set=buyer.negotiator=linear", f"--vary={seat}={families}", "--runs=10", "--out=o")
    cells = json.loads(cli("sweep", "panel", *line, "--json").stdout)["cells"]
    assert all(cell["failure_rate"] == 0 < cell["deal_rate"] for cell in cells)
    assert len({cell["mean_unit_price"] for cell in cells}) == len(FITTED)
    assert not any(higgle.Sweep("o").table("negotiations")["guards"].to_pylist())


def test_a_family_is_named_in_any_spelling_and_a_wrong_one_lists_the_rest(cli):
    assert cli("check", "panel", f"--set=buyer.negotiator={stranger('Last_Minute')}").exit_code == 0
    refused = cli("check", "panel", f"--set=buyer.negotiator={stranger('sly')}")
    assert refused.exit_code == 2
    assert all(family in refused.stderr for family in (*FITTED, *HELD_OUT))


@pytest.fixture
def fit(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("fit")


def test_the_fit_meets_every_fitted_family_and_no_other(fit):
    markets = [market for _, market in (*fit.buyers_markets(), *fit.suppliers_markets("adaptive"))]
    seated = [one for market in markets for one in (market.buyer, market.suppliers)]
    families = {one["family"] for one in seated if isinstance(one, dict)}
    assert families == {*FITTED, "fitted"}
    assert {one for one in seated if isinstance(one, str)} == {"adaptive", "mixed", "generated"}


def test_the_fit_moves_towards_what_pays_and_repeats_from_its_seed(fit, in_process):
    # A buyer that would pay the list price, so that a higher floor can only earn more.
    buyer = {"kind": "blend", "clock": 0, "opening": 0.3}
    market = fit.Market(buyer=buyer, costs=(40, 41), limits=(104, 104), count=1, rounds=2)

    def seat(market, own):
        return fit.replace(market, first={"kind": "adaptive", "selling": own})

    arguments = (Selling, seat, [(1, market)], fit.first_suppliers_share, 2, 1, 7)
    found = fit.fit(*arguments)
    assert found == fit.fit(*arguments)
    assert found["floor"] > 0.75
