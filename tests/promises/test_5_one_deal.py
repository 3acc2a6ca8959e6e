"""At most one deal per purchase, and no stock sold twice."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buyer_agent.needs import Send
from negotiation.journal import Moved
from protocol.errors import PeerError
from protocol.rulebook import ENDED
from supplier_agents.inventory import MemoryInventory
from tests.world import Tap, World, accepts_anything, any_negotiator


def losing_acknowledgements(times):
    class Lossy(Tap):
        left = times

        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            if act.accepts and self.left:
                self.left -= 1
                raise PeerError("timeout")
            return reply

    return Lossy


def check_one_deal(suppliers, negotiator):
    world = World()
    for cost, lost in suppliers:
        world.add_supplier(cost, tap=losing_acknowledgements(lost))
    world.buy(negotiator)
    log = world.carry_on()
    bound = [
        session_id
        for session_id in log.openings
        if any(isinstance(e, Moved) and e.act.accepts for e in world.journal.read(session_id))
    ]
    assert len(world.paid()) <= len(bound) <= 1


@given(
    st.lists(
        st.tuples(st.integers(60_00, 100_00), st.sampled_from([0, 1, 99])), min_size=1, max_size=4
    ),
    any_negotiator | st.just(accepts_anything),
)
def test_a_purchase_binds_one_supplier_even_when_acknowledgements_are_lost(suppliers, negotiator):
    check_one_deal(suppliers, negotiator)


def test_treating_a_lost_acknowledgement_as_a_refusal_buys_twice(monkeypatch):
    case = ([(60_00, 99), (80_00, 0)], accepts_anything)
    check_one_deal(*case)

    def give_up(winner):
        (reply,) = yield Send([winner])
        winner.mark("left" if isinstance(reply, PeerError) else "answered")
        if winner.is_over:
            winner.seat.session.state = ENDED

    monkeypatch.setattr("buyer_agent.award.have_acknowledged", give_up)
    with pytest.raises(AssertionError):
        check_one_deal(*case)


def check_stock(stock, quantities):
    world = World()
    world.add_supplier(80_00, stock=stock)
    purchases = [world.purchase(accepts_anything, quantity=quantity) for quantity in quantities]

    async def race():
        return await asyncio.gather(*(purchase.run() for purchase in purchases))

    outcomes = [finished.outcome for finished in asyncio.run(race())]
    sold = sum(q for q, outcome in zip(quantities, outcomes, strict=True) if outcome == "settled")
    assert sold <= stock
    assert sold or min(quantities) > stock


@given(st.integers(0, 300), st.lists(st.integers(1, 150), min_size=1, max_size=6))
def test_racing_buyers_never_buy_more_than_the_stock(stock, quantities):
    check_stock(stock, quantities)


def test_without_counting_reservations_stock_is_sold_twice(monkeypatch):
    check_stock(150, [100, 100])
    monkeypatch.setattr(MemoryInventory, "left", lambda self, product, now: product.stock)
    with pytest.raises(AssertionError):
        check_stock(150, [100, 100])
