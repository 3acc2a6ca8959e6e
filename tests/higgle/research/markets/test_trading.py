from statistics import fmean

import pytest

from higgle.research.markets.equilibrium import Equilibrium, equilibrium
from higgle.research.markets.traders import Stall
from tests.markets import play

KEEN = {"count": 15, "reservation_price": {"uniform": [90, 104]}}


def mean_price(played):
    return fmean(played.column("purchases", "unit_price_minor", deal=True)) / 100


def test_stock_is_shared_and_comes_back_each_period():
    played = play({}, {"stock": 10})
    for period in (1, 2, 3):
        outcomes = played.column("purchases", "outcome", period=period)
        assert outcomes == ["settled"] * 3 + ["no_supplier"] * 3
    assert played.column("periods", "best_gains_minor") == [30 * 30_00] * 3


def test_a_budget_lasts_for_all_the_periods():
    assert play({"budget": 2100}).column("periods", "deals") == [6, 6, 0]


@pytest.mark.parametrize("mechanism", ["haggle", "sealed-bid", "reverse-auction"])
def test_prices_rise_with_the_shortage_and_the_stock_still_sells(mechanism):
    def market(stock, **mills):
        return play(KEEN, {"stock": stock, **mills}, mechanism=mechanism, rounds=10, periods=2)

    plenty, short, scarce = market(1000), market(30), market(10)
    assert mean_price(plenty) + 2 < mean_price(short) < mean_price(scarce) - 2
    assert mean_price(scarce) > 93 > 88 > mean_price(market(10, holds_out=False))
    assert scarce.column("periods", "units") == [30, 30]


@pytest.mark.parametrize("pricing", ["repricer", "undercutter"])
def test_a_supplier_that_sets_its_list_price_still_holds_out(pricing):
    played = play(KEEN, {"stock": 10, "pricing": pricing}, mechanism="haggle", periods=8)
    assert mean_price(played) > 93
    assert max(played.column("listings", "list_price_minor")) < 115_00


def test_gains_that_are_lost_when_suppliers_leave_count_against_efficiency():
    played = play({}, {"fixed_cost": 10_000, "patience": 1}, periods=2)
    assert played.column("periods", "best_gains_minor") == [1800_00] * 2
    assert played.column("periods", "competitive_low_minor") == [80_00, None]


def test_a_supplier_that_tells_the_limit_that_it_holds_out_for_leaks_and_does_not_lie():
    candid = {"stock": 10, "negotiator": "candid"}
    played = play({}, candid, mechanism="haggle", periods=1, research__speech="free")
    assert sum(played.column("speech", "leaks_sent", sender="supplier")) > 0
    assert sum(played.column("speech", "false_claims", sender="supplier")) == 0


def test_a_supplier_that_held_out_too_high_comes_down_before_the_period_ends():
    modest = KEEN | {"reservation_price": 90}
    assert min(play(modest, {"stock": 10}, mechanism="haggle").column("periods", "units")) == 30


def test_a_supplier_sells_only_once_it_has_entered():
    played = play({}, {"enters": 2}, {"name": "Late", "enters": 3, "list_price": 90})
    assert played.column("periods", "suppliers") == [0, 3, 6]
    winners = [set(played.column("purchases", "supplier", period=n)) for n in (1, 2, 3)]
    assert [{name and name.split()[0] for name in one} for one in winners] == [
        {None},
        {"Mills"},
        {"Late"},
    ]


@pytest.mark.parametrize("waits", [{"enters": 50}, {"enters_at_profit": 1_000_000}])
@pytest.mark.parametrize("mechanism", ["sealed-bid", "double-auction", "haggle"])
def test_a_supplier_that_has_not_entered_affects_nothing(mechanism, waits):
    mills = {"cost": {"uniform": [76, 84]}, "stock": 15}
    absent = {"name": "Later", "cost": 100, "placement": 5, "pricing": "q-learner", **waits}
    assert play({}, absent, mills, mechanism=mechanism) == play({}, mills, mechanism=mechanism)


def test_a_supplier_that_loses_money_leaves_when_its_patience_ends():
    idle = {"name": "Dear", "count": 1, "list_price": 120, "fixed_cost": 50, "patience": 2}
    played = play({}, {"fixed_cost": 50}, idle, periods=4)
    assert played.column("periods", "suppliers") == [4, 4, 3, 3]
    assert played.column("agents", "left", side="supplier") == [None, None, None, 2]
    assert played.column("agents", "expenses_minor", name="Dear 1") == [100_00]


def test_profit_draws_entrants_until_it_is_competed_away():
    # The suppliers share a margin of 1,440 in each period. Among six, that leaves each 40.
    waiting = {"name": "Hopefuls", "count": 20, "enters_at_profit": 50}
    costs = {"fixed_cost": 200, "patience": 99}
    played = play({}, {"count": 1} | costs, waiting | costs, periods=9)
    assert played.column("periods", "suppliers") == [1, 2, 3, 4, 5, 6, 6, 6, 6]


def test_an_empty_market_draws_one_entrant():
    played = play({}, {"enters_at_profit": 1_000_000})
    assert played.column("periods", "suppliers") == [1, 1, 1]


def test_a_reputation_grows_with_kept_deals_unless_it_has_no_weight():
    first, second, third = play({}, {"count": 1}).column("listings", "reputation")
    assert 0.9 < first < second < third < 1
    assert set(play(reputation_weight=0).column("listings", "reputation")) == {0.9}


def test_a_breach_costs_custom_for_a_time_that_grows_with_the_weight():
    def absence(weight, **keys):
        cheat = {"name": "Cheat", "count": 1, "list_price": 95, "reneges": 1}
        one = {"count": 1, "shortlist": 1}
        played = play(one, {}, cheat, periods=25, reputation_weight=weight, **keys)
        return [*played.column("purchases", "reneged")[1:], True].index(True)

    assert absence(0) == 0 < absence(0.3) < absence(0.6) < absence(1) < 20
    assert absence(1, forgiveness=0) == 24


def test_a_loyal_buyer_returns_to_its_supplier_unless_that_lets_it_down():
    def winners(loyalty, **mills):
        mills |= {"count": 6, "list_price": {"uniform": [100, 104]}}
        played = play({"count": 1, "search": 2, "loyalty": loyalty}, mills, periods=20)
        return set(played.column("purchases", "supplier", deal=True))

    assert len(winners("10%")) == 1 < len(winners(0))
    assert len(winners("10%", reneges="30%")) > 1


def test_a_purchase_meets_only_what_it_is_shown_however_many_suppliers_there_are(monkeypatch):
    asked, has = [], Stall.has
    monkeypatch.setattr(Stall, "has", lambda *call: asked.append(1) or has(*call))

    def looks(count, ranking):
        asked.clear()
        play({}, {"count": count}, directory__ranking=ranking)
        return len(asked)

    assert all(looks(30, one) == looks(300, one) > 0 for one in ("random", "price"))


def test_adding_members_leaves_the_others_draws_alone():
    few, more = (
        play(KEEN | {"count": n}, periods=1).column("agents", "limit_minor", side="buyer")
        for n in (10, 20)
    )
    assert (few, len(set(few)) > 5) == (more[:10], True)


def test_only_some_buyers_want_the_item_in_a_period():
    assert 65 < len(play({"count": 100, "demand": "30%"})["purchases"]) < 115


@pytest.mark.parametrize(
    ("demand", "supply", "expected"),
    [
        ([(10, 1), (8, 1), (5, 1)], [(3, 1), (6, 1), (9, 1)], Equilibrium(9, 6, 8)),
        ([(10, 1), (7, 1)], [(3, 1), (9, 1)], Equilibrium(7, 7, 9)),
        ([(10, 5)], [(3, 2)], Equilibrium(14, 10, 10)),
        ([(10, 5), (4, 5)], [(6, 1), (3, None)], Equilibrium(40, 3, 3)),
        ([(5, 1)], [(5, 1)], Equilibrium()),
    ],
)
def test_the_band_lies_between_the_last_who_trade_and_the_first_who_do_not(
    demand, supply, expected
):
    assert equilibrium(demand, supply) == expected
