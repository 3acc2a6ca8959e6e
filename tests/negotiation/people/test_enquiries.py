import pytest

from negotiation.people.entries import Confirmed, Referred, Said
from tests.negotiation.people.test_supervisor import LISTED, told


def replies(conversation):
    return [said.text for said in conversation.all(Said) if said.author == "agent"]


def test_a_question_alone_gets_its_answer_and_nothing_else():
    conversation = told("ok, how many do u need")
    assert replies(conversation) == ["The order is for 10 \u00d7 Plates."]
    assert (conversation.at(1).pending, conversation.control) == (None, None)


@pytest.mark.parametrize("message", ["95 each, how many?", "Qty? We can do 95."])
def test_an_offer_beside_a_question_is_shown_too_and_a_yes_confirms_it(message):
    conversation = told(message, "yes")
    assert "10 \u00d7 Plates" in replies(conversation)[0]
    assert [move.terms for move in conversation.all(Confirmed)] == [LISTED.at_price(95_00)]


def test_a_yes_that_leads_into_a_question_confirms_nothing():
    conversation = told("95 each", "ok, when do you need them?")
    assert conversation.all(Confirmed) == []
    assert conversation.at(1).pending is not None


def test_only_a_plain_acceptance_counts_beside_a_question():
    assert told("Sounds good, but when do we get paid?").at(1).pending is None
    assert told("Agreed. When do we get paid?").at(1).pending[1].move == "accept"


@pytest.mark.parametrize(
    "question",
    [
        "What glaze do you want?",
        "do you need certificates",
        "Is that plus VAT?",
        "where to?",
        "is there a minimum order",
    ],
)
def test_a_question_that_the_facts_do_not_answer_goes_to_an_operator(question):
    conversation = told(f"95 each. {question}")
    assert [one.question for one in conversation.all(Referred)] == [question]
    assert (conversation.control.cause, conversation.agent_has_floor) == ("unanswered", True)
    assert conversation.at(1).pending[1].terms == LISTED.at_price(95_00)


@pytest.mark.parametrize("question", ["Can you take them unboxed?", "When will you collect them?"])
def test_a_question_that_may_be_a_condition_holds_up_the_next_offer(question):
    conversation = told(question, "95 each")
    assert conversation.control is not None
    assert conversation.at(1).pending is None


@pytest.mark.parametrize("message", ["would you do 92?", "what can you do for me?", "hello?"])
def test_haggling_and_courtesy_call_nobody(message):
    assert told(message).control is None


def test_a_second_message_that_comes_to_nothing_calls_an_operator():
    assert told("zzz", "no", "qqq").control is None
    conversation = told("zzz", "qqq", "95 each", "no")
    assert (conversation.control.cause, conversation.agent_has_floor) == ("not_understood", True)
    assert conversation.at(1).pending[1].terms == LISTED.at_price(95_00)


def test_a_question_on_one_term_is_answered_from_our_offer():
    assert replies(told("what markdown do u want")) == ["Our offer has markdown 4%."]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("one sec, need to ask my boss", "Of course. Write here"),
        ("We'll come back to you on Monday", "Of course. Write here"),
        ("could you go any higher on the price?", "I can only move"),
        ("let me talk to the manager", "Of course. I have asked"),
    ],
)
def test_a_pause_or_a_plea_is_no_condition_and_holds_up_no_offer(message, reply):
    conversation = told(message, "95 each")
    assert replies(conversation)[0].startswith(reply)
    assert conversation.at(1).pending[1].terms == LISTED.at_price(95_00)


@pytest.mark.parametrize(
    ("word", "move"), [("walk away", "walk_away"), ("leave", "walk_away"), ("acept", "accept")]
)
def test_the_words_that_the_chat_asks_for_are_understood_even_with_a_slip(word, move):
    assert [one.move for one in told(word, "confrim").all(Confirmed)] == [move]
