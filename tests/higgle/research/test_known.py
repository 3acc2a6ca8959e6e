"""The known results, on markets cut down to run quickly."""

import json

import pytest

import higgle

pytestmark = pytest.mark.usefixtures("in_process")

SHORTER = {
    "smith": ("--runs=4", "--set=periods=60"),
    "bertrand": ("--runs=3", "--set=periods=110", "--set=buyers.0.count=1"),
    "diamond": ("--runs=3", "--set=periods=40", "--set=suppliers.0.list_price=90"),
}


def findings(cli, name, *flags):
    return json.loads(cli("study", name, *flags, "--json").stdout)["findings"]


@pytest.mark.parametrize("name", SHORTER)
def test_the_result_appears_and_goes_away_in_its_control(cli, name):
    found = findings(cli, name, *SHORTER[name])
    assert {(one["appears"], one["goes_away"]) for one in found} == {(True, True)}, found


def test_learning_from_prices_not_chosen_brings_prices_down(cli):
    few = ("--runs=2", "--set=periods=300", "--set=suppliers.0.pricing.prices=10")
    (found,) = findings(cli, "asker", *few)
    assert found["measured"] < 0.25 < 0.6 < found["control"]


def test_the_real_models_recorded_picks_replay_to_the_manuals_figure(cli):
    done = cli("study", "first-offer")
    assert "50.0% [35.2%, 64.8%]  33.3% [33.3%, 33.3%]" in done.stdout
    assert (done.exit_code, "prompts differ" in done.stderr) == (0, False)
    assert "higgle bias first-offer" in cli("study", "first-offer", "--seed=1").stderr


def test_a_result_that_does_not_appear_is_reported_so(cli):
    said = cli("study", "bertrand", "--runs=3", "--set=periods=5").stdout
    assert "it does NOT appear." in said
    alone = cli("study", "bertrand", "--runs=1", "--set=periods=5", "--out=alone").stdout
    assert ("over 1 replication." in alone, "too few replications" in alone) == (True, True)


def test_a_setting_of_the_key_that_is_varied_replaces_the_markets_own_value(cli):
    cli("study", "bertrand", "--runs=1", "--set=periods=2", "--set=suppliers.0.pricing.step=1%")
    cells = higgle.MarketResults("study-bertrand").cells
    assert [list(cell["params"].values()) for cell in cells] == [["1%"], [0]]
