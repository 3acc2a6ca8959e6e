"""No payment without matching records and, over the threshold, a person's approval."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from higgle import Decision
from protocol.notary import SigningNotary
from protocol.record import record_hash
from settlement import approvals
from settlement.gate import Gate
from settlement.rulings import Ruling
from tests.world import Tap, World, accepts_anything, following

AMOUNTS = [
    ("total_value",),
    ("line_items", 0, "unit_price_minor"),
    ("line_items", 0, "total_minor"),
    ("custom_terms", "shipping_minor"),
]


def altered(record, path, cents, rehash):
    record = copy.deepcopy(record)
    holder = record["agreed_terms"]
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] += cents
    return record | {"record_hash": record_hash(record)} if rehash else record


def check_records(whose, path, cents, rehash):
    world = World([80_00], signed=True)
    buyer = world.notary("buyer", "").did
    derive = SigningNotary.record

    def record(self, session):
        mine = "buyer" if self.did == buyer else "supplier"
        honest = derive(self, session)
        return altered(honest, path, cents, rehash) if whose in (mine, "both") else honest

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SigningNotary, "record", record)
        log = world.buy(accepts_anything, rounds=2)
    assert world.paid() == []
    assert (log.finished.outcome, log.finished.cause) == ("failed", "record_match")


@given(
    st.sampled_from(["buyer", "supplier", "both"]),
    st.sampled_from(AMOUNTS),
    st.sampled_from([-1, 1]),
    st.booleans(),
)
def test_one_changed_cent_in_either_record_stops_the_payment(whose, path, cents, rehash):
    check_records(whose, path, cents, rehash)


@pytest.mark.parametrize("whose", ["buyer", "supplier"])
def test_without_the_match_a_changed_record_is_paid(monkeypatch, whose):
    monkeypatch.setattr(Gate, "_check_records", lambda *arguments: None)
    with pytest.raises(AssertionError):
        check_records(whose, AMOUNTS[0], 1, True)


bids_80 = following([Decision.counter(80_00)])


def check_threshold(threshold, quantities):
    world = World()
    world.add_supplier(70_00, accepts_anything)
    unapproved = 0
    for quantity in quantities:
        outcome = world.buy(bids_80, quantity=quantity, threshold=threshold).finished.outcome
        fits = unapproved + quantity * 80_00 <= threshold
        assert outcome == ("settled" if fits else "awaiting_approval")
        unapproved += quantity * 80_00 * fits
    assert sum(world.paid()) == unapproved


@given(st.integers(0, 200).map(lambda n: n * 80_00), st.lists(st.integers(1, 100), max_size=5))
def test_unapproved_spend_stays_within_the_threshold_however_it_is_split(threshold, quantities):
    check_threshold(threshold, quantities)


def test_without_the_threshold_a_large_deal_is_paid_unseen(monkeypatch):
    monkeypatch.setattr(approvals, "request_if_needed", lambda *arguments: None)
    with pytest.raises(AssertionError):
        check_threshold(1_000_00, [100])


def test_spend_leaves_the_window_as_it_ages():
    world = World()
    world.add_supplier(70_00, accepts_anything)
    world.buy(bids_80, threshold=10_000_00)
    world.now += 24 * 3600
    assert world.buy(bids_80, threshold=10_000_00).finished.outcome == "settled"


def waiting_world(tap=Tap, **product):
    world = World(signed=True)
    world.supplier = world.add_supplier(70_00, accepts_anything, tap, **product)
    assert world.buy(bids_80, threshold=0).finished.outcome == "awaiting_approval"
    return world


def rule(world, approve):
    approval_id = world.ledger.reservation(world.last.id).approval_id
    approvals.rule(
        world.ledger, approval_id, Ruling("approve" if approve else "reject", "ops"), world.now
    )


def test_nothing_binds_the_buyer_until_a_person_approves():
    world = waiting_world()
    assert world.carry_on().finished.outcome == "awaiting_approval"
    assert not any(act.accepts for act in world.supplier.received)
    rule(world, approve=True)
    assert world.carry_on().finished.outcome == "settled"
    world.carry_on()
    assert world.paid() == [8_000_00]


def test_a_rejection_releases_the_supplier_and_its_stock():
    world = waiting_world(stock=100)
    rule(world, approve=False)
    assert world.carry_on().finished.cause == "approval_rejected"
    assert world.paid() == []
    assert world.buy(bids_80).finished.outcome == "settled"


def test_silence_is_a_refusal():
    world = waiting_world()
    world.now += 30 * 24 * 3600
    assert world.carry_on().finished.cause == "approval_expired"
    assert world.paid() == []


def test_an_offer_that_lapsed_while_waiting_is_renewed_before_it_is_accepted():
    world = waiting_world()
    world.now += 2 * 3600
    rule(world, approve=True)
    assert world.carry_on().finished.outcome == "settled"
    assert [act.move for act in world.supplier.received] == ["offer", "hold", "accept"]


def test_a_lapsed_offer_whose_stock_has_gone_is_not_paid():
    world = waiting_world(stock=100)
    waiting = world.last
    world.now += 2 * 3600
    rule(world, approve=True)
    assert world.buy(bids_80).finished.outcome == "settled"
    assert world.carry_on(waiting).finished.outcome == "no_deal"
    assert len(world.paid()) == 1


def test_an_approval_does_not_pass_to_the_runner_up():
    world = World()
    world.add_supplier(70_00, accepts_anything, stock=100)
    world.add_supplier(70_00, accepts_anything, shipping_minor=1)
    world.buy(bids_80, threshold=0)
    waiting = world.last
    world.now += 2 * 3600
    rule(world, approve=True)
    world.buy(bids_80)
    assert world.carry_on(waiting).finished.outcome == "awaiting_approval"
    assert len(world.paid()) == 1
