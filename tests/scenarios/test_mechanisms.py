import re
import sys
from pathlib import Path

import pytest

import higgle
from higgle.world import parties
from protocol.errors import InputError
from scenarios.load import load_scenario

PLUGIN = "negotiation.strategies.time_based:Boulware"


def test_an_auction_replaces_built_in_hagglers_and_keeps_a_plugin():
    scenario = load_scenario("demo", {"mechanism": "Sealed Bid", "suppliers.0.negotiator": PLUGIN})
    own, bidder, _ = (one.negotiator for one in scenario.suppliers)
    assert own.kind == PLUGIN
    assert bidder.options == {"highest_minor": 92_00, "share": 1 / 3}


def test_a_buyers_plugin_that_an_auction_passes_over_gets_a_notice():
    scenario = load_scenario("reverse-auction", {"buyer.negotiator": PLUGIN})
    assert "negotiator makes no move" in scenario.notices[0]


def test_a_drawn_reservation_price_follows_the_seed_and_fills_its_range():
    scenario = load_scenario("double-auction")
    draws = [parties.reservation_of(scenario, seed) for seed in range(200)]
    assert 100_00 <= min(draws) < 105_00
    assert 195_00 < max(draws) <= 200_00
    assert parties.reservation_of(load_scenario("demo"), 7) == 88_00


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mechanism": "sealed"}, "Did you mean sealed-bid?"),
        ({"rounds": 1}, "two rounds or more"),
        ({"buyer.reservation_price": "{uniform: [94, 88]}"}, "runs backwards"),
        ({"buyer.reservation_price": "{uniform: [60, 88]}"}, "Lower the target"),
        ({"research.hold_trust_cost": 2}, "at most 1"),
    ],
)
def test_a_setting_that_cannot_work_is_explained(settings, words):
    with pytest.raises(InputError, match=words):
        load_scenario("reverse-auction", settings)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A distribution with the mechanism that the manual shows."""
    manual = (Path(__file__).parents[2] / "docs" / "mechanisms.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(from higgle import SealedBid.*?)```", manual, re.DOTALL)
    (tmp_path / "acme_auctions.py").write_text(f"{code}\n\nclass Stray:\n    reach = print\n")
    (folder := tmp_path / "acme-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    points = ["second-price = acme_auctions:SecondPrice", "stray = acme_auctions:Stray"]
    (folder / "entry_points.txt").write_text("\n".join(["[higgle.mechanisms]", *points]))
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("acme_auctions", None)


def test_an_installed_mechanism_sets_the_price(installed):
    limits = {"buyer.reservation_price": 100, "buyer.hard_cap": 100}
    scenario = load_scenario("demo", {"mechanism": "Second Price", **limits})
    result = higgle.run(scenario, transport="local")
    bids = sorted(
        one.unit_price
        for one in result.transcript
        if one.sender == "supplier" and one.round == 1 and one.unit_price
    )
    assert (result.outcome, result.unit_price) == ("settled", bids[1])
    assert bids[0] < bids[1]


def test_an_installed_class_that_is_no_mechanism_is_named(installed):
    with pytest.raises(InputError, match=r"stray \(acme_auctions:Stray, from acme 1\) must extend"):
        load_scenario("demo", {"mechanism": "stray"})
