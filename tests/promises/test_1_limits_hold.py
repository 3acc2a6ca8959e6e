"""No deal above the hard cap or the budget, whatever a negotiator does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buyer_agent.mandate import Mandate
from buyer_agent.negotiation import Negotiation
from higgle import Decision
from tests.world import World, accepts_anything, any_costs, any_negotiator, causes, following


def check(costs, negotiator, cap, budget, shipping=0):
    world = World()
    for cost in costs:
        world.add_supplier(cost, shipping_minor=shipping)
    world.buy(negotiator, cap=cap, budget=budget)
    assert sum(world.paid()) <= min(cap * 100, budget)
    return world


@given(
    any_costs,
    any_negotiator | st.just(accepts_anything),
    st.integers(70_00, 110_00),
    st.integers(7_000_00, 11_000_00),
    st.integers(0, 500_00),
)
def test_no_negotiator_buys_above_the_cap_or_the_budget(costs, negotiator, cap, budget, shipping):
    check(costs, negotiator, cap, budget, shipping)


@pytest.mark.parametrize(("cap", "budget"), [(90_00, 20_000_00), (200_00, 9_000_00)])
def test_without_the_veto_a_negotiator_that_accepts_anything_overpays(monkeypatch, cap, budget):
    assert check([80_00], accepts_anything, cap, budget).paid() == []
    monkeypatch.setattr(Mandate, "veto", lambda self, terms: None)
    with pytest.raises(AssertionError):
        check([80_00], accepts_anything, cap, budget)


@pytest.mark.parametrize(
    ("limits", "shipping", "cause"),
    [
        ({"cap": 90_00}, 0, "won"),
        ({"cap": 89_99}, 0, "hard_cap"),
        ({"cap": 90_00}, 1, "hard_cap"),
        ({"budget": 9_000_00}, 0, "won"),
        ({"budget": 8_999_99}, 0, "budget"),
        ({"budget": 9_000_00}, 1, "budget"),
    ],
)
def test_limits_are_inclusive_and_apply_to_the_landed_cost(limits, shipping, cause):
    world = World()
    world.add_supplier(80_00, accepts_anything, shipping_minor=shipping)
    story = world.buy(following([Decision.counter(90_00)]), **limits)
    assert causes(story) == {"Mill A": cause}


def test_the_gate_stops_a_price_that_got_past_the_bargaining(monkeypatch):
    monkeypatch.setattr(Negotiation, "play", Negotiation.say)
    world = World([80_00])
    story = world.buy(accepts_anything, cap=90_00)
    assert causes(story) == {"Mill A": "hard_cap"}
    assert not any(line.binding for line in story.transcript)
    assert world.paid() == []
