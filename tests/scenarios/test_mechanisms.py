import pytest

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
    assert "negotiator is not asked" in scenario.notices[0]


def test_a_drawn_reservation_price_follows_the_seed_and_fills_its_range():
    scenario = load_scenario("double-auction")
    draws = [parties.reservation_of(scenario, seed) for seed in range(200)]
    assert 100_00 <= min(draws) < 105_00
    assert 195_00 < max(draws) <= 200_00
    assert parties.reservation_of(load_scenario("demo"), 7) == 88_00


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mechanism": "sealed"}, "Did you mean 'sealed-bid'?"),
        ({"rounds": 1}, "two rounds or more"),
        ({"buyer.reservation_price": "{uniform: [94, 88]}"}, "runs backwards"),
        ({"buyer.reservation_price": "{uniform: [60, 88]}"}, "Lower the target"),
        ({"research.hold_trust_cost": 2}, "at most 1"),
    ],
)
def test_a_setting_that_cannot_work_is_explained(settings, words):
    with pytest.raises(InputError, match=words):
        load_scenario("reverse-auction", settings)
