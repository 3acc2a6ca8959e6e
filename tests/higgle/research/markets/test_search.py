"""The directory's settings."""

from collections import Counter

import pytest

from higgle.research.markets.habits import Expectations
from tests.markets import play, plugin

CHEAP = {"name": "Cheap", "count": 1, "list_price": 90}
DEAR = {"name": "Dear", "count": 1, "list_price": 108}


def winners(played):
    return Counter(name.split()[0] for name in played.column("purchases", "supplier", deal=True))


def test_the_ranking_and_the_number_of_results_decide_who_is_found():
    at_random = winners(play({}, {}, CHEAP, directory__results=1))
    assert set(at_random) == {"Mills", "Cheap"}
    by_price = play({}, {}, CHEAP, directory__results=1, directory__ranking="price")
    assert winners(by_price) == winners(play({}, {}, CHEAP)) == {"Cheap": 18}


def test_a_ranking_passes_over_those_that_are_sold_out_and_equals_take_turns():
    played = play({}, {}, CHEAP | {"stock": 30}, directory__results=1, directory__ranking="price")
    sold = Counter(played.column("purchases", "supplier", period=1))
    assert sold == {"Cheap 1": 3, "Mills 1": 1, "Mills 2": 1, "Mills 3": 1}


@pytest.mark.parametrize("ranking", ["sales", "reputation"])
def test_ranking_by_success_keeps_out_a_cheaper_newcomer(ranking):
    late = CHEAP | {"enters": 2}
    played = play({}, {"count": 1}, late, directory__results=1, directory__ranking=ranking)
    assert winners(played) == {"Mills": 18}


def test_the_buyers_search_and_the_directorys_results_each_bound_what_is_shown():
    def shown(shops, **keys):
        return set(play(shops, {"count": 30}, periods=1, **keys).column("purchases", "shown"))

    assert [shown({}), shown({"search": 20}), shown({}, directory__results=25)] == [
        {10},
        {20},
        {25},
    ]
    assert shown({"search": 4}, directory__results=7) == {4}


def test_the_highest_payers_get_the_sponsored_places_and_only_they_pay():
    low = {"name": "Low", "count": 1, "placement": 5}
    rules = {"directory__results": 1, "directory__sponsored": 1}
    played = play({}, CHEAP, low, DEAR | {"placement": 9}, **rules)
    assert winners(played) == {"Dear": 18}
    assert played.column("agents", "expenses_minor", side="supplier") == [0, 0, 27_00]


@pytest.mark.parametrize("claims", [{"list_price": 50}, {"reputation": 1}])
def test_a_false_claim_wins_custom_unless_the_directory_checks_it(claims):
    liar = DEAR | {"list_price": 105, "claims": claims}
    market = ({"shortlist": 1}, {}, liar)
    fooled = play(*market, periods=1)
    assert set(fooled.column("purchases", "unit_price_minor")) == {105_00}
    assert winners(play(*market, periods=1, directory__checks_claims=True)) == {"Mills": 6}


@pytest.mark.parametrize(
    ("arrival", "first"),
    [("shortlist", "Cheap"), ("reversed", "Dear"), ("cheapest", "Cheap"), ("dearest", "Dear")],
)
def test_the_order_of_arrival_decides_for_a_hasty_buyer_alone(tmp_path, arrival, first):
    hasty = {"negotiator": plugin(tmp_path, "def choose(self, offers): return offers[0]")}
    market = ({"count": 1}, CHEAP, DEAR)
    assert winners(play(hasty, *market, directory__arrival=arrival)) == {first: 18}
    assert winners(play({}, *market, directory__arrival=arrival)) == {"Cheap": 18}


def test_buyers_ask_fewer_suppliers_the_more_it_costs_and_pay_for_all_but_the_first():
    def market(cost):
        mills = {"count": 8, "list_price": {"uniform": [85, 108]}}
        return play({"shortlist": 6}, mills, directory={"search_cost": cost, "shows_prices": False})

    asked = [market(cost).column("periods", "asked") for cost in (0, 10, 25, 500)]
    assert {one[0] for one in asked} == {36}
    assert 36 == asked[0][-1] > asked[1][-1] > asked[2][-1] > asked[3][-1] == 6
    assert market(500).column("periods", "search_cost_minor") == [30 * 500_00, 0, 0]


def test_one_more_supplier_is_worth_the_fall_in_the_expected_lowest_price():
    # With 80 and 100 equally likely, the second saves 5 on average, and the third 2.50.
    known = Expectations(Counter({80: 5, 100: 5}))
    assert [known.worth_asking(200, cost, 3) for cost in (5.1, 4.9, 2.6, 2.4)] == [1, 2, 2, 3]
    assert known.worth_asking(70, 0.01, 3) == 1
