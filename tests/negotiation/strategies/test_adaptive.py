from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from higgle import Decision
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.strangers.stranger import FITTED, Stranger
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


@pytest.mark.parametrize("rounds", [3, 4])
def test_it_meets_a_mirror_that_it_has_had_little_time_to_see(rounds):
    assert price_paid(haggle(Adaptive, (76_00, TitForTat), rounds=rounds)[0]) == 86_00


def test_standing_still_earns_a_supplier_one_bid_that_a_higher_limit_does_not_raise():
    paid = {
        price_paid(haggle(Adaptive, *[(76_00, stonewaller)] * 3, reservation=limit)[0])
        for limit in (92_50, 93_00, 94_00)
    }
    assert len(paid) == 1
    assert 80_00 < paid.pop() < 85_00


@pytest.mark.parametrize("limit", [104_00, 130_00])
def test_a_generous_limit_bids_for_a_deal_and_does_not_pay_the_list_price(limit):
    assert 87_00 <= price_paid(haggle(Adaptive, (87_00, stonewaller), reservation=limit)[0]) < 92_00
    assert price_paid(haggle(Adaptive, (78_00, Boulware), reservation=limit)[0]) == 78_00


def test_it_finds_a_private_threshold_to_within_a_step():
    def sealed(view):
        is_enough = view.their_offers[-1].unit_price_minor >= 77_00
        return Decision.accept() if is_enough else Decision.hold()

    assert 77_00 <= price_paid(haggle(Adaptive, (70_00, playing(sealed)))[0]) < 78_20


@pytest.mark.parametrize("bait", [{"mirror": 0.45}, {"mirror": 1, "opening": 1.15}])
def test_small_answers_or_an_inflated_start_do_not_lead_it_up_to_its_reserve(bait):
    supplier = partial(Blend, clock=0, bluff=1, **bait)
    _, turns = haggle(Adaptive, (88_00, supplier), reservation=96_00)
    assert max(bids(turns)) < 86_00


def leaving_after(round, negotiator):
    def decide(view):
        return Decision.walk_away() if view.round > round else negotiator.decide(view)

    return playing(decide)


def test_it_secures_a_bargain_that_has_stopped_falling_before_that_supplier_leaves():
    log, _ = haggle(Adaptive, (76_00, leaving_after(12, Holder())), (95_00, TimeBased))
    assert price_paid(log) == 78_00


def test_it_waits_out_a_false_floor_that_leaves_it_little_to_lose():
    bluffer = following([Decision.counter(86_00)] * 19 + [Decision.counter(80_00)])
    assert price_paid(haggle(Adaptive, (80_00, bluffer))[0]) < 84_00


def test_one_supplier_that_leaves_late_makes_it_close_with_the_next():
    def paid(first_leaves_after):
        first = (95_00, leaving_after(first_leaves_after, TimeBased()))
        return price_paid(haggle(Adaptive, first, (72_00, leaving_after(17, TimeBased())))[0])

    # One that leaves at once was only put off by the opening bid.
    assert paid(1) is None
    assert paid(12) < 86_00


def test_it_barely_moves_for_a_supplier_that_hardens_when_it_concedes():
    def hardening(view):
        received = view.their_offers[-1].unit_price_minor - view.their_offers[0].unit_price_minor
        return Decision.counter(104_00 - 1_20 * view.round + received)

    hard, plain = (haggle(Adaptive, (85_00, one))[1] for one in (playing(hardening), stonewaller))
    assert bids(hard)[13] - bids(hard)[5] < (bids(plain)[13] - bids(plain)[5]) / 2


def test_a_target_over_the_list_price_is_not_bid():
    log, _ = haggle(Adaptive, (80_00, TimeBased), target=110_00, reservation=120_00)
    assert price_paid(log) == 104_00


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(list(FITTED)), min_size=1, max_size=3),
    st.sampled_from([1, 3, 100, 5000]),
    st.integers(70, 130),
    st.integers(1, 24),
    st.booleans(),
)
def test_its_bids_rise_within_its_limit_and_each_reason_fits_its_move(
    families, cent, limit, rounds, must_buy
):
    world, turns = World(), []
    for place, family in enumerate(families):
        world.add_supplier(
            (76 + 5 * place) * cent, partial(Stranger, family), list_price=104 * cent
        )
    wants = {"reservation": limit * cent, "target": None, "must_buy": must_buy}
    world.buy(watched(Adaptive, turns), rounds=rounds, **wants)
    for view, decision in turns:
        if view.my_offers and (bid := decision.unit_price_minor) is not None:
            last, ask = view.my_offers[-1].worth_minor, view.their_offers[-1].worth_minor
            assert last <= bid <= view.limit_minor
            assert ("take it" in decision.why) == (bid >= ask)
            if "hold" in decision.why or "Stay under the best rival" in decision.why:
                assert bid == last or bid < min(one.worth_minor for one in view.rival_offers)
            elif bid == last:
                assert bid == view.reserve_minor or "take it" in decision.why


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
    paid = partial(haggle, stubborn, reservation=99_00)
    assert price_paid(paid((86_00, TimeBased))[0]) == 86_00
    assert 86_00 * 1.02 < price_paid(paid((86_00, Adaptive))[0]) < 86_00 * 1.1


def test_as_a_supplier_a_low_cost_does_not_take_its_asks_far_down():
    still = following([Decision.counter(40_00)] * 20 + [Decision.accept()])
    assert price_paid(haggle(still, (50_00, Adaptive))[0]) > 70_00


@pytest.mark.parametrize(("secret", "rounds"), [("", 5), ("", 20), ("served", 10)])
def test_as_a_supplier_with_a_low_cost_it_still_sells_to_a_buyer_with_a_low_limit(secret, rounds):
    world = World()
    world.add_supplier(40_00, Adaptive, secret=secret)
    assert price_paid(world.buy(Adaptive, rounds=rounds, reservation=70_00, target=None)) < 70_00
