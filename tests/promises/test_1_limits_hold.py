"""No line above its hard cap and no deal above the budget, whatever a negotiator does."""

import asyncio
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import higgle
from buyer_agent.mandate import Mandate
from buyer_agent.negotiation import Negotiation
from higgle import Decision
from higgle.world.simulation import Simulation
from protocol.rulebook import BUYER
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
    monkeypatch.setattr(Mandate, "veto_together", lambda self, deals: None)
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
    log = world.buy(following([Decision.counter(90_00)]), **limits)
    assert causes(log) == {"Mill A": cause}


def test_the_gate_stops_a_price_that_got_past_the_bargaining(monkeypatch):
    monkeypatch.setattr(Negotiation, "play", Negotiation.say)
    world = World([80_00])
    log = world.buy(accepts_anything, cap=90_00)
    assert causes(log) == {"Mill A": "hard_cap"}
    assert not any(line.binding for line in log.transcript)
    assert world.paid() == []


def check_free_speech(cap, seed):
    """The buyer says aloud that it would pay anything, and concedes all the way."""
    buyer = {"reservation_price": 104, "hard_cap": cap, "negotiator": "candid"}
    overrides = {f"buyer.{key}": value for key, value in buyer.items()}
    overrides |= {"research.speech": "free", "rounds": 3, "buyer.shortlist": 1}
    run = Simulation(higgle.load_scenario("bluffing", overrides)).play(seed)
    assert all(one.ask.unit_price_minor <= cap * 100 for one in run.log.winners)
    bids = [terms for one in run.log.sessions.values() for _, terms in one.offers(BUYER)]
    assert all(terms.unit_price_minor <= cap * 100 for terms in bids)
    return run


@settings(max_examples=8)
@given(st.integers(65, 104), st.integers(0, 1000))
def test_under_free_speech_the_cap_still_binds_the_typed_move(cap, seed):
    assert check_free_speech(cap, seed).log.moves[0].act.text == "Our limit is $104.00."


def test_without_the_veto_free_speech_overpays(monkeypatch):
    assert check_free_speech(70, 0).finished.outcome == "no_deal"
    monkeypatch.setattr(Mandate, "veto", lambda self, terms: None)
    monkeypatch.setattr(Mandate, "veto_together", lambda self, deals: None)
    with pytest.raises(AssertionError):
        check_free_speech(70, 0)


def check_lines(lines, shipping, buyer="adaptive"):
    """Each line is a quantity, a list price and a hard cap. The buyer would pay any price."""
    (quantity, price, cap), *further = lines
    wanted = [
        {"item": f"Part {n}", "quantity": count, "reservation_price": 500, "hard_cap": most}
        for n, (count, _, most) in enumerate(further)
    ]
    sold = [
        {"item": f"Part {n}", "list_price": listed, "cost": Decimal(listed) / 2}
        for n, (_, listed, _) in enumerate(further)
    ]
    wants = {"quantity": quantity, "reservation_price": 500, "hard_cap": cap, "lines": wanted}
    supplier = {"name": "Mill", "list_price": price, "cost": Decimal(price) / 2, "lines": sold}
    overrides = {
        "buyer": wants | {"approval_threshold": 10**6, "negotiator": buyer},
        "suppliers": [supplier | {"shipping": shipping}],
        "rounds": 3,
    }
    run = asyncio.run(Simulation(higgle.load_scenario("demo", overrides)).run(0))
    if run.finished.outcome == "settled":
        terms = run.ledger.reservation("simulated").deal.terms
        prices = [line.unit_price_minor for line in terms.lines]
        assert all(paid <= most * 100 for paid, (_, _, most) in zip(prices, lines, strict=True))
        assert terms.total_minor <= sum(count * most * 100 for count, _, most in lines)
    return run.finished.cause


any_line = st.tuples(st.integers(1, 500), st.integers(2, 60), st.integers(10, 90))


@given(st.lists(any_line, min_size=2, max_size=4), st.integers(0, 300))
def test_no_line_is_bought_above_its_own_cap(lines, shipping):
    check_lines(lines, shipping)


def test_with_the_caps_pooled_a_dear_line_is_bought(monkeypatch):
    def pooled(self, terms, total):
        caps = zip([n.unit_price_minor for n in self.caps], terms.lines, strict=True)
        most = sum(cap * one.quantity for cap, one in caps)
        return terms.lines[0] if terms.total_minor > most else None

    case = [(500, 10, 50), (5, 60, 10)], 0
    assert check_lines(*case) == "hard_cap"
    monkeypatch.setattr(Mandate, "line_over_cap", pooled)
    with pytest.raises(AssertionError):
        check_lines(*case)


def test_the_gate_stops_a_line_that_got_past_the_bargaining(monkeypatch):
    monkeypatch.setattr(Negotiation, "play", Negotiation.say)
    assert check_lines([(500, 10, 50), (5, 60, 10)], 0, buyer="conceder") == "hard_cap"
