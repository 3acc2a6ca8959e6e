from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from higgle import load_scenario
from higgle.world import parties
from protocol.errors import PeerError
from protocol.terms import Enquiry, Line, Party, vary
from supplier_agents.basket import Basket
from supplier_agents.feasible import Region
from supplier_agents.policy import Policy, Product, Promotion


def compressor(changes=None):
    (spec,) = load_scenario("compressor", changes).suppliers
    return parties.product_of(spec, spec.listings[0], "USD", 0)


PRODUCT = compressor()


def quoted(products, quantities, destination="", promotions=()):
    lines = tuple(Line(one.item, n) for one, n in zip(products, quantities, strict=True))
    basket = Basket.of(products, lines)
    enquiry = Enquiry("", Party("", ""), lines, "USD", 5, destination, tuple(promotions))
    return basket, basket.quote(enquiry)[0]


def region_for(product=PRODUCT, destination="Rotterdam 2"):
    return Region(*quoted([product], [12], destination))


def asking(region, price, **options):
    return vary(region.valuation.list_terms, region.valuation.negotiable, price, options)


def answers(product):
    region = region_for(product)
    offers = region.offers(asking(region, 3280_00, payment_terms="net_45"))
    return [
        (region.assess(one.terms).discount * 100, one.terms.payment_terms, one.needs_approval)
        for one in offers
    ]


def test_18_percent_on_net_45_is_answered_with_8_on_net_30_or_11_prepaid_with_approval():
    assert answers(PRODUCT) == [(8, "net_30", False), (11, "prepaid", True)]


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("policy.max_discount", "5%", [(5, "net_30"), (8, "net_30"), (11, "prepaid")]),
        ("policy.max_discount_with_approval", "10%", [(8, "net_30"), (10, "prepaid")]),
        ("cost", "2,912", [(6, "net_30"), (8, "prepaid"), (9, "prepaid")]),
    ],
)
def test_the_answers_follow_the_policy_in_the_file(path, value, expected):
    found = answers(compressor({f"suppliers.0.{path}": value}))
    assert [answer[:2] for answer in found] == expected


def test_what_is_not_offered_there_is_named():
    region = region_for()
    terms = asking(region, 4000_00, payment_terms="net_45", shipping_option="priority", refund="1")
    assert region.prohibited(terms) == [
        "payment_terms: net_45",
        "shipping_option: priority",
        "refund: 1",
    ]
    antwerp = region_for(destination="antwerp 1")
    assert antwerp.allows(asking(antwerp, 4000_00, shipping_option="priority"))
    with pytest.raises(PeerError, match="does not deliver there"):
        region_for(destination="Hull")


def test_a_waived_charge_counts_as_a_discount():
    region = region_for(destination="Antwerp 1")
    terms = asking(region, 3680_00, payment_terms="prepaid", shipping_option="priority")
    assert (terms.shipping_minor, region.assess(terms).needs_approval) == (900_00, False)
    terms = asking(region, 3720_00, shipping_option="priority")
    assert region.allows(terms)
    waived = region.assess(replace(terms, shipping_minor=0))
    assert (waived.discount, waived.needs_approval) == (Fraction(4260, 48000), True)


@given(st.integers(1, 4500_00), st.sampled_from(["net_30", "net_15", "prepaid"]), st.booleans())
def test_the_nearest_offer_is_allowed_and_a_cent_less_is_not(price, payment, firm):
    region = region_for()
    nearest = region.nearest(asking(region, price, payment_terms=payment), firm)
    found = region.assess(nearest)
    assert found.veto is None
    assert firm or not found.needs_approval
    if nearest.unit_price_minor != price:
        less = region.assess(nearest.at_price(nearest.unit_price_minor - 1))
        assert less.veto or (less.needs_approval and not firm)


@pytest.mark.parametrize(
    ("claimed", "codes", "price"),
    [
        (["loyal", "spring"], ("loyal", "spring"), 81_00),
        (["loyal", "clearance"], ("clearance",), 85_00),
        (["loyal", "spring", "clearance", "made_up"], ("loyal", "spring"), 81_00),
    ],
)
def test_only_promotions_that_stack_are_combined(claimed, codes, price):
    tenth = Promotion(Decimal("0.1"), stacks=True)
    promotions = {"loyal": tenth, "spring": tenth, "clearance": Promotion(Decimal("0.15"))}
    product = Product("Twine", "USD", 100_00, 50_00, policy=Policy(promotions=promotions))
    basket, listed = quoted([product], [1], promotions=claimed)
    assert (listed.promotions, listed.unit_price_minor) == (codes, price)
    assert not Region(basket, listed).allows(replace(listed, promotions=tuple(promotions)))
