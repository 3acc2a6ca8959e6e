import pytest
from msgspec import json

from protocol import a2cn, handshake
from protocol.errors import PeerError
from protocol.terms import Enquiry, LineItem, Negotiable, Opening, Party, Terms

BUYER, SUPPLIER = Party("Shop", "did:key:shop"), Party("Mill", "did:key:mill")
ENQUIRY = Enquiry("e", BUYER, "Twine", 5, "USD", 4, "Hull", (LineItem("Reel", 2),), ("x",), ("a",))
LINES = (LineItem("Reel", 2, 300),)
TERMS = Terms(900, 5, 50, 7, "net_30", "express", "Hull", LINES, ("x",), (("fee", "2.5%"),))
OPEN = (Negotiable("shipping_option", ("express", "post"), (50, 0)),)
OPENING = Opening("s", 0, BUYER, SUPPLIER, "payee", "Twine", "USD", 4, TERMS, OPEN)


def test_every_term_survives_the_wire_and_every_line_is_in_the_total():
    assert handshake.read_enquiry(handshake.write_enquiry(ENQUIRY)) == ENQUIRY
    assert handshake.read_opening(handshake.write_opening(OPENING, ENQUIRY), ENQUIRY) == OPENING
    assert a2cn.write_terms(OPENING, TERMS)["total_value"] == 4500 + 600 + 50


def test_terms_by_price_alone_are_stored_with_the_five_fields_that_old_digests_cover():
    assert json.encode(Terms(900, 5)) == (
        b'{"unit_price_minor":900,"quantity":5,"shipping_minor":0,'
        b'"delivery_days":14,"payment_terms":"prepaid"}'
    )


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
