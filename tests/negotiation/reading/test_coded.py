from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from negotiation.reading.coded import TOO_LONG, read
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, MOVES, Context, Intent, Mood
from tests.negotiation.reading.labelled import CONTEXTS, as_label, messages, verdict

PIECES = """0 1 85 87,50 1.250 9,000 .5 999999999999999999 $ € % k - , . ? / not or to off up net
days units total per for markdown halfway ninety hundred and half prepay ship \u0663 \n"""


def test_every_development_message_is_read_as_labelled():
    development = [one for one in messages() if one.part == "development"]
    assert len(development) > 200
    assert [one.text for one in development if verdict(one) != "right"] == []


def test_the_held_out_messages_meet_their_targets():
    counts = Counter(verdict(one) for one in messages() if one.part == "held-out")
    assert counts["right"] >= 0.9 * counts.total() > 0
    assert counts["wrong figure"] < 0.01 * counts.total()


@pytest.mark.parametrize(
    ("context", "text", "label"),
    [
        ("N", "85? No.", "hold"),
        ("N", "85? No chance. 90.", "90"),
        ("N", "We'd be crazy to sell at $70.", "hold"),
        ("N", "Thanks for the offer of $80. We need $90.", "90"),
        ("N", "Did you say 85?", "none"),
        ("N", "Shipping will be $200.", "none"),
        ("N", "Minimum order is 500.", "outside"),
        ("N", "$900 per 10 units", "?"),
        ("N", "I can do -5 dollars", "?"),
        ("N", "Price is $87.505", "?"),
        ("N", "I'll pay 80 now and 10 later", "?"),
        ("N", "We can do 90 on net 30.", "90 payment_terms=net_30"),
        ("S", "Yes, we have them in blue.", "?"),
        ("S", "That's why I need 92", "92"),
        ("S", "We are dealing with staff shortages, so 93.", "93"),
        ("S", "I'll talk to the team and get back to you", "none"),
        ("S", "any chance of speaking with an actual member of staff", "human"),
        ("S", "You're dreaming if you think I'll sell for 80.", "?"),
        ("S", "I can do 80", "80"),
        ("S", "Selling at 82 would put us in the red.", "?"),
        ("S", "is this a bot?", "human"),
        ("R", "96 on net 60", "outside"),
        ("R", "cut markdown by 1%", "?"),
        ("R", "accrual of 2%", "?"),
        ("R", "no digital accrual, 3% markdown", "?"),
    ],
)
def test_a_figure_that_looks_like_an_offer_is_read_for_what_it_is(context, text, label):
    assert as_label(read(text, CONTEXTS[context])) == label


@pytest.mark.parametrize("context", "NSOR")
@pytest.mark.parametrize(
    "text",
    [
        "91 each plus 200 shipping",
        "92 each, freight extra",
        "90 each plus $2 per unit for packaging",
        "90 each, minimum order 500",
        "91 + VAT",
        "91, 2% of the sales",
        "91, we'd need the freight covered",
        "91, shipping not included",
        "91 each. Shipping will be $200.",
        "91 each, 200 crating",
        "91 each, with 5% breakage",
        "91 each and 5% for handling",
        "91, MOQ 500 units",
        "Deal, plus 200 shipping",
        "90 with a 30% deposit up front",
        "90 with 30% up front",
        "90, half up front and half on delivery",
        "I'd be working for nothing at 85",
    ],
)
def test_a_charge_or_condition_that_no_term_holds_gets_a_question(context, text):
    assert as_label(read(text, CONTEXTS[context])) == "?"


@pytest.mark.parametrize(
    ("context", "text", "label"),
    [
        ("S", "91 including shipping", "91"),
        ("S", "91, no extra charge for freight", "91"),
        ("S", "91, minimum order 50", "91"),
        ("S", "Freight rose 10%, so 93.", "93"),
        ("S", "91 if you sign by March 3", "outside"),
        ("S", "88, 100% up front", "88 payment_terms=prepaid"),
        ("S", "I'd be happy at 91", "91"),
        ("R", "97 plus 3% markdown", "97 markdown=3%"),
        ("O", "97 with a 3% rate", "97 accrual=3%"),
        ("R", "97 with a 3% rate", "?"),
        ("S", "If only I could do 85", "hold"),
        ("N", "I'd be giving them away at $12", "hold"),
        ("N", "At $12, I'd be giving them away", "hold"),
    ],
)
def test_each_figure_is_accounted_for(context, text, label):
    assert as_label(read(text, CONTEXTS[context])) == label


def test_every_labelled_request_for_a_human_is_heard():
    asking = [one for one in messages() if one.label == "human"]
    assert len(asking) > 30
    assert [one.text for one in asking if verdict(one) != "right"] == []


def test_constraints_urgency_and_mood_come_with_the_offer():
    reading = read("This is ridiculous. 90. We need an answer by Friday.", Context())
    assert (reading.unit_price_minor, reading.urgent, reading.mood) == (9000, True, Mood.FRUSTRATED)
    assert reading.constraints == ("We need an answer by Friday.",)
    calm = read("Thanks, no rush.", Context())
    assert (calm.urgent, calm.mood, calm.constraints) == (False, Mood.WARM, ())


def test_an_oversized_message_gets_a_question_and_proposes_nothing():
    reading = read("$90" + " " * MAX_MESSAGE_CHARACTERS, Context())
    assert (reading.question, reading.unit_price_minor) == (TOO_LONG, None)


@given(
    st.lists(st.sampled_from([*PIECES.split(" "), *" " * 12]), max_size=14).map("".join)
    | st.text(),
    st.sampled_from(sorted(CONTEXTS)),
)
def test_any_text_gives_an_offer_or_a_question_but_never_both(text, context):
    reading = read(text, CONTEXTS[context])
    proposes = reading.unit_price_minor is not None or bool(reading.terms)
    assert proposes or reading.intent is not Intent.OFFER
    assert reading.intent in MOVES or not proposes
    assert not (proposes and reading.question)
    assert reading.unit_price_minor is None or reading.unit_price_minor > 0
