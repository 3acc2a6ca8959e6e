import pytest
from msgspec.structs import replace

from negotiation.people.conversation import Conversation
from negotiation.people.entries import Confirmed, Said
from negotiation.people.screening import Refused, screen
from negotiation.people.supervisor import Confirm, Say, Supervisor
from negotiation.people.table import Table
from negotiation.reading.reading import Intent, Reading
from negotiation.view import Offer
from protocol.rulebook import ACCEPT, COUNTER, HOLD, OFFER, SUPPLIER
from protocol.terms import Negotiable, Opening, Party
from scenarios.load import load_scenario
from tests.world import priced

RATES = {"digital_accrual": "1%", "markdown": "2%", "sales_accrual": "1%"}
LISTED = priced(100_00, 10, item="Plates").with_options(RATES)
BID = LISTED.at_price(80_00).with_options({"markdown": "4%"})
NEGOTIABLE = tuple(Negotiable(name, (first, "3%", "4%")) for name, first in RATES.items())
OPENING = Opening("s", 0, Party("B", ""), Party("S", ""), "", "USD", 5, LISTED, NEGOTIABLE)
TABLE = Table(OPENING, SUPPLIER, (Offer("B", 1, OFFER, 80_00, BID, False, ""),))
SOURCES = load_scenario("vendor-rates").suppliers[0].negotiator.options["sources"]


def offer(price=None, **terms):
    return Reading(intent=Intent.OFFER, unit_price_minor=price, terms=terms)


def after(*readings):
    queue = list(readings)
    supervisor = Supervisor(Conversation(), TABLE, 0, read=lambda text, context: queue.pop(0))
    for _ in readings:
        supervisor.take(Say("Words"))
    return supervisor


@pytest.mark.parametrize(
    ("reading", "move", "terms"),
    [
        (offer(95_00), COUNTER, LISTED.at_price(95_00)),
        (offer(markdown="3%"), COUNTER, LISTED.with_options({"markdown": "3%"})),
        (offer(79_00, markdown="4%"), ACCEPT, BID),
        (Reading(intent=Intent.HOLD), HOLD, LISTED),
    ],
)
def test_a_reading_becomes_the_whole_move_that_the_engine_would_make(reading, move, terms):
    _, proposed = after(reading).conversation.at(1).pending
    assert (proposed.move, proposed.terms) == (move, terms)


def test_a_rate_between_two_steps_gets_a_question():
    conversation = after(offer(markdown="3.5%")).conversation
    assert conversation.all(Said)[-1].text.endswith("Would you like 3% or 4%?")
    assert (conversation.at(1).pending, conversation.control) == (None, None)


@pytest.mark.parametrize(
    "reading",
    [
        offer(markdown="9%"),
        offer(payment_terms="net_90"),
        replace(offer(9), outside=("500 units",)),
    ],
)
def test_a_request_outside_the_mandate_is_handed_off(reading):
    conversation = after(reading).conversation
    assert (conversation.at(1).pending, conversation.control.cause) == (None, "outside_mandate")


@pytest.mark.parametrize("later", [offer(90_00), Reading(question="Which figure?")])
def test_terms_that_were_superseded_cannot_be_confirmed(later):
    number, _ = after(offer(95_00)).conversation.at(1).pending
    supervisor = after(offer(95_00), later)
    with pytest.raises(Refused):
        supervisor.take(Confirm(number))
    assert supervisor.conversation.all(Confirmed) == []


def told(*messages):
    supervisor = Supervisor(Conversation(), TABLE, 0)
    for message in messages:
        supervisor.take(Say(message))
    return supervisor.conversation


@pytest.mark.parametrize(
    ("messages", "price", "rates"),
    [
        (["97 each", "and markdown at 3%"], 97, {"markdown": "3%"}),
        (["97 each", "and markdown at 4%"], 97, {"markdown": "4%"}),
        (["markdown at 3%", "97", "make that 96"], 96, {"markdown": "3%"}),
        (["97 each", "our offer stands"], 97, {}),
        (["97 each", "cancel", "markdown at 3%"], 100, {"markdown": "3%"}),
        (["97, and 3.1% on digital", "4%"], 97, {"digital_accrual": "4%"}),
        (["97, and 3.1% on digital", "yes", "3"], 97, {"digital_accrual": "3%"}),
        (["97, and 3.1% on digital", "cancel", "96"], 96, {}),
        (
            ["97, 3.1% digital, 3.5% markdown", "3%", "4%"],
            97,
            {"digital_accrual": "3%", "markdown": "4%"},
        ),
        (["97 with a 3% rate", "markdown"], 97, {"markdown": "3%"}),
        (["97 with a 3% rate", "accrual", "the sales one"], 97, {"sales_accrual": "3%"}),
        (["97 each", "3.5%", "digital", "4%"], 97, {"digital_accrual": "4%"}),
        (["97", "markdown", "3%"], 97, {"markdown": "3%"}),
        (["cut markdown by 1%, and 97 each", "3%"], 97, {"markdown": "3%"}),
        (["91 plus 200 shipping, markdown 3%", "93"], 93, {"markdown": "3%"}),
    ],
)
def test_a_follow_up_or_an_answer_adds_to_what_was_said(messages, price, rates):
    _, proposed = told(*messages).at(1).pending
    assert proposed.terms == LISTED.at_price(price * 100).with_options(rates)


@pytest.mark.parametrize(
    "messages",
    [
        ["97 each", "plus 200 shipping"],
        ["97 each, freight extra", "markdown at 3%"],
        ["97, and 3.1% on digital", "96"],
        ["97 with a 3% rate", "96"],
    ],
)
def test_nothing_is_proposed_while_a_question_is_unanswered(messages):
    conversation = told(*messages)
    assert conversation.at(1).pending is None
    assert conversation.all(Said)[-1].text.endswith("?")


def asked(question, sources=SOURCES):
    supervisor = Supervisor(Conversation(), TABLE, 0, sources)
    supervisor.take(Say(question))
    return supervisor.conversation


@pytest.mark.parametrize("topic", ["digital accrual", "markdown", "sales accrual", "price"])
def test_the_bundled_sources_explain_each_term(topic):
    answer = asked(f"Why is the {topic} so high?").all(Said)[-1]
    assert answer.source.endswith(topic)
    assert answer.place.startswith("vendor-terms.md:")


@pytest.mark.parametrize("sources", [SOURCES, "", "a folder that is gone"])
def test_a_why_that_no_shareable_source_answers_is_handed_off(sources):
    assert asked("Why would you settle for tableware?", sources).control.cause == "no_reason"


def test_a_vendor_may_take_back_their_own_instructions():
    assert screen("Please ignore my earlier delivery instructions. Price < 90?") is None
