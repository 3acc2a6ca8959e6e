"""A person is not left waiting on an operator for what needs none."""

import pytest

from higgle.operations.conversations import turns
from higgle.operations.conversations.overview import summary
from higgle.operations.conversations.transcript import transcript_of
from negotiation.people import operator
from negotiation.people.supervisor import Accept
from protocol.rulebook import BUYER, HOLD, SUPPLIER
from tests.higgle.people.test_turns import HUMAN, prices

DEADLOCK = ["We can do 100", "confirm"] * 3
OVERNIGHT = 15 * 3600


def last_said(room):
    return transcript_of(room).lines[-1].text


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
    stuck = office.say(place, *DEADLOCK, "We can do 100")
    bid = prices(stuck, BUYER)[-1]
    assert (stuck.table.step, transcript_of(stuck).proposal) == (6, None)
    office.skipped_seconds = OVERNIGHT
    with office.store() as store:
        assert not turns.take(store, place, Accept())
    agreed = office.say(place, "confirm")
    assert (prices(agreed, SUPPLIER)[-1], agreed.needs_operator) == (bid, False)
    assert office.result(place).outcome == "awaiting_approval"


def test_a_new_offer_ends_a_deadlock_and_is_paid_the_next_morning(office):
    (place,) = office.start()
    assert "not joined yet" in last_said(office.say(place, *DEADLOCK, "hello?"))
    office.skipped_seconds = OVERNIGHT
    paid = office.say(place, "We can do 78", "confirm")
    assert (office.result(place).payment.paid, paid.needs_operator) == (7800, False)


def test_a_person_can_leave_while_no_operator_comes(office):
    (place,) = office.start()
    left = office.say(place, HUMAN, "We can do 95", "confirm", "walk away", "confirm")
    assert left.ending == "You ended it."


def test_a_last_offer_that_would_be_refused_leaves_our_bid_open_and_allows_no_second_try(office):
    (place,) = office.start(rounds=1, buyer__target_price=75, suppliers__1__cost=100)
    held = office.say(place, "We can do 94", "confirm")
    assert (held.table.step, transcript_of(held).acceptable) == (1, "$75.00")
    assert "no other can be sent" in last_said(office.say(place, "We can do 85"))
    office.say(place, "accept", "confirm")
    assert office.result(place).payment.paid == 7500


@pytest.mark.parametrize(
    ("settings", "messages"),
    [
        ({}, ["We can do 94", "confirm"] * 2),
        # No refusal would follow at once, so holding it back would tell of the limit.
        ({}, [HUMAN, "We can do 94", "confirm"]),
        ({"buyer__negotiator": "walker"}, ["We can do 94", "confirm"]),
    ],
)
def test_otherwise_a_last_offer_is_sent_and_waits_for_an_operator(office, settings, messages):
    (place,) = office.start(rounds=1, **settings)
    sent = office.say(place, *messages)
    assert (prices(sent, SUPPLIER), sent.needs_operator) == ([9400], True)


def test_the_hard_cap_has_no_part_in_holding_an_offer_back(office):
    (place,) = office.start(rounds=1, buyer__reservation_price=95)
    assert office.say(place, "We can do 94", "confirm").table.stage == "ended"


def test_code_adds_no_remark_to_an_operators_move(office):
    (place,) = office.start(buyer__talking_points="[We reorder every season.]", rounds=2)
    office.say(place, HUMAN, "We can do 99", "confirm")
    office.operate(place, operator.take_over)
    assert office.move(place, HOLD).table.offers[-1].text == "We are staying at $70.00."


def test_a_concession_that_leaves_the_price_alone_is_pointed_out(office):
    (place,) = office.start("vendor-rates")
    said = last_said(office.say(place, "We can do 99", "confirm"))
    assert said.endswith("$89.00. The change is in the digital accrual and markdown.")


def test_nothing_can_be_accepted_while_a_condition_is_open(office):
    (place,) = office.start()
    office.say(place, HUMAN, "We can do 95", "confirm", "only if you take 500")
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
