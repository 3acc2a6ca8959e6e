import asyncio
from uuid import UUID, uuid5

import pytest
from hypothesis import given
from hypothesis import strategies as st

from higgle import Decision
from protocol.errors import PeerError
from protocol.terms import Enquiry, Party
from tests.world import Tap, World, accepts_anything, any_negotiator, causes, following, playing


@given(st.integers(60_00, 100_00), any_negotiator | st.just(accepts_anything), any_negotiator)
def test_no_negotiator_offers_or_sells_below_cost(cost, seller, buyer):
    world = World()
    world.add_supplier(cost, seller)
    asks = [line.unit_price for line in world.buy(buyer).transcript if line.sender == "supplier"]
    assert all(ask is None or ask * 100 >= cost for ask in asks)
    assert all(total >= cost * 100 for total in world.paid())


@pytest.mark.parametrize(("cost", "cause"), [(80_00, "won"), (80_01, "floor")])
def test_the_floor_is_inclusive(cost, cause):
    world = World()
    world.add_supplier(cost, accepts_anything)
    assert causes(world.buy(following([Decision.counter(80_00)]))) == {"Mill A": cause}


def test_its_negotiator_sees_its_own_cost_and_nothing_of_the_buyers():
    world, views = World(), []
    world.add_supplier(80_00, playing(lambda view: views.append(view) or Decision.hold()))
    world.buy(budget=9_000_00)
    first = views[0]
    assert (first.round, first.opening_minor, first.limit_minor) == (1, 104_00, 80_00)
    assert (first.counterparty, first.budget_minor, first.rival_offers) == ("Corner Shop", None, ())


def test_a_suppliers_negotiator_that_raises_loses_only_its_own_sale():
    world = World([80_00])
    world.add_supplier(60_00, playing(lambda view: 1 / 0))
    assert causes(world.buy()) == {"Mill A": "won", "Mill B": "negotiator_error"}


def test_every_message_sent_twice_gets_the_first_answer_and_changes_nothing():
    class Stammering(Tap):
        async def open(self, enquiry):
            first = await super().open(enquiry)
            assert await super().open(enquiry) == first
            return first

        async def send(self, session_id, act):
            first = await super().send(session_id, act)
            assert await super().send(session_id, act) == first
            return first

    world = World(signed=True)
    world.add_supplier(80_00, tap=Stammering, stock=100)
    world.add_supplier(86_00, tap=Stammering)
    assert world.buy().transcript == World([80_00, 86_00]).buy().transcript


def test_an_acceptance_that_arrives_after_the_offer_lapsed_frees_the_buyer():
    class Slow(Tap):
        async def send(self, session_id, act):
            world.now += 2 * 3600 * bool(act.accepts)
            return await super().send(session_id, act)

    world = World()
    world.add_supplier(70_00, tap=Slow)
    world.add_supplier(86_00)
    assert causes(world.buy()) == {"Mill A": "offer_expired", "Mill B": "won"}
    assert len(world.paid()) == 1


def test_there_is_no_record_without_a_deal():
    world = World()
    tap = world.add_supplier(99_00)
    (session_id,) = world.buy().openings
    for id, code in [(session_id, "no_record"), ("other", "unknown_session")]:
        with pytest.raises(PeerError) as caught:
            asyncio.run(tap.record(id))
        assert caught.value.code == code


def test_a_session_id_is_the_uuid5_of_both_parties_and_the_enquiry():
    supplier = World().add_supplier(80_00).supplier
    namespace = UUID("6d0c5f0e-3b0a-4c59-9a55-0b8f4a7e21d3")
    for number in range(50):
        enquiry = Enquiry(f"é{number}", Party("Shop", "did:shop"), (), "USD", 1)
        assert supplier.session_id(enquiry) == str(uuid5(namespace, f"Mill A did:shop é{number}"))
