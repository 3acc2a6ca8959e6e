"""Negotiators that last: `learn`, `set_price`, `shortlist` and `choose`."""

import re
import sys

import pytest

from higgle.research.markets.cell import market_cells
from protocol.errors import HiggleError, InputError
from tests.markets import play, plugin

CHEAP = {"name": "Cheap", "count": 1, "list_price": 90}
DIARIST = """
    def __init__(self):
        self.outcomes = []
    def learn(self, outcome):
        self.outcomes.append(outcome)
"""


def test_each_side_learns_what_it_got_and_a_loser_is_not_told_the_price(tmp_path):
    mine = {"negotiator": plugin(tmp_path, DIARIST), "count": 1}
    market = play(mine, mine, CHEAP | mine).market
    (shop,), (mill, cheap) = market.shoppers, market.roster.listed

    def diary(one):
        outcomes = one.negotiator._negotiator.outcomes
        return [(n.period, n.deal, n.unit_price_minor, n.surplus_minor) for n in outcomes]

    assert diary(shop) == [(period, True, 90_00, 200_00) for period in (1, 2, 3)]
    assert diary(cheap) == [(period, True, 90_00, 100_00) for period in (1, 2, 3)]
    assert diary(mill) == [(period, False, None, 0) for period in (1, 2, 3)]


def test_a_negotiator_with_no_hook_is_still_built_for_each_purchase(tmp_path):
    once = """
        def decide(self, view):
            assert self.__dict__.setdefault("seed", view.seed) == view.seed
            return Adaptive().decide(view)
    """
    mine = {"negotiator": plugin(tmp_path, once)}
    assert set(play(mine, mine, mechanism="haggle").column("purchases", "outcome")) == {"settled"}


@pytest.mark.parametrize("key", ["negotiator", "pricing"])
@pytest.mark.parametrize("waits", ["", "async "])
def test_a_price_that_is_set_is_listed_and_paid(tmp_path, key, waits):
    method = f"{waits}def set_price(self, view): return view.list_price_minor * 0.9 + view.sold"
    played = play({}, {"count": 1, key: plugin(tmp_path, method)}, periods=2)
    assert played.column("listings", "list_price_minor") == [93_60, 84_84]
    assert set(played.column("purchases", "unit_price_minor", period=2)) == {84_84}


def test_a_seller_sees_last_periods_prices_and_none_of_this_ones(tmp_path):
    spy = """
        seen = []
        def set_price(self, view):
            self.seen.append((view.is_new, view.rival_prices_minor, view.lowest_rival_minor))
            return view.list_price_minor - 100
    """
    mine = {"count": 1, "pricing": plugin(tmp_path, spy)}
    stall = play({}, mine, CHEAP | mine, periods=2).market.roster.listed[0]
    first, second = [(True, (), None)] * 2, [(False, (89_00,), 89_00), (False, (103_00,), 103_00)]
    assert sys.modules[stall.pricing._negotiator.__module__].Mine.seen == first + second


def test_a_buyer_picks_whom_to_talk_to_and_whom_to_pay(tmp_path):
    snob = """
        def shortlist(self, listings):
            listings.sort(key=lambda one: -one.list_price_minor)
            return listings
        async def choose(self, offers):
            return max(offers, key=lambda one: one.unit_price_minor)
    """
    dear = {"name": "Dear", "count": 1, "list_price": 108}
    played = play({"negotiator": plugin(tmp_path, snob), "shortlist": 2}, {"count": 1}, CHEAP, dear)
    assert {tuple(one) for one in played.column("purchases", "asked")} == {("Dear 1", "Mills 1")}
    assert set(played.column("purchases", "supplier")) == {"Dear 1"}


def test_the_hard_cap_binds_whatever_a_buyer_picks(tmp_path):
    dearest = "def choose(self, offers): return max(offers, key=lambda one: one.unit_price_minor)"
    played = play({"negotiator": plugin(tmp_path, dearest), "hard_cap": 100}, {"count": 1}, CHEAP)
    assert set(played.column("purchases", "unit_price_minor")) == {90_00}


@pytest.mark.parametrize(
    "method", ["def shortlist(self, listings): return []", "def choose(self, offers): return None"]
)
def test_a_buyer_may_take_nothing_and_no_stock_stays_held(tmp_path, method):
    picky = {"name": "Picky", "count": 5, "negotiator": plugin(tmp_path, method)}
    buyers = [
        one | {"quantity": 10, "reservation_price": 110}
        for one in (picky, {"name": "B", "count": 1})
    ]
    played = play({}, {"count": 1, "stock": 10}, buyers=buyers)
    assert "not_chosen" in played.column("purchases", "outcome", group="Picky")
    assert set(played.column("purchases", "outcome", group="B")) == {"settled"}


@pytest.mark.parametrize(
    ("method", "fix"),
    [
        ("def shortlist(self, listings): return listings[0]", "Return a list of the listings"),
        ("def shortlist(self, listings): return ['Mills 1']", "Return a list of the listings"),
        ("def shortlist(self, listings): pass", "returned None. Return a list"),
        ("def choose(self, offers): return 0", "Return one of the offers"),
        ("def choose(self, offers): return offers[9]", "IndexError.*mine.py:.*`choose` of"),
    ],
)
def test_a_bad_pick_fails_that_purchase_and_names_the_fix(tmp_path, method, fix):
    (run,) = play({"negotiator": plugin(tmp_path, method)}, periods=1)["runs"]
    assert run["failed"] == 6
    assert re.search(fix, run["first_failure"])


@pytest.mark.parametrize(
    ("method", "fix"),
    [
        ("def set_price(self, view): return 95.50", "below its cost of 8000.*minor units"),
        ("def set_price(self, view): pass", "returned None. Return a list price in minor units"),
        ("def set_price(self, view): return '9000'", "Return a list price in minor units"),
        ("def set_price(self, view): return float('nan')", "Return a list price in minor units"),
        ("def set_price(self, view): return 1e30", "Return at most"),
        (
            "def learn(self, outcome): outcome.price",
            "no attribute 'price'. It has deal, unit_price_minor.*`learn` of .*mine.py",
        ),
        ("def learn(self): pass", r"call as learn\(self, outcome\). Give it that one argument"),
        ("def __init__(self, needed): pass", "needed.*while building"),
    ],
)
def test_a_mistake_that_would_spoil_every_later_period_stops_the_market(tmp_path, method, fix):
    with pytest.raises(HiggleError, match=fix):
        play({}, {"negotiator": plugin(tmp_path, method)})


@pytest.mark.parametrize(
    ("mills", "fix"),
    [
        ({"negotiator": "undercutter"}, "as `pricing: undercutter`"),
        ({"pricing": "undercut"}, "Did you mean undercutter"),
        ({"pricing": {"kind": "q-learner", "alpha": 1}}, "options of the q-learner pricing"),
        ({"negotiator": "person"}, "waits for no person"),
        ({"stock": 5}, "Raise the stock, or lower the quantity"),
        ({"list_price": 111}, "Raise `reservation_price`, or lower `list_price`"),
        ({"pricing": {"kind": "fixed", "step": 1}}, "takes no options"),
        ({"pricing": "linear"}, "Give it as `negotiator`"),
        ({"pricing": {"kind": "undercutter", "step": 0.5}}, "share of the list price, such as 1%"),
        ({"enters": 9}, "Lower `enters`, or raise `periods`"),
        (
            {"cost": 120, "list_price": 130, "pricing": "repricer"},
            r"\$110.00.*\$120.00. Raise `reservation_price`",
        ),
    ],
)
def test_a_population_that_cannot_work_is_refused_with_its_fix(mills, fix):
    with pytest.raises(InputError, match=fix):
        play({}, mills)


def test_a_misspelt_hook_is_pointed_out_and_self_may_have_any_name(tmp_path):
    methods = "def setPrice(self, view): pass\ndef learn(me, outcome): pass"
    (cell,) = market_cells("denim", {}, {"suppliers.0.negotiator": plugin(tmp_path, methods)})
    (notice,) = cell.notices()
    assert notice.endswith("has `setPrice`, which is never called. Did you mean `set_price`?")


def test_tactics_plugins_negmas_and_models_trade_in_one_market(tmp_path):
    kinds = {
        "Tactic": "boulware",
        "Plugin": plugin(tmp_path, DIARIST),
        "Negmas": {"kind": "negmas", "agent": "boulware"},
        "Model": {"kind": "llm", "model": "stand-in"},
    }
    each = [{"name": name, "count": 1, "negotiator": kind} for name, kind in kinds.items()]
    buyers = [one | {"quantity": 10, "reservation_price": 100, "shortlist": 4} for one in each]
    played = play({}, *each, buyers=buyers, mechanism="haggle", periods=1)
    assert played.column("purchases", "outcome") == ["settled"] * 4
    assert played.column("agents", "purchases", side="supplier") == [4] * 4
