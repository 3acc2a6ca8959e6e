"""A person is not left waiting on an operator for what needs none."""

import pytest

from higgle.operations.conversations import turns
from higgle.operations.conversations.overview import summary
from higgle.operations.conversations.transcript import transcript_of
from negotiation.people import operator
from negotiation.people.supervisor import Accept
from protocol.rulebook import BUYER, SUPPLIER
from tests.higgle.people.test_turns import HUMAN, prices

DEADLOCK = ["We can do 100", "confirm"] * 3


def test_the_agent_bargains_on_while_a_question_waits_and_the_next_order_recalls_the_deal(office):
    (place,) = office.start(suppliers__1__cost=100)
    asked = office.say(place, "We can do 95. Which wash do you want?", "confirm")
    assert (asked.needs_operator, asked.table.step) == (True, 3)
    paid = office.say(place, "Deal", "confirm")
    assert (paid.table.stage, paid.needs_operator) == ("paid", True)
    assert "They wait for an answer to \u201cWhich wash do you want?\u201d." in summary(paid)

    (again,) = office.start(buyer__target_price=65)
    shown = transcript_of(office.say(again, "same as last time")).proposal
    assert dict(shown.terms)["Unit price"] == f"${office.result(place).unit_price}"
    (other,) = office.start(suppliers__0__name="Cedar")
    assert transcript_of(office.say(other, "same as last time")).proposal is None


def test_after_a_deadlock_the_standing_offer_can_be_accepted_and_still_needs_approval(office):
    (place,) = office.start(buyer__approval_threshold=5000)
    stuck = office.say(place, *DEADLOCK, "We can do 90")
    bid = prices(stuck, BUYER)[-1]
    assert (stuck.table.step, transcript_of(stuck).proposal) == (6, None)
    with office.store() as store:
        assert not turns.take(store, place, Accept())
    agreed = office.say(place, "confirm")
    assert (prices(agreed, SUPPLIER)[-1], agreed.needs_operator) == (bid, False)
    assert office.result(place).outcome == "awaiting_approval"


@pytest.mark.parametrize(("seconds", "more"), [(3700, []), (0, ["only if you take 500"])])
def test_not_once_it_has_lapsed_or_while_a_condition_is_open(office, seconds, more):
    (place,) = office.start()
    office.say(place, HUMAN, "We can do 95", "confirm", *more)
    office.skipped_seconds = seconds
    waiting = office.say(place, "We accept your offer", "confirm")
    assert (waiting.table.step, transcript_of(waiting).acceptable) == (2, "")


def test_an_acceptance_does_not_outlive_the_offer_that_it_was_shown_for(office):
    (place,) = office.start()
    office.say(place, HUMAN, "We can do 95", "confirm", "We accept your offer")
    office.operate(place, operator.hand_back)
    assert office.say(place, "confirm").table.step == 3


def test_a_person_who_buys_can_accept_while_no_operator_comes(office):
    alder, birch = office.start(buyer__negotiator="person", suppliers__0__negotiator="conceder")
    office.say(birch, "We walk away", "confirm")
    bids = ["We offer 75", "confirm", "We offer 76", "confirm", HUMAN, "We offer 77", "confirm"]
    ask = prices(office.say(alder, *bids), SUPPLIER)[-1]
    assert office.say(alder, "We accept your offer", "confirm").table.stage == "paid"
    assert office.result(alder).unit_price * 100 == ask
