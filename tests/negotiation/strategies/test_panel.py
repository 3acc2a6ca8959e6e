"""The six kinds of the panel, and the populations that are drawn from the seed."""

from collections import Counter
from functools import partial

import pytest
from msgspec.structs import replace

from higgle import Decision
from negotiation.strategies.blend import Blend, Generated
from negotiation.strategies.mixed import Mixed
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Holder, TimeBased, Walker
from tests.negotiation.strategies.table import haggle, price_paid, watched
from tests.world import World, causes, following


def creeping(start, step):
    return following([Decision.counter(start + step * n) for n in range(20)])


def turns_of(supplier, buyer, cost=80_00, **product):
    world, turns = World(), []
    world.add_supplier(cost, watched(supplier, turns), **product)
    world.buy(buyer, rounds=20)
    return turns


@pytest.mark.parametrize(
    ("supplier", "first", "tenth", "last"),
    [
        (Boulware, 104_00, 102_50, 80_00),
        (TimeBased, 102_80, 92_00, 80_00),
        (TitForTat, 102_00, 97_50, 92_50),
        (Micro, 102_80, 92_00, 80_00),
        (Holder, 100_70, 82_00, 82_00),
        (Walker, 102_80, 92_00, 80_00),
        (partial(Blend, clock=0.5, mirror=0.5, keep=0.4), 103_40, 95_75, 89_60),
    ],
)
def test_each_kind_asks_what_its_formula_says(supplier, first, tenth, last):
    asks = [one.unit_price_minor for _, one in turns_of(supplier, creeping(60_00, 50))]
    assert (asks[0], asks[9], asks[19]) == (first, tenth, last)


def test_micro_gives_its_full_step_on_a_cheap_item():
    turns = turns_of(Micro, creeping(100, 1), cost=150, list_price=208)
    assert turns[-1][1].unit_price_minor == 160


@pytest.mark.parametrize(
    ("supplier", "buyer"),
    [
        (Walker, creeping(55_99, 50)),
        (Walker, creeping(70_00, 19)),
        (partial(Blend, insult=0.2), creeping(63_00, 50)),
        (partial(Blend, token=0.01), creeping(70_00, 30)),
    ],
)
def test_a_touchy_supplier_leaves_at_an_insult_or_at_token_steps(supplier, buyer):
    assert causes(haggle(buyer, (80_00, supplier))[0]) == {"Mill A": "supplier_left"}


def test_a_bluffer_takes_a_last_bid_far_under_its_ask():
    bluffer = partial(Blend, clock=0, bluff=1)
    assert price_paid(haggle(creeping(71_00, 50), (80_00, bluffer))[0]) == 80_50


def test_the_seed_draws_each_kind_about_as_often():
    view = turns_of(Boulware, creeping(60_00, 10))[3][0]
    kinds = (Boulware, TimeBased, TitForTat, Micro, Holder, Walker)
    drawn = Counter(Mixed().decide(replace(view, seed=seed)) for seed in range(1200))
    assert drawn.keys() == {kind().decide(view) for kind in kinds}
    assert all(160 < count < 240 for count in drawn.values())


def test_generated_suppliers_differ_from_seed_to_seed():
    view = turns_of(Boulware, creeping(70_00, 50))[9][0]
    assert len({Generated().decide(replace(view, seed=seed)) for seed in range(50)}) > 35
