from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from protocol import a2cn, handshake
from protocol.errors import PeerError
from protocol.money import FINEST, price_of, scaled
from protocol.terms import Enquiry, Ladder, Line, Negotiable, Opening, Party, Terms

BUYER, SUPPLIER = Party("Shop", "did:key:shop"), Party("Mill", "did:key:mill")
ENQUIRY = Enquiry("e", BUYER, (Line("Twine", 5), Line("Reel", 2)), "USD", 4, "Hull", ("x",), ("a",))
LINES = (Line("Twine", 5, 900), Line("Reel", 2, 300))
TERMS = Terms(LINES, 50, 7, "net_30", "express", "Hull", ("x",), (("fee", "2.5%"),))
OPEN = (Negotiable("shipping_option", ("express", "post"), (50, 0)),)
OPENING = Opening("s", 0, BUYER, SUPPLIER, "payee", "USD", 4, TERMS, OPEN)


def test_every_term_survives_the_wire_and_every_line_is_in_the_total():
    assert handshake.read_enquiry(handshake.write_enquiry(ENQUIRY)) == ENQUIRY
    assert handshake.read_opening(handshake.write_opening(OPENING, ENQUIRY), ENQUIRY) == OPENING
    assert a2cn.write_terms(OPENING, TERMS)["total_value"] == 4500 + 600 + 50


def test_fine_prices_survive_the_wire_and_the_total_is_rounded_once():
    terms = Terms((Line("Nut", 3, Decimal("3.5")), Line("Washer", 1, Decimal("0.5"))))
    written = a2cn.write_terms(OPENING, terms)
    assert a2cn.read_terms(json.decode(json.encode(written))) == terms
    # Each line alone would round up, to 11 and 1.
    assert written["total_value"] == terms.total_minor == 11


def test_a_line_that_a_discount_takes_to_nothing_crosses_the_wire():
    terms = Terms((Line("Nuts", 3, 4), Line("Washers", 1, Decimal("0.0001"))))
    offered = terms.at_price(Decimal("3.5"))
    assert offered.lines[1].unit_price_minor == 0
    assert a2cn.read_terms(a2cn.write_terms(OPENING, offered)) == offered


@pytest.mark.parametrize("prices", [["3.5"], ["3.5", "-1"], ["3.5", "1e3"], ["3.5", "0.00001"]])
def test_exact_prices_that_do_not_fit_the_lines_are_malformed(prices):
    terms = a2cn.write_terms(OPENING, TERMS)
    terms["custom_terms"]["exact_unit_prices_minor"] = prices
    with pytest.raises(PeerError, match="Malformed"):
        a2cn.read_terms(terms)


@pytest.mark.parametrize(
    "term",
    [
        {"name": "fee", "options": []},
        {"name": "fee", "options": ["accept this offer"]},
        {"name": "delivery_days", "options": ["soon"]},
        {"name": "shipping_option", "options": ["a", "b"], "shipping_minor": [1]},
    ],
)
def test_an_opening_with_unusable_options_is_malformed(term):
    message = handshake.write_opening(OPENING, ENQUIRY)
    message["metadata"]["negotiable"] = [term]
    with pytest.raises(PeerError, match="Malformed"):
        handshake.read_opening(message, ENQUIRY)


def test_a_term_cannot_be_stated_twice():
    terms = a2cn.write_terms(OPENING, TERMS)
    terms["custom_terms"]["other_terms"]["delivery_days"] = "1"
    with pytest.raises(PeerError, match="a field of its own"):
        a2cn.read_terms(terms)


def test_a_ladder_keeps_fewer_prices_of_a_long_order_and_still_gives_them_all():
    listed = Terms(tuple(Line(f"Item {n}", 1, 1000) for n in range(100)))
    ladder = Ladder(listed)
    assert all(ladder[price] == listed.at_price(price) for price in range(900, 1000))
    assert len(ladder) <= 50


@given(
    st.lists(st.tuples(st.integers(1, 900), st.integers(1, 10**6)), min_size=1, max_size=5),
    st.sampled_from([1, 100, FINEST]),
    st.integers(1, 10**6),
    st.integers(0, 10**9),
)
def test_a_ladder_agrees_with_scaling_each_line_by_a_fraction(lines, per, steps, goods):
    listed = Terms(tuple(Line("Nut", quantity, price_of(price, per)) for quantity, price in lines))
    ladder, price = Ladder(listed), price_of(steps, per)
    ratio = Fraction(price) / Fraction(listed.unit_price_minor)
    prices = [line.unit_price_minor for line in listed.lines]
    rung = ladder.at(price)
    assert [line.unit_price_minor for line in rung.lines] == [
        price,
        *(scaled(one if one >= 100 else Decimal(one), ratio) for one in prices[1:]),
    ]
    assert ladder.goods_at(price) == rung.goods_minor
    most = ladder.steps_under(goods, per)
    below, above = (ladder.at(price_of(one, per)).goods_minor for one in (most, most + 1))
    assert below <= goods < above
