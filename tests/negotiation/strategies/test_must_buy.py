import json
from functools import partial

import pytest

from higgle import Decision
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend
from negotiation.strategies.time_based import Boulware, TimeBased
from protocol.terms import Line
from supplier_agents.policy import Product
from tests.negotiation.strategies.table import haggle, price_paid
from tests.world import World, causes, playing

stonewaller = partial(Blend, clock=0, bluff=1)


@pytest.mark.parametrize("rounds", [1, 2, 5, 20])
@pytest.mark.parametrize("cost", [86_50, 88_00])
def test_it_closes_a_deal_that_lies_just_within_the_limit(cost, rounds):
    market = partial(haggle, Adaptive, (cost, stonewaller), rounds=rounds)
    assert price_paid(market()[0]) is None
    assert price_paid(market(must_buy=True)[0]) == 88_00


def test_it_pays_nothing_over_the_limit_or_the_cap():
    assert price_paid(haggle(Adaptive, (88_01, stonewaller), must_buy=True)[0]) is None
    log, _ = haggle(Adaptive, (87_00, stonewaller), must_buy=True, cap=86_00)
    assert causes(log) == {"Mill A": "hard_cap"}


def test_it_secures_the_only_affordable_ask_at_once():
    def brief(view):
        return Decision.counter(87_00) if view.round == 1 else Decision.walk_away()

    market = partial(haggle, Adaptive, (80_00, playing(brief)))
    assert (price_paid(market()[0]), price_paid(market(must_buy=True)[0])) == (None, 87_00)


def test_with_one_deal_secured_it_haggles_on_with_the_others():
    log, _ = haggle(Adaptive, (80_00, TimeBased), (82_00, Boulware), must_buy=True)
    assert (price_paid(log), causes(log)) == (82_00, {"Mill A": "outbid", "Mill B": "won"})


def test_a_limit_over_the_list_price_does_not_make_it_pay_that():
    log, _ = haggle(Adaptive, (78_00, Boulware), reservation=120_00, must_buy=True)
    assert price_paid(log) < 92_00


def test_it_secures_no_ask_that_puts_one_line_over_its_cap():
    world = World()
    world.add_supplier(70_00, list_price=100_00, also=[Product("Belts", "USD", 50_00, 35_00)])
    wants = {"lines": (Line("Belts", 10, 42_00),), "cap": 102_00, "caps": [44_00]}
    log = world.buy(Adaptive, rounds=20, reservation=100_00, must_buy=True, **wants)
    assert causes(log) == {"Mill A": "won"}


@pytest.mark.parametrize(
    ("command", "key"),
    [
        (["sweep", "panel", "--runs=40", "--set=buyer.reservation_price=84"], "buyer"),
        (["market", "denim", "--replications=1", "--set=periods=2"], "buyers.0"),
    ],
)
def test_the_key_reaches_sweeps_and_markets(cli, in_process, command, key):
    walls = "--set=suppliers.*.negotiator={kind: blend, clock: 0, bluff: 1}"
    done = cli(*command, walls, f"--vary={key}.must_buy=no,yes", "--out=o", "--json")
    usual, must = json.loads(done.stdout)["cells"]
    assert must["deal_rate"] > usual["deal_rate"]
