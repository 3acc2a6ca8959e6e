"""A hold spends a round and costs no trust. Only a breach that can be shown does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from higgle import Decision
from negotiation import trust
from negotiation.registry import BUILT_IN
from tests.world import World, causes, following, playing, winner


def waits_for_the_close(view):
    good = view.closing and view.within_limit(view.their_offers[-1].unit_price_minor)
    return Decision.accept() if good else Decision.hold()


def check(price, rounds):
    world = World([86_00, 87_00])
    world.add_supplier(price, following([Decision.counter(price), Decision.hold()]))
    log = world.buy(playing(waits_for_the_close), rounds=rounds)
    assert log.finished.outcome == "settled"
    assert (winner(log).supplier, winner(log).trust) == ("Mill C", trust.INITIAL_TRUST)
    return log


@given(st.integers(71_00, 85_00), st.integers(1, 40))
def test_a_supplier_that_holds_at_the_best_price_wins_with_its_trust_intact(price, rounds):
    check(price, rounds)


def test_nineteen_holds_spend_nineteen_rounds():
    lines = [line for line in check(80_00, 20).transcript if line.supplier == "Mill C"]
    holds = [line.round for line in lines if (line.sender, line.move) == ("supplier", "hold")]
    assert holds == list(range(2, 21))


def test_the_default_buyer_takes_the_holders_price():
    world = World([86_00, 87_00])
    world.add_supplier(80_00, following([Decision.counter(80_00), Decision.hold()]))
    log = world.buy(BUILT_IN["adaptive"], rounds=20)
    assert (winner(log).supplier, winner(log).trust) == ("Mill C", trust.INITIAL_TRUST)


def test_counting_a_hold_as_a_breach_loses_the_best_supplier(monkeypatch):
    monkeypatch.setattr(trust, "raised_price", lambda earlier, later: later.move == "hold")
    with pytest.raises(AssertionError):
        check(80_00, 20)


def test_a_supplier_that_keeps_raising_its_price_is_left():
    world = World()
    world.add_supplier(80_00, playing(lambda view: Decision.counter(80_00 + 10 * view.round)))
    log = world.buy(playing(waits_for_the_close), rounds=20)
    assert causes(log) == {"Mill A": "trust"}
    assert log.transcript[-1].round == 4
