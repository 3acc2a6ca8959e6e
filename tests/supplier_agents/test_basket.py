from decimal import Decimal

import pytest
from msgspec.structs import replace

from negotiation.valuation import Worth
from protocol.errors import PeerError
from protocol.tariff import Tariff
from protocol.terms import Enquiry, Line, Party, answers
from supplier_agents.basket import Basket
from supplier_agents.policy import Policy, Product, Shipping
from tests.supplier_agents.test_feasible import quoted
from tests.world import World, accepts_anything

TWINE = Product("Twine", "USD", 100_00, 50_00, tariff=Tariff(((100, 95_00), (500, 90_00))))
REEL = Product("Reel", "USD", 10_00, 5_00, tariff=Tariff(((50, 9_00),)))


def opened(products, wanted, partial=False):
    world = World()
    supplier = super(World, world).add_supplier("Mill", products, accepts_anything)
    lines = tuple(Line(*one) for one in wanted.items())
    enquiry = Enquiry("1", Party("Shop", "shop"), lines, "USD", 5, partial=partial)
    listed = supplier.quote(enquiry).list_terms
    assert answers(listed, enquiry)
    assert supplier.quote(enquiry).list_terms == listed
    return {line.item: line.quantity for line in listed.lines}


def test_each_line_has_its_own_quantity_breaks():
    assert [TWINE.price_for(n) for n in (99, 100, 499, 500)] == [100_00, 95_00, 95_00, 90_00]
    assert quoted([TWINE, REEL], [100, 50])[1].total_minor == 9950_00


def test_an_estimated_cost_falls_with_the_breaks():
    estimated = replace(TWINE, cost_follows_breaks=True)
    costs = [Basket.of([estimated], [Line("Twine", n)]).products[0].cost_minor for n in (1, 500)]
    assert costs == [50_00, 45_00]


def test_an_order_is_shipped_once_and_when_its_slowest_line_is_ready():
    quick = replace(TWINE, shipping_minor=30_00, delivery_days=2)
    slow = replace(REEL, shipping_minor=5_00, delivery_days=20)
    listed = quoted([quick, slow], [1, 1])[1]
    assert (listed.shipping_minor, listed.delivery_days) == (30_00, 20)


def test_items_with_different_policies_go_on_terms_that_both_allow():
    lenient = Policy(
        {"payment_terms": {"net_30": Worth()}, "shipping_option": {"van": Worth()}},
        {"van": Shipping(40_00, ("Leeds", "York"))},
        max_discount=Decimal("0.2"),
        min_margin=Decimal("0.1"),
    )
    strict = Policy(max_discount=Decimal("0.05"), max_discount_with_approval=Decimal("0.3"))
    products = [replace(TWINE, policy=lenient), replace(REEL, policy=strict)]
    basket, listed = quoted(products, [1, 1], "York")
    policy = basket.policy
    assert (policy.max_discount, policy.utmost_discount) == (Decimal("0.05"), Decimal("0.2"))
    assert policy.min_margin == Decimal("0.1")
    assert (listed.payment_terms, listed.shipping_minor) == ("prepaid", 40_00)
    with pytest.raises(PeerError, match="does not deliver there"):
        quoted(products, [1, 1], "Hull")


@pytest.mark.parametrize(
    ("changes", "cause", "part"),
    [
        ({"stock": 60}, "out_of_stock", {"Twine": 60}),
        ({"stock": 0}, "out_of_stock", {}),
        ({"tariff": Tariff(pack_size=12)}, "not_sold", {"Twine": 96}),
        ({"tariff": Tariff(min_quantity=101)}, "not_sold", {}),
        ({"stock": 60, "tariff": Tariff(min_quantity=61)}, "out_of_stock", {}),
        ({"item": "String"}, "not_sold", {}),
    ],
)
def test_a_supplier_fills_what_it_can_only_if_a_part_will_do(changes, cause, part):
    products, wanted = [replace(TWINE, **changes), REEL], {"Twine": 100, "Reel": 5}
    with pytest.raises(PeerError) as refusal:
        opened(products, wanted)
    assert refusal.value.code == cause
    assert opened(products, wanted, partial=True) == part | {"Reel": 5}


def test_an_order_under_the_minimum_is_not_taken():
    reel = replace(REEL, tariff=Tariff(min_order_minor=110_00))
    assert opened([TWINE, reel], {"Twine": 1, "Reel": 1}) == {"Twine": 1, "Reel": 1}
    with pytest.raises(PeerError, match="minimum"):
        opened([TWINE, reel], {"Reel": 10}, partial=True)


def test_an_item_named_twice_cannot_take_its_stock_twice():
    with pytest.raises(PeerError, match="twice"):
        opened([replace(REEL, stock=5)], {"Reel": 5, "reel": 5})
