from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from higgle import Decision
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Holder, TimeBased, Walker
from tests.negotiation.strategies.table import haggle, price_paid, watched
from tests.world import World, causes, following, playing, winner

stonewaller = partial(Blend, clock=0, bluff=1)


def bids(turns):
    return [decision.unit_price_minor for view, decision in turns if not view.closing]


@pytest.mark.parametrize("rounds", [5, 20, 50])
@pytest.mark.parametrize("supplier", [Boulware, TimeBased])
def test_it_waits_for_a_supplier_that_concedes_by_the_clock(supplier, rounds):
    log, _ = haggle(Adaptive, (79_00, supplier), rounds=rounds)
    assert price_paid(log) == 79_00


@pytest.mark.parametrize("rounds", [5, 20, 50])
def test_it_meets_a_mirror_halfway(rounds):
    log, _ = haggle(Adaptive, (76_00, TitForTat), rounds=rounds)
    assert price_paid(log) == pytest.approx((70_00 + 102_00) / 2, abs=2)


def test_it_moves_enough_for_a_supplier_that_would_leave_or_stall():
    assert price_paid(haggle(Adaptive, (80_00, Walker))[0]) == 80_00
    assert price_paid(haggle(Adaptive, (76_00, Micro))[0]) == 80_00


def test_its_bids_do_not_depend_on_a_limit_that_the_asks_are_heading_under():
    market = (78_00, TimeBased), (81_00, TitForTat)
    low, high = (haggle(Adaptive, *market, reservation=limit)[1] for limit in (88_00, 99_00))
    assert bids(low) == bids(high)


def test_an_opening_over_the_limit_falls_without_showing_the_limit():
    openings = {
        bids(haggle(Adaptive, (50_00, TimeBased), reservation=limit)[1])[0]
        for limit in (61_00, 65_00, 69_00)
    }
    assert openings == {58_10}


def test_it_bids_for_a_deal_when_no_ask_is_affordable():
    log, _ = haggle(Adaptive, (86_00, stonewaller))
    assert 86_00 <= price_paid(log) < 88_00


def test_stonewallers_get_a_ladder_of_bids_and_the_lowest_that_is_taken_wins():
    log, turns = haggle(Adaptive, *[(76_00, stonewaller)] * 3)
    last = {view.counterparty: one.unit_price_minor for view, one in turns if not view.closing}
    assert len(set(last.values())) == 3
    assert price_paid(log) == min(last.values()) < 83_00


def test_it_secures_the_only_affordable_offer_before_that_supplier_leaves():
    def impatient(view):
        return Decision.walk_away() if view.round > 17 else Holder().decide(view)

    log, _ = haggle(Adaptive, (80_00, playing(impatient)), (95_00, TimeBased))
    assert price_paid(log) == 82_00


def test_it_waits_out_a_false_floor_when_it_has_another_offer_to_fall_back_on():
    bluffer = following([Decision.counter(85_00)] * 19 + [Decision.counter(80_00)])
    log, _ = haggle(Adaptive, (80_00, bluffer), (84_00, Holder))
    assert price_paid(log) == 80_00


def test_it_waits_out_a_false_floor_that_leaves_it_little_to_lose():
    bluffer = following([Decision.counter(87_00)] * 19 + [Decision.counter(80_00)])
    assert price_paid(haggle(Adaptive, (80_00, bluffer))[0]) == 80_00


def test_it_secures_a_bargain_that_a_dearer_rival_would_not_replace():
    def impatient(view):
        return Decision.walk_away() if view.round > 12 else Holder().decide(view)

    log, _ = haggle(Adaptive, (76_00, playing(impatient)), (85_00, Holder))
    assert price_paid(log) == 78_00


def test_it_barely_moves_for_a_supplier_that_hardens_when_it_concedes():
    def hardening(view):
        received = view.their_offers[-1].unit_price_minor - view.their_offers[0].unit_price_minor
        return Decision.counter(104_00 - 1_20 * view.round + received)

    hard, plain = (haggle(Adaptive, (76_00, one))[1] for one in (playing(hardening), TimeBased))
    assert bids(hard)[13] - bids(hard)[5] < (bids(plain)[13] - bids(plain)[5]) / 2


def test_it_keeps_moving_for_a_supplier_that_answers_but_would_leave_a_buyer_that_stalls():
    log, _ = haggle(Adaptive, (78_00, partial(Blend, beta=0.13, mirror=0.8, token=0.005)))
    assert causes(log) == {"Mill A": "won"}


def test_a_hold_never_makes_it_leave():
    log, _ = haggle(Adaptive, (80_00, following([Decision.hold()])))
    assert causes(log) == {"Mill A": "deadline"}


@settings(max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.integers(70_00, 95_00), st.integers(0, 900_00)), max_size=3))
def test_it_claims_a_better_offer_exactly_when_one_lands_for_less_and_under_its_reserve(rivals):
    world, turns = World([80_00]), []
    for cost, shipping in rivals:
        world.add_supplier(cost, shipping_minor=shipping)
    world.buy(watched(Adaptive, turns))
    for view, decision in turns:
        if view.their_offers and decision.unit_price_minor is not None:
            terms = view.their_offers[-1].terms
            ask = min(terms.total_minor, terms.at_price(view.reserve_minor).total_minor)
            beaten = any(rival.terms.total_minor < ask for rival in view.rival_offers)
            assert (decision.reason == "better_offer") == beaten
        assert decision.text == ""


def test_each_move_has_a_reason_and_follows_from_its_view_whatever_the_supplier_is_called():
    log, turns = haggle(Adaptive, (78_00, Holder), (81_00, TitForTat), (77_00, Boulware))
    assert winner(log).supplier == "Mill C"
    for view, decision in reversed(turns):
        assert 0 < len(decision.why) < 120
        assert Adaptive().decide(replace(view, counterparty="boulware")) == decision


def test_as_a_supplier_it_keeps_a_margin_that_a_clock_gives_away():
    stubborn = following([Decision.counter(70_00)] * 20 + [Decision.accept()])
    assert price_paid(haggle(stubborn, (80_00, TimeBased))[0]) == 80_00
    assert price_paid(haggle(stubborn, (80_00, Adaptive))[0]) == 84_20


def test_as_a_supplier_it_waits_for_a_buyer_that_concedes_by_the_clock():
    still = following([Decision.counter(70_00)] * 20 + [Decision.accept()])
    paid = [price_paid(haggle(buyer, (76_00, Adaptive))[0]) for buyer in (still, Boulware)]
    assert paid[1] > paid[0] + 5_00
