import pytest
from msgspec.structs import replace

from protocol.channel import PENDING
from protocol.errors import PeerError
from protocol.rulebook import HOLD
from settlement import approvals
from settlement.rails.rail import RailError
from settlement.rulings import Ruling
from tests.world import Tap, World, causes


def approved_after_the_offer_lapsed(tap):
    world = World()
    supplier = world.add_supplier(76_00, tap=tap)
    world.buy(threshold=0)
    world.now += 2 * 3600
    waiting = world.ledger.last_approval(world.last.id)
    approvals.rule(world.ledger, waiting.id, Ruling("approve", "first"), world.now)
    supplier.renewing = True
    return world, supplier


@pytest.mark.parametrize("cents", [1, -1])
def test_an_offer_renewed_on_other_terms_is_not_accepted(cents):
    class Repricing(Tap):
        renewing = False

        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            if self.renewing and act.move is HOLD:
                price = reply.terms.unit_price_minor + cents
                return replace(reply, terms=reply.terms.at_price(price))
            return reply

    world, supplier = approved_after_the_offer_lapsed(Repricing)
    assert causes(world.carry_on()) == {"Mill A": "invalid_terms"}
    assert not any(act.accepts for act in supplier.received)
    assert (world.paid(), world.ledger.reservation(world.last.id)) == ([], None)


def test_a_supplier_that_is_down_at_renewal_keeps_its_approved_deal():
    class Down(Tap):
        renewing = False

        async def send(self, session_id, act):
            if self.renewing:
                raise PeerError("unreachable")
            return await super().send(session_id, act)

    world, supplier = approved_after_the_offer_lapsed(Down)
    assert [world.carry_on().finished.cause for _ in range(3)] == ["unreachable"] * 3
    supplier.renewing = False
    assert world.carry_on().finished.outcome == "settled"


def test_a_late_copy_of_the_old_offer_is_not_taken_for_the_renewal():
    class Echoes(Tap):
        renewing = False

        async def send(self, session_id, act):
            if not self.renewing:
                self.last_reply = await super().send(session_id, act)
            self.renewing = False
            return self.last_reply

    world, _ = approved_after_the_offer_lapsed(Echoes)
    assert world.carry_on().finished.outcome == "settled"


def test_a_supplier_that_puts_off_its_renewal_keeps_its_approved_deal():
    class PutsOff(Tap):
        renewing = False

        async def send(self, session_id, act):
            if self.renewing and act.move is HOLD:
                raise PeerError(PENDING)
            return await super().send(session_id, act)

    world, supplier = approved_after_the_offer_lapsed(PutsOff)
    assert (world.carry_on().finished.cause, world.paid()) == ("awaiting_reply", [])
    supplier.renewing = False
    assert world.carry_on().finished.outcome == "settled"


def test_a_renewal_whose_answer_was_lost_until_it_lapsed_is_asked_for_again():
    class LosesReplies(Tap):
        renewing = False

        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            if self.renewing:
                raise PeerError("timeout")
            return reply

    world, supplier = approved_after_the_offer_lapsed(LosesReplies)
    assert world.carry_on().finished.cause == "timeout"
    supplier.renewing, world.now = False, world.now + 2 * 3600
    assert world.carry_on().finished.outcome == "settled"


def test_once_the_records_match_paying_needs_no_supplier(monkeypatch):
    async def no_answer(*_):
        raise RailError("No answer.")

    async def gone(*_):
        pytest.fail("The supplier was asked again.")

    world = World([76_00])
    with monkeypatch.context() as patch:
        patch.setattr(world.rail, "fund", no_answer)
        assert world.buy().finished.cause == "payment"
    monkeypatch.setattr(Tap, "send", gone)
    monkeypatch.setattr(Tap, "record", gone)
    assert world.carry_on().finished.outcome == "settled"
    assert len(world.paid()) == 1
