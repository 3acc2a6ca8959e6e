"""What every built-in negotiator must do, on both sides."""

from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negotiation.registry import BUILT_IN, find_negotiator
from negotiation.strategies.time_based import Conceder
from protocol.rulebook import ACCEPT
from tests.negotiation.strategies.table import watched
from tests.world import World, any_negotiator, playing

# The hostile one exists to trip the guards, and has tests of its own.
KINDS = sorted(BUILT_IN.keys() - {"hostile"} - (set() if find_spec("negmas") else {"negmas"}))
pytestmark = [
    pytest.mark.parametrize("kind", KINDS),
    pytest.mark.parametrize("buying", [True, False], ids=["buyer", "supplier"]),
]


def play(kind, buying, opponent, cost=80_00, list_price=104_00, **limits):
    turns, world = [], World()
    negotiator = watched(find_negotiator(kind, {}, ""), turns)
    world.add_supplier(cost, opponent if buying else negotiator, list_price=list_price)
    return world.buy(negotiator if buying else opponent, **limits), turns


@settings(max_examples=15, deadline=None)
@given(any_negotiator, st.integers(1, 104_00), st.integers(1, 120_00), st.integers(1, 12))
def test_it_stays_within_its_limit_and_never_fails(kind, buying, opponent, cost, limit, rounds):
    log, turns = play(kind, buying, opponent, cost, reservation=limit, rounds=rounds)
    assert "negotiator_error" not in {ending.cause for ending in log.endings.values()}
    assert log.finished.outcome in ("settled", "no_deal")
    for view, decision in turns:
        taken = view.their_offers[-1] if decision.move is ACCEPT else decision
        assert taken.unit_price_minor is None or view.within_limit(taken.unit_price_minor)


def test_it_makes_the_same_moves_again(kind, buying):
    first, second = (play(kind, buying, Conceder, rounds=12)[1] for _ in range(2))
    assert [decision for _, decision in first] == [decision for _, decision in second]


def test_it_deals_with_a_party_that_gives_everything(kind, buying):
    if kind == "generated":
        pytest.skip("Some generated negotiators leave at random, by design.")

    def give_in(view):
        return view.menu[-2] if view.their_offers else view.menu[0]

    opponent = Conceder if buying else playing(give_in)
    log, _ = play(kind, buying, opponent, cost=60_00, reservation=104_00)
    assert log.finished.outcome == "settled"
