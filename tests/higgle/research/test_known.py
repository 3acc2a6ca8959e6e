"""The known results, on markets cut down to run quickly."""

import json

import pytest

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


def test_a_result_that_does_not_appear_is_reported_so(cli):
    said = cli("study", "bertrand", "--runs=3", "--set=periods=5").stdout
    assert "it does NOT appear" in said
