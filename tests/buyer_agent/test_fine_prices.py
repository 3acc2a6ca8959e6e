from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from higgle import Decision
from negotiation.rivals import best_rival_minor
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.time_based import Boulware, TimeBased
from protocol.money import as_price, format_money
from protocol.terms import Line
from supplier_agents.policy import Policy, Product
from tests.world import World, accepts_anything, causes, following, playing


def cents(text):
    return as_price(Decimal(text))


def buy(world, negotiator=TimeBased, **order):
    order = {"quantity": 50_000, "reservation": cents("3.5"), "target": None} | order
    log = world.buy(negotiator, **order)
    return log, log.asks.get(log.winner)


def nuts(cost="2.8", list_price="4.2", negotiator=TimeBased, signed=False, **product):
    world = World(signed=signed)
    world.add_supplier(cents(cost), negotiator, list_price=cents(list_price), **product)
    return world


@pytest.mark.parametrize("negotiator", [TimeBased, Boulware, Adaptive])
@pytest.mark.parametrize(("cost", "listed"), [("2.8", "4.2"), ("3", "4.2"), ("2.8", "4")])
def test_a_deal_is_struck_between_two_whole_cents(negotiator, cost, listed):
    world = nuts(cost, listed, negotiator, signed=True)
    log, terms = buy(world, negotiator, rounds=20)
    assert log.finished.outcome == "settled"
    assert Decimal(cost) <= terms.unit_price_minor <= Decimal("3.5")
    assert world.paid() == [terms.unit_price_minor * 50_000]


def test_a_negotiator_haggles_in_whole_cents_for_many_units():
    views = []

    def bids(view):
        views.append(view)
        return Decision.counter(3_125)

    log, terms = buy(nuts(negotiator=accepts_anything), playing(bids))
    (view,) = views
    assert (view.per, view.list_price_minor, view.limit_minor) == (1000, 4_200, 3_500)
    assert view.money(view.limit_minor) == "$0.035"
    assert terms.unit_price_minor == Decimal("3.125")
    assert log.transcript[0].text == "Our opening bid is $0.03125 each, for 50,000."


@pytest.mark.parametrize(
    ("cap", "quantity", "cause"),
    [("3.5", 2, "won"), ("3.4999", 2, "hard_cap"), ("3.5", 3, "hard_cap"), ("3.67", 3, "won")],
)
def test_the_cap_holds_for_the_total_as_it_is_rounded(cap, quantity, cause):
    world, bid = nuts(negotiator=accepts_anything), following([Decision.counter(3_500)])
    log, _ = buy(world, bid, quantity=quantity, cap=cents(cap))
    assert causes(log) == {"Mill A": cause}


@given(st.integers(1, 10**6), st.integers(1, 10**6), st.integers(1, 10**5), st.integers(0, 999))
def test_no_fine_price_is_sold_under_cost_or_bought_over_the_cap(cost, cap, quantity, shipping):
    cost, cap = Decimal(cost) / 10_000, Decimal(cap) / 10_000
    world = nuts(cost, cost * 2, shipping_minor=shipping)
    log, terms = buy(world, accepts_anything, quantity=quantity, cap=as_price(cap))
    assert log.finished.cause not in ("negotiator_error", "invalid_move")
    assert sum(world.paid()) <= cap * quantity
    assert terms is None or terms.unit_price_minor >= cost


def test_an_order_may_mix_whole_and_fine_lines():
    world, washers = World(), Product("Washers", "USD", cents("0.25"), cents("0.1"))
    world.add_supplier(80_00, also=[washers])
    _, terms = buy(world, quantity=3, reservation=95_00, lines=(Line("Washers", 1001, 1),))
    bags, washers = (line.unit_price_minor for line in terms.lines)
    assert Decimal("0.1") < washers < Decimal("0.25")
    assert abs(world.paid()[0] - (3 * bags + 1001 * washers)) <= Decimal("0.5")


@pytest.mark.parametrize(
    ("minor", "written"), [("3.5", "$0.035"), ("3.5000", "$0.035"), ("400.00", "$4.00")]
)
def test_a_price_is_written_with_the_decimals_that_it_needs(minor, written):
    assert format_money(Decimal(minor), "USD") == written


def test_rivals_are_shown_in_the_units_of_the_view_that_they_are_in():
    world, views = World(), {}
    for listed in ("4", "4.2", "12.5"):
        world.add_supplier(2, following([Decision.hold()]), list_price=cents(listed))

    def holds(view):
        views[view.per] = view
        return Decision.hold()

    buy(world, playing(holds), reservation=5, rounds=2)
    rivals = {per: [one.worth_minor for one in view.rival_offers] for per, view in views.items()}
    assert rivals == {1: [5, 13], 1000: [4_000, 12_500], 100: [400, 420]}
    assert best_rival_minor(views[1000]) == 4_000


def test_a_line_in_whole_cents_moves_as_finely_as_the_rest_of_its_order():
    washers = Product("Washers", "USD", 2, cents("1.5"))
    world = nuts(also=[washers])
    log, terms = buy(world, quantity=1000, lines=(Line("Washers", 100_000, cents("1.8")),))
    assert log.finished.outcome == "settled"
    assert Decimal("1.5") < terms.lines[1].unit_price_minor < Decimal("1.8")


@pytest.mark.parametrize(
    ("cost", "listed", "limit"),
    [
        ("3", "4.2", {"min_margin": Decimal("0.03")}),
        ("1", "4.2", {"max_discount": Decimal("0.2")}),
        ("0.5", "4", {"max_discount": Decimal("0.2")}),
    ],
)
def test_small_orders_do_not_round_a_suppliers_asks_up_to_its_true_limit(cost, listed, limit):
    """Whole cents of the true floor would show it to a buyer that tries several quantities."""

    def last_ask(quantity):
        world = nuts(cost, listed, Adaptive, policy=Policy(**limit))
        log, _ = buy(world, following([Decision.counter(1)]), quantity=quantity, rounds=2)
        (ask,) = log.asks.values()
        return ask.unit_price_minor

    assert len({last_ask(quantity) for quantity in (1, 2, 3, 50_000)}) == 1


@pytest.mark.parametrize(("price", "cause"), [(Decimal("3.125"), "won"), (3_125, "invalid_move")])
def test_a_price_with_terms_is_for_one_unit_and_the_views_own_is_refused(price, cause):
    world = nuts(negotiator=accepts_anything)
    log, _ = buy(world, following([Decision.counter(price, terms={})]))
    assert causes(log) == {"Mill A": cause}
    assert world.paid() == [156_250] * (cause == "won")
