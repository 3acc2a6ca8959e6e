"""No default bid or ask is a fixed function of its side's limit.

Each check takes two limits that share a reserve, and sees the other side hear the same from both.
"""

from fractions import Fraction
from math import ceil
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from higgle import Decision
from negotiation.registry import find_negotiator
from negotiation.reserve import TYPICAL_LIMIT, reserve_under
from negotiation.valuation import Worth
from protocol.seeds import derive_seed
from protocol.terms import Line
from scenarios.schema import DEFAULT_NEGOTIATOR
from supplier_agents.markup import Markup
from supplier_agents.policy import Policy, Product
from tests.world import ITEM, LIST_PRICE, World, any_negotiator, following, playing

BUYER = find_negotiator(DEFAULT_NEGOTIATOR.kind, {}, "")
SUPPLIER = find_negotiator(DEFAULT_NEGOTIATOR.kind, {}, "")

CREDIT = {"payment_terms": {"net_30": Worth(300_00), "prepaid": Worth(0)}}
BELTS = Product("Belts", "USD", 20_00, 0)
SALES = {
    "price alone": ({}, {}),
    "many terms": ({"policy": Policy(CREDIT, min_margin=Fraction(1, 50))}, {"priorities": CREDIT}),
    "further lines": ({"also": [BELTS]}, {"lines": (Line("Belts", 9, 1),)}),
    "approval refused": (
        {
            "policy": Policy(CREDIT, max_discount=Fraction(1, 8), max_discount_with_approval=1),
            "permit": lambda request: "approval_rejected" if request.needs_approval else None,
        },
        {"priorities": CREDIT},
    ),
}

stonewalls = following([Decision.counter(1_00)])
# A supplier sees a rich bid on terms that it rules out as a price just under its limit.
BAIT = Decision.counter(99_00, terms={"warranty": "lifetime"})
baits = following([*[Decision.counter(80_00)] * 3, BAIT])


def heard(log):
    return [(line.sender, line.move, line.unit_price, line.text) for line in log.transcript]


def marked_up(cost, secret):
    return Markup(0, secret).cost_minor(Product(ITEM, "USD", LIST_PRICE, cost), LIST_PRICE)


def twin_of(cost):
    """A cost at least 1% away, and the secret that marks it up to the same figure."""
    reserve = marked_up(cost, "served")
    for secret in map(str, range(100)):
        guess = reserve * cost // marked_up(cost, secret)
        for other in range(guess - 2, guess + 3):
            if abs(other - cost) > cost // 100 and marked_up(other, secret) == reserve:
                return other, secret
    raise AssertionError("Only one cost gives this reserve.")


def sold(cost, secret, buyer, rounds, sale):
    world, (keys, wants) = World(), SALES[sale]
    world.add_supplier(cost, SUPPLIER, secret=secret, **keys)
    return heard(world.buy(buyer, rounds=rounds, reservation=200_00, **wants))


def check_supplier(cost, twin, *conditions):
    assert sold(cost, "served", *conditions) == sold(*twin, *conditions)


@settings(max_examples=40)
@given(
    st.integers(60_00, 88_00),
    any_negotiator | st.sampled_from([stonewalls, baits]),
    st.integers(1, 24),
    st.sampled_from(list(SALES)),
)
@example(80_00, baits, 20, "many terms")
@example(86_00, stonewalls, 20, "approval refused")
def test_a_buyer_hears_the_same_from_suppliers_with_different_costs(cost, buyer, rounds, sale):
    check_supplier(cost, twin_of(cost), buyer, rounds, sale)


@pytest.mark.parametrize("sale", SALES)
def test_without_the_markup_the_asks_tell_the_costs_apart(sale):
    case = (88_00, twin_of(88_00), stonewalls, 20, sale)
    check_supplier(*case)
    bare = patch.object(Markup, "cost_minor", lambda self, product, *_: product.cost_minor)
    with bare, pytest.raises(AssertionError):
        check_supplier(*case)


def test_the_lowest_ask_is_short_of_a_discount_ceiling_by_a_private_amount():
    def lowest(secret):
        world = World()
        policy = Policy(max_discount=Fraction(1, 10))
        world.add_supplier(50_00, SUPPLIER, list_price=100_00, secret=secret, policy=policy)
        (ask,) = world.buy(stonewalls, rounds=20).asks.values()
        return ask.unit_price_minor

    asks = set(map(lowest, "abcdefgh"))
    assert len(asks) > 4
    assert all(90_00 < ask <= 92_00 for ask in asks)


def test_a_refused_approval_does_not_fall_back_to_the_floor():
    def fallback(cost):
        dear_credit = {"payment_terms": {"net_30": Worth(1000_00), "prepaid": Worth(0)}}
        keys, wants = SALES["approval refused"]
        keys = keys | {"policy": replace(keys["policy"], costs=dear_credit)}
        world, deep = World(), Decision.counter(88_00, terms={"payment_terms": "prepaid"})
        world.add_supplier(cost, following([deep]), **keys)
        (ask,) = world.buy(stonewalls, rounds=1, **wants).asks.values()
        return ask.unit_price_minor, ask.payment_terms

    assert fallback(83_00) == fallback(85_00) == (98_00, "net_30")


def bought(limit, suppliers, rounds, purchase):
    world = World()
    for supplier in suppliers:
        world.add_supplier(1, supplier, policy=Policy(CREDIT))
    budget = ceil(limit * TYPICAL_LIMIT) * 100 + 300_00
    wants = {
        "price alone": {"reservation": limit},
        "ruled out": {"reservation": limit, "priorities": {"delivery_days": {"7": Worth(0)}}},
        "budget": {"reservation": 200_00, "budget": budget, "priorities": CREDIT},
    }
    lines = heard(world.buy(BUYER, rounds=rounds, **wants[purchase]))
    # Whether it takes a final ask does depend on the limit, and has no price of its own.
    return [line for line in lines if line[1] in ("offer", "counter", "hold")]


def limits_around(limit):
    """Two limits with this one's reserve, nearly as far apart as can be."""
    seed = derive_seed(0, "buyer")
    near = range(limit - 4_00, limit + 4_00)
    same = [one for one in near if reserve_under(one, seed) == reserve_under(limit, seed)]
    return same[1], same[-2]


def check_buyer(limits, *conditions):
    low, high = limits
    assert high > low * 1.03
    assert bought(low, *conditions) == bought(high, *conditions)


def asking(first, step):
    return playing(lambda view: Decision.counter(max(first - step * view.round, 40_00), terms={}))


any_asking = st.builds(asking, st.integers(70_00, 104_00), st.integers(0, 2_00))


@settings(max_examples=40)
@given(
    st.integers(50_00, 66_00) | st.integers(74_00, 98_00),
    st.lists(any_asking, min_size=1, max_size=3),
    st.integers(1, 20),
    st.sampled_from(["price alone", "ruled out", "budget"]),
)
@example(88_00, [asking(80_00, 50)] * 2, 20, "ruled out")
@example(88_00, [asking(104_00, 0)], 20, "budget")
def test_suppliers_hear_the_same_from_buyers_with_different_limits(limit, suppliers, rounds, how):
    check_buyer(limits_around(limit), suppliers, rounds, how)


def test_without_the_ladder_the_bids_tell_the_limits_apart():
    case = (limits_around(88_00), [asking(104_00, 0)], 20, "price alone")
    check_buyer(*case)
    fixed = patch("buyer_agent.brief.reserve_under", lambda limit, seed: limit * 985 // 1000)
    with fixed, pytest.raises(AssertionError):
        check_buyer(*case)
