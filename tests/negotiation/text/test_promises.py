import pytest
from msgspec.structs import replace

from negotiation.text.facts import Facts, public_facts
from negotiation.text.offer_check import misstatement
from negotiation.text.sanitizer import objection
from negotiation.text.voices import TERSE, Persona
from negotiation.text.writer import Writer
from protocol.rulebook import COUNTER, SUPPLIER
from protocol.terms import Negotiable
from tests.negotiation.text.drafts import OPENING
from tests.world import priced

OFFER = priced(70_00, 12, 300_00, 14, "net_30", "standard", custom=(("late_fee", "2.5%"),))


def verdict(draft, terms=OFFER):
    counts = (terms.quantity, terms.delivery_days)
    return objection(draft, Facts((70_00, terms.total_minor), counts, (), "USD", terms))


@pytest.mark.parametrize(
    "draft",
    [
        "We can do $70 with free shipping.",
        "Freight and handling are included.",
        "We will cover the freight.",
        "Shipping is on us.",
        "Delivery comes at no extra charge.",
        "We can do $70 on net 45.",
        "We can do $70 on Net-14.",
        "You can pay within 14 days.",
        "You can take your time and pay us later.",
        "We will pay upfront.",
        "A full refund if you are not happy.",
        "You can have your money back.",
        "It comes with a warranty.",
        "We can do priority shipping.",
        "We can deliver in 12 days.",
        "We will ship tomorrow.",
        "There is a discount on your next order.",
    ],
)
def test_a_promise_that_the_offer_lacks_is_caught(draft):
    assert verdict(draft) == "promise"


@pytest.mark.parametrize(
    ("draft", "changes"),
    [
        ("We can do $70 on net 45.", {"payment_terms": "net_45"}),
        ("Freight and handling are included.", {"shipping_minor": 0}),
        ("We can do priority shipping.", {"shipping_option": "priority"}),
        ("We can deliver in 12 days.", {"delivery_days": 12}),
        ("We will pay upfront.", {"payment_terms": "prepaid"}),
        ("It has a warranty of 24 months.", {"custom": (("warranty", "24_months"),)}),
        ("We propose a late fee of 1%.", {"custom": (("late_fee", "1%"),)}),
    ],
)
def test_the_same_words_pass_only_when_the_offer_has_the_term(draft, changes):
    assert verdict(draft) is not None
    assert verdict(draft, replace(OFFER, **changes)) is None


@pytest.mark.parametrize(
    "draft",
    [
        "Could you include free shipping?",
        "Does it come with a warranty",
        "We would need a refund for any broken ones.",
        "We can't offer free shipping, a warranty or a refund.",
        "A warranty is not part of this offer.",
        "Your competitor ships for free.",
        "We'd pay $70 if you deliver tomorrow.",
        "Feel free to ask about our plastic-free range.",
        "Delivery takes 14 days, and payment is net 30.",
    ],
)
def test_a_question_a_request_a_refusal_and_a_restatement_are_no_promise(draft):
    assert verdict(draft) is None


@pytest.mark.parametrize(
    "draft",
    [
        "How about I throw in free shipping?",
        "We can't go on like this, but shipping is on us.",
        "No problem, free shipping for you.",
        "If you order today, we will add a warranty.",
    ],
)
def test_a_promise_is_caught_beside_a_question_a_denial_or_a_condition(draft):
    assert verdict(draft) == "promise"


def test_a_term_does_not_unlock_its_name_or_its_figure_alone():
    offer = replace(OFFER, custom=(("late_fee", "2.5%"), ("warranty", "none")))
    assert verdict("It comes with a warranty.", offer) == "promise"
    assert verdict("The service fee is 2.5%.", offer) is not None
    assert verdict("We can do net 300.", offer) is not None


def test_the_template_for_many_terms_may_be_said():
    negotiable = [Negotiable(name, ()) for name in OFFER.options]
    opening = replace(OPENING, negotiable=tuple(negotiable))
    text = Writer(opening, SUPPLIER, Persona(voice=TERSE), ()).note(COUNTER, OFFER)
    assert "payment net 30, delivery in 14 days, standard shipping, late fee 2.5%" in text
    assert verdict(text) is None
    assert misstatement(text, public_facts(opening, SUPPLIER, COUNTER, OFFER)) is None
