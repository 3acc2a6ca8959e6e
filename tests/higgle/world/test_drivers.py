import asyncio
from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buyer_agent import negotiation, purchase
from buyer_agent.needs import Decide, Open, Pick, Search, Send
from buyer_agent.purchase import Stage
from higgle import Decision, load_scenario
from higgle.world.drivers import Driver
from higgle.world.simulation import Simulation
from negotiation.journal import Moved
from negotiation.view import Wait
from protocol.errors import LocalRuleError
from tests.world import World, accepts_anything, playing

TACTICS = ["adaptive", "boulware", "conceder", "tit-for-tat", "micro", "holder", "walker"]

any_scenario = st.builds(
    lambda name, buyer, sellers, rounds, mechanism: load_scenario(
        name,
        {"buyer.negotiator": buyer, "suppliers.*.negotiator": sellers, "rounds": rounds}
        | ({"mechanism": mechanism} if name == "ceiling" else {}),
    ),
    st.sampled_from(["ceiling", "ceiling", "large-order", "compressor"]),
    st.sampled_from(TACTICS),
    st.sampled_from(TACTICS),
    st.integers(2, 8),
    st.sampled_from(["haggle", "haggle", "reverse-auction", "sealed-bid", "double-auction"]),
)


class Dawdling:
    """Decides as the other does, but only after some turns of the event loop."""

    def __init__(self, make, random):
        self._negotiator, self._random = make(), random

    async def decide(self, view):
        decision = self._negotiator.decide(view)
        for _ in range(self._random.randrange(4)):
            await asyncio.sleep(0)
        return decision


def plainly(scenario, seed):
    return Simulation(scenario, writes_text=True).play(seed).events


def concurrently(scenario, seed):
    simulation, dawdle = Simulation(scenario, writes_text=True), partial(Dawdling, random=Random(0))
    simulation.buyer_negotiator = partial(dawdle, simulation.buyer_negotiator)
    simulation.supplier_negotiators = [partial(dawdle, n) for n in simulation.supplier_negotiators]
    return asyncio.run(simulation.run(seed)).events


def by_hand(scenario, seed):
    simulation = Simulation(scenario, writes_text=True)
    (world, driver), negotiator = simulation.begin(seed), simulation.buyer_negotiator()
    while views := driver.views():
        driver.purchase.take([negotiator.decide(view) for view in views])
    return world.journal.read(driver.purchase.id)


@settings(max_examples=40)
@given(any_scenario, st.integers(0, 10**6))
def test_every_driver_makes_the_same_moves(scenario, seed):
    events = plainly(scenario, seed)
    assert any(isinstance(event, Moved) for event in events)
    assert concurrently(scenario, seed) == events == by_hand(scenario, seed)


def test_taking_answers_as_they_come_would_change_the_moves(monkeypatch):
    async def first_come(answers):
        waits = [one if asyncio.iscoroutine(one) else asyncio.sleep(0, one) for one in answers]
        return [await one for one in asyncio.as_completed(waits)]

    scenario = load_scenario("ceiling")
    in_order = plainly(scenario, 0)
    monkeypatch.setattr("higgle.world.drivers._all", first_come)
    assert concurrently(scenario, 0) != in_order


def test_the_plain_driver_makes_no_event_loop(monkeypatch):
    monkeypatch.setattr(asyncio, "run", None)
    assert Simulation(load_scenario("demo")).play(0).finished.outcome == "settled"


def test_the_plain_driver_still_gets_an_answer_from_a_plugin_that_waits():
    scenario = load_scenario("demo", {"rounds": 3})
    simulation = Simulation(scenario, writes_text=True)
    simulation.buyer_negotiator = partial(Dawdling, simulation.buyer_negotiator, Random(0))
    assert simulation.play(0).events == plainly(scenario, 0)


def test_a_purchase_says_what_it_needs_and_calls_nobody():
    world = World([80_00])
    (supplier,) = world.suppliers.values()
    one = world.purchase().driver().purchase
    assert (one.stage, type(one.need)) == (Stage.SHORTLISTING, Search)
    one.take([world.directory.look_up(one.need.items[0], "USD")])
    assert type(one.need) is Pick
    one.take([NotImplemented])
    assert type(one.need) is Open
    one.take([supplier.quote(enquiry) for _, enquiry in one.need.enquiries])
    assert (one.stage, type(one.need)) == (Stage.BARGAINING, Decide)
    one.take([Decision.counter(99_00)])
    assert type(one.need) is Send
    assert one.negotiations[0].standing is negotiation.SENT
    assert one.deals == []

    assert Driver(one, accepts_anything, world.network()).run().outcome == "settled"
    assert [deal.terms.total_minor for deal in one.deals] == world.paid() != []
    with pytest.raises(LocalRuleError, match="has stopped"):
        one.take([])


def test_a_wrong_answer_by_hand_costs_one_negotiation():
    driver = World([80_00, 80_00]).purchase().driver()
    assert len(driver.views()) == 2
    with pytest.raises(LocalRuleError, match="each of the 2 views"):
        driver.purchase.take([Decision.hold()])
    driver.purchase.take([88.0, Decision.counter(70_00)])
    assert len(driver.views()) == 1


def test_waiting_for_a_person_is_a_standing_that_a_later_run_leaves():
    world, answers = World([80_00]), [Wait("away", "Its owner is away.")]
    errand = world.purchase(playing(lambda view: (answers or [Decision.counter(104_00)]).pop()))
    driver = errand.driver()
    assert (driver.run().outcome, driver.purchase.finished.cause) == ("handed_off", "away")
    assert driver.purchase.negotiations[0].standing is negotiation.WAITING
    assert errand.driver().run().outcome == "settled"


@pytest.mark.parametrize(
    ("table", "first", "last"),
    [
        (purchase.TRANSITIONS, Stage.SHORTLISTING, Stage.STOPPED),
        (negotiation.TRANSITIONS, negotiation.TO_MOVE, negotiation.LEFT),
    ],
)
def test_every_state_can_be_reached_and_has_a_way_out(table, first, last):
    def reach(state, seen=frozenset()):
        onward = set(table.get(state, {}).values()) - seen - {state}
        return {state}.union(*(reach(one, seen | onward | {state}) for one in onward))

    assert reach(first) == set(type(first))
    assert all(last in reach(state) for state in table)
