from functools import partial

import pytest
from hypothesis import given, settings

from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.blend import Blend
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Holder, TimeBased
from negotiation.zopa import advice, estimate, zone
from tests.negotiation.strategies.table import haggle, watched
from tests.world import World, any_negotiator


def view_at(round, *suppliers, **limits):
    turns = haggle(Adaptive, *suppliers, **limits)[1]
    return next(view for view, _ in turns if view.round == round and view.counterparty == "Mill A")


@pytest.mark.parametrize(("supplier", "curve"), [(Boulware, 4), (TimeBased, 1)])
def test_a_clock_shows_its_floor_well_before_the_deadline(supplier, curve):
    them = estimate(view_at(15, (83_00, supplier)))
    assert them.last_minor == pytest.approx(83_00, abs=25)
    assert them.furthest_minor < 83_00
    assert (them.answer, them.curve) == (0, pytest.approx(curve, abs=0.05))


@pytest.mark.parametrize(
    ("supplier", "answer"),
    [(TitForTat, 1), (partial(Blend, clock=0.3, mirror=0.5), 0.5), (Micro, 0)],
)
def test_an_answer_to_concessions_is_told_apart_from_the_clock(supplier, answer):
    assert estimate(view_at(12, (76_00, supplier))).answer == pytest.approx(answer, abs=0.05)


def test_holds_are_evidence_of_a_floor():
    them = estimate(view_at(14, (80_00, Holder), reservation=83_00))
    assert (them.holds, them.last_minor) == (6, 82_00)
    assert them.furthest_minor < 80_00


def test_a_supplier_reads_a_buyer_in_the_same_way():
    world, turns = World(), []
    world.add_supplier(76_00, watched(Adaptive, turns))
    world.buy(Boulware, rounds=20)
    assert estimate(turns[14][0]).last_minor == pytest.approx(88_00, abs=25)


def test_the_zone_ends_at_the_best_rival_offer_and_is_gone_under_a_low_limit():
    view = view_at(12, (85_00, Boulware), (80_00, Holder))
    assert zone(view, estimate(view))[1] == 82_00
    view = view_at(12, (80_00, Holder), reservation=71_00)
    assert zone(view, estimate(view)) is None


def test_advice_gives_the_estimates_and_names_no_rival():
    words = advice(view_at(12, (85_00, TimeBased), (80_00, Holder)))
    assert "last offer will be about $85.00" in words
    assert "elsewhere is worth $82.00" in words
    assert "Mill" not in words


@settings(max_examples=30, deadline=None)
@given(any_negotiator, any_negotiator)
def test_any_history_gives_either_side_an_ordered_estimate_and_advice(buyer, supplier):
    world, turns = World(), []
    world.add_supplier(50_00, watched(supplier, turns))
    world.buy(watched(buyer, turns), rounds=10)
    for view, _ in turns:
        assert bool(advice(view)) == (bool(view.their_offers) and not view.closing)
        if view.their_offers:
            them = estimate(view)
            prices = [them.furthest_minor, them.last_minor, them.nearest_minor]
            assert prices == sorted(prices, reverse=view.side == "supplier")
