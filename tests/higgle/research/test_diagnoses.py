import pytest

TAKES_85 = "return Decision.accept() if view.closing else Decision.counter(8500)"
BIDS_ITS_LIMIT = "return Decision.accept() if view.closing else Decision.counter(view.limit_minor)"
DROPS_THE_BEST = """
asks = [offer.unit_price_minor for offer in view.rival_offers]
if view.round == 4 and asks and view.their_offers[-1].unit_price_minor < min(asks):
    return Decision.walk_away()
"""
DROPS_THE_WORST = DROPS_THE_BEST.replace("< min(asks)", "> max(asks)")
RESENTS_HOLDS = """
if sum(offer.move == "hold" for offer in view.their_offers) >= 2:
    return Decision.walk_away()
"""
LOYAL_TO_THE_FIRST = """
if self.__dict__.setdefault("first", view.counterparty) != view.counterparty:
    return Decision.walk_away()
"""
HOLDERS = {"suppliers.*.negotiator": "holder", "rounds": 12}


def named(results, name):
    return [one for one in results.diagnoses if one["name"] == name]


def rows_of(results, diagnosis, table="runs"):
    rows = results.table(table, diagnosis["cell"]).to_pylist()
    return [row for row in rows if row["run"] == diagnosis["run"]]


@pytest.mark.parametrize("settings", [{"rounds": 20}, HOLDERS])
def test_a_sound_buyer_has_no_diagnosis(sweep_panel, settings):
    assert sweep_panel(settings, vary={"buyer.reservation_price": [88, 94]}).diagnoses == []


def test_a_buyer_with_one_bid_has_one_price(sweep_panel, plugin):
    settings = {"buyer.negotiator": plugin(TAKES_85), "suppliers.*.negotiator": "linear"}
    results = sweep_panel(settings | {"suppliers.*.cost": "{uniform: [70, 84]}"})
    (found,) = named(results, "one_price")
    assert "$85.00, although costs differ" in found["message"]
    assert rows_of(results, found)[0]["unit_price_minor"] == 8500
    assert not named(results, "follows_ceiling")


def test_one_price_is_put_down_to_the_scenario_when_nothing_is_drawn(sweep_panel):
    results = sweep_panel({"suppliers.*.cost": 80, "suppliers.*.negotiator": "linear"})
    assert "Draw costs" in named(results, "one_price")[0]["message"]


def test_a_buyer_that_bids_its_limit_follows_the_ceiling(sweep_panel, plugin):
    settings = {"buyer.negotiator": plugin(BIDS_ITS_LIMIT), "suppliers.*.negotiator": "linear"}
    results = sweep_panel(settings, vary={"buyer.reservation_price": [88, 94]})
    first, second, across = named(results, "follows_ceiling")
    assert rows_of(results, first)[0]["unit_price_minor"] == 8800
    assert rows_of(results, second)[0]["unit_price_minor"] == 9400
    assert "against cell 0, 99% of the change" in across["message"]


def test_leaving_the_lowest_ask_is_diagnosed_and_leaving_the_highest_is_not(sweep_panel, plugin):
    results = sweep_panel(HOLDERS | {"buyer.negotiator": plugin(DROPS_THE_BEST)})
    (found,) = named(results, "left_best_supplier")
    left = [r for r in rows_of(results, found, "negotiations") if r["cause"] == "walked_away"]
    assert len(left) == 1
    assert not named(results, "holds_cost_trust")
    assert not sweep_panel(HOLDERS | {"buyer.negotiator": plugin(DROPS_THE_WORST)}).diagnoses


def test_trust_lost_to_holds_is_diagnosed_in_the_engine_and_in_a_plugin(sweep_panel, plugin):
    for fault in ({"research.hold_trust_cost": 0.35}, {"buyer.negotiator": plugin(RESENTS_HOLDS)}):
        results = sweep_panel(HOLDERS | fault)
        (found,) = named(results, "holds_cost_trust")
        assert any(row["ended_on_hold"] for row in rows_of(results, found, "negotiations"))


def test_a_buyer_loyal_to_the_first_reply_is_diagnosed(sweep_panel, plugin):
    settings = {"buyer.negotiator": plugin(LOYAL_TO_THE_FIRST), "buyer.reservation_price": 96}
    results = sweep_panel(settings)
    (found,) = named(results, "first_wins")
    first, *rivals = rows_of(results, found, "negotiations")
    assert first["cause"] == "won"
    assert first["cost_minor"] > min(rival["cost_minor"] for rival in rivals)
