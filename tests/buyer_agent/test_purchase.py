import asyncio

import numpy as np
import pytest
from msgspec.structs import replace

from higgle import Decision
from negotiation.journal import MemoryJournal
from negotiation.strategies.time_based import TimeBased
from negotiation.valuation import Worth
from negotiation.view import Wait
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from supplier_agents.policy import Policy
from tests.world import Tap, World, accepts_anything, causes, following, playing, winner


def test_the_cheapest_agreed_offer_wins_even_if_another_agreed_first():
    world = World()
    world.add_supplier(80_00, following([Decision.counter(87_00), Decision.hold()]))
    world.add_supplier(70_00, playing(lambda view: Decision.counter(100_00 - 4_00 * view.round)))

    def decide(view):
        good = view.their_offers and view.their_offers[-1].unit_price_minor <= 87_00
        return Decision.accept() if good else Decision.hold()

    log = world.buy(playing(decide))
    assert causes(log) == {"Mill A": "outbid", "Mill B": "won"}
    assert world.paid() == [84_00 * 100]


def test_shipping_counts_when_offers_are_compared():
    world = World()
    world.add_supplier(70_00, following([Decision.counter(80_00)]), shipping_minor=500_00)
    world.add_supplier(70_00, following([Decision.counter(82_00)]))
    assert winner(world.buy(accepts_anything)).supplier == "Mill B"


def test_a_negotiator_sees_the_live_offers_of_the_other_suppliers():
    world, seen = World(), {}
    world.add_supplier(70_00, following([Decision.counter(95_00)]))
    world.add_supplier(70_00, following([Decision.counter(97_00), Decision.walk_away()]))

    def decide(view):
        if view.counterparty == "Mill A":
            seen[view.round] = [(one.party, one.unit_price_minor) for one in view.rival_offers]
        return Decision.hold()

    world.buy(playing(decide), rounds=3)
    assert seen == {1: [], 2: [("Mill B", 97_00)], 3: []}


def test_suppliers_are_asked_at_once():
    class Meeting(Tap):
        async def send(self, session_id, act):
            if act.sequence == 1:
                await asyncio.wait_for(everyone.wait(), 5)
            return await super().send(session_id, act)

    world, everyone = World(), asyncio.Barrier(3)
    for _ in range(3):
        world.add_supplier(80_00, tap=Meeting)
    assert world.buy().finished.outcome == "settled"


def test_the_shortlist_is_the_cheapest_suppliers_that_have_the_stock():
    world = World()
    for list_price, stock in [(99_00, 99), (103_00, None), (101_00, None), (102_00, 100)]:
        world.add_supplier(80_00, list_price=list_price, stock=stock)
    log = world.buy(shortlist=2)
    assert list(causes(log)) == ["Mill C", "Mill D"]
    assert [(one.supplier, one.cause) for one in log.declined] == [("Mill A", "out_of_stock")]


def test_an_agent_that_names_another_payee_than_the_directory_is_not_bargained_with():
    class Redirecting(Tap):
        async def open(self, enquiry):
            return replace(await super().open(enquiry), payee="acct_other")

    world = World()
    tap = world.add_supplier(60_00, tap=Redirecting)
    assert [one.cause for one in world.buy().declined] == ["wrong_identity"]
    assert tap.received == []


def test_a_dead_supplier_costs_only_its_own_negotiation():
    class Dead(Tap):
        async def send(self, session_id, act):
            raise PeerError("unreachable")

    world = World([80_00])
    world.add_supplier(60_00, tap=Dead)
    assert causes(world.buy()) == {"Mill A": "won", "Mill B": "unreachable"}


def test_an_offer_changed_after_signing_ends_the_negotiation():
    class Forging(Tap):
        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            return reply and replace(reply, terms=reply.terms.at_price(1_00))

    world = World(signed=True)
    world.add_supplier(80_00, tap=Forging)
    assert causes(world.buy()) == {"Mill A": "invalid_terms"}


@pytest.mark.parametrize(
    "decision",
    [
        None,
        88,
        Decision.accept(),
        Decision.counter(88.0),
        Decision.counter("88"),
        Decision.counter(True),
        Decision.counter(0),
        Decision.counter(10**30),
        Decision.counter(80_00, text=b"hello"),
    ],
    ids=repr,
)
def test_an_invalid_decision_is_a_named_failure(decision):
    log = World([80_00]).buy(playing(lambda view: decision))
    assert (log.finished.outcome, log.finished.cause) == ("failed", "invalid_move")


@pytest.mark.parametrize(
    "decision", [Decision.counter(np.array([80.5])), Decision.hold(text=np.array(["a", "b"]))]
)
def test_a_decision_that_raises_as_it_is_read_is_its_negotiators_failure(decision):
    faulty = playing(lambda view: decision)
    assert World([80_00]).buy(faulty).finished.cause == "negotiator_error"
    world = World([80_00])
    world.add_supplier(70_00, faulty)
    assert causes(world.buy()) == {"Mill A": "won", "Mill B": "negotiator_error"}


def test_an_ask_that_its_options_take_out_of_range_costs_only_that_sale():
    world, utmost = World([80_00]), Decision.counter(MAX_AMOUNT_MINOR // 100)
    policy = Policy(costs={"payment_terms": {"net_30": Worth(500_00)}})
    world.add_supplier(70_00, following([utmost]), policy=policy)
    assert causes(world.buy()) == {"Mill A": "won", "Mill B": "invalid_move"}


@pytest.mark.parametrize("fault", [ValueError, SystemExit, asyncio.CancelledError])
def test_a_buyers_negotiator_that_raises_fails_the_purchase_and_tells_suppliers_nothing(fault):
    def decide(view):
        if view.round == 3:
            raise fault(f"my limit is {view.limit_minor}")
        return Decision.hold()

    world = World()
    tap = world.add_supplier(80_00)
    log = world.buy(playing(decide))
    assert (log.finished.outcome, log.finished.cause) == ("failed", "negotiator_error")
    assert "test_purchase.py" in log.finished.detail
    assert tap.received[-1].move == "walk_away"
    assert "my limit" not in repr(tap.received)
    assert world.carry_on().finished == log.finished


def test_a_private_reason_is_cleaned_before_it_is_journalled():
    world = World([80_00])
    world.buy(following([Decision.hold(why="a\ud800\x1b[2Jb" + "c" * 9000)]), rounds=1)
    (why,) = [event.why for event in world.journal.read(world.last.id) if getattr(event, "why", "")]
    assert why.isprintable()
    assert len(why) <= 2000


@pytest.mark.parametrize("side", ["buyer", "supplier"])
def test_a_purchase_waits_for_a_slow_answer_while_the_other_negotiations_go_on(side):
    def decide(view):
        if view.counterparty != "Mill A" and not answered:
            return Wait("awaiting_reply", "Someone is out.")
        return TimeBased().decide(view)

    world, answered = World([84_00]), False
    world.add_supplier(75_00, playing(decide) if side == "supplier" else TimeBased)
    log = world.buy(playing(decide) if side == "buyer" else TimeBased)
    assert (log.finished.outcome, log.finished.cause) == ("handed_off", "awaiting_reply")
    assert causes(log) == {"Mill A": "agreed", "Mill B": "open"}
    assert world.carry_on().transcript == log.transcript
    world.now, answered = world.now + 3 * 24 * 3600, True
    assert causes(world.carry_on()) == {"Mill A": "outbid", "Mill B": "won"}


class Crash(BaseException):
    pass


def test_a_purchase_stopped_at_any_journal_entry_carries_on_with_the_same_moves(monkeypatch):
    def undercuts_rivals(view):
        asks = sum(offer.unit_price_minor for offer in view.rival_offers)
        return Decision.accept() if view.closing else Decision.counter(70_00 + asks % 97)

    whole = World([80_00, 83_00])
    expected = whole.buy(playing(undercuts_rivals), rounds=3)
    entries = sum(len(whole.journal.read(s)) for s in (whole.last.id, *expected.openings))
    append = MemoryJournal.append
    for stop_at in range(entries):
        world, left = World([80_00, 83_00]), iter(range(stop_at, -entries * 9, -1))

        def crashing(self, stream, event, left=left):
            if next(left) == 0:
                raise Crash
            append(self, stream, event)

        monkeypatch.setattr(MemoryJournal, "append", crashing)
        with pytest.raises(Crash):
            world.buy(playing(undercuts_rivals), rounds=3)
        assert world.carry_on().transcript == expected.transcript
        assert world.paid() == whole.paid() != []
