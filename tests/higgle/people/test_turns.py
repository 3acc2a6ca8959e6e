import json
from decimal import Decimal

import pytest

from higgle.operations.conversations import room
from higgle.operations.conversations.overview import summary
from higgle.operations.conversations.transcript import transcript_of
from negotiation.people import operator
from protocol.errors import InputError
from protocol.rulebook import ACCEPT, BUYER, COUNTER, SUPPLIER
from tests.model_server import Says, model_server

HUMAN = "Let me speak to a human"


def prices(one, side):
    return [terms.unit_price_minor for terms in one.table.terms_of(side)]


def test_a_person_who_answers_days_later_beats_an_agent_whose_offer_waited(office):
    (place,) = office.start()
    waiting = office.result(place)
    assert waiting.outcome == "handed_off"
    assert [one.cause for one in waiting.negotiations] == ["open", "agreed"]

    office.skipped_seconds = 2 * 86400
    answered = office.say(place, "We can do 95", "confirm")
    assert (prices(answered, SUPPLIER), len(prices(answered, BUYER))) == ([95_00], 2)
    assert office.say(place, "Deal", "yes").table.stage == "paid"

    result = office.result(place)
    assert (result.supplier, result.unit_price * 100) == ("Alder", prices(answered, BUYER)[1])
    assert (result.records_match, result.payment.status) == (True, "paid")


def test_when_the_person_leaves_the_rivals_lapsed_offer_is_renewed_and_paid(office):
    (place,) = office.start()
    office.skipped_seconds = 2 * 86400
    assert office.say(place, "We walk away", "confirm").table.stage == "ended"
    assert (office.result(place).outcome, office.result(place).supplier) == ("settled", "Birch")


def test_nothing_moves_until_it_is_confirmed(office):
    (place,) = office.start()
    assert office.say(place, "We can do 95", "cancel", "Deal").table.step == 1


def test_a_person_who_buys_has_a_conversation_with_each_supplier(office):
    alder, birch = office.start(buyer__negotiator="person", suppliers__0__negotiator="linear")
    assert prices(office.say(alder, "We offer 75", "confirm"), BUYER) == [75_00]
    office.say(birch, "We walk away", "confirm")
    office.say(alder, "We offer 80", "confirm", "We offer 82", "confirm", "Deal", "confirm")
    assert (office.result(alder).outcome, office.result(alder).supplier) == ("settled", "Alder")


def test_the_cap_stops_a_person_who_buys(office):
    alder, _ = office.start(buyer__negotiator="person", suppliers__0__negotiator="linear")
    assert office.say(alder, "We offer 91.54", "91.54", "confirm").table.stage == "ended"
    assert [one.guard for one in office.result(alder).guards] == ["hard_cap"]


def test_the_agent_is_silent_from_a_hand_off_until_the_hand_back(office):
    (place,) = office.start()
    waiting = office.say(place, HUMAN, "We can do 95", "confirm")
    assert (waiting.table.step, summary(waiting)[0]) == (2, "They asked for a human.")
    assert office.operate(place, operator.take_over).table.step == 2
    assert office.operate(place, operator.hand_back).table.step == 3


def test_an_operator_may_go_up_to_the_cap(office):
    (place,) = office.start(suppliers__1__cost=100)
    office.say(place, HUMAN, "We can do 91.53", "confirm")
    office.operate(place, operator.take_over)
    office.move(place, ACCEPT)
    result = office.result(place)
    assert (result.supplier, result.unit_price) == ("Alder", Decimal("91.53"))


def test_the_cap_binds_an_operator_whom_the_console_did_not_stop(office):
    (place,) = office.start(suppliers__1__cost=100)
    office.say(place, HUMAN, "We can do 91.54", "confirm")
    office.operate(place, operator.take_over)
    assert office.move(place, ACCEPT, veto=lambda terms: None).table.stage == "ended"


def test_an_operators_deal_over_the_threshold_still_waits_for_approval(office):
    (place,) = office.start(buyer__approval_threshold=5000)
    office.say(place, HUMAN, "We can do 80", "confirm")
    office.operate(place, operator.take_over)
    agreed = office.move(place, ACCEPT, None)
    assert office.result(place).outcome == "awaiting_approval"
    assert transcript_of(agreed).status == "The terms are agreed. No order has been placed yet."


def test_an_operator_needs_the_floor_the_turn_and_the_sanitizers_leave(office):
    (place,) = office.start()
    terms = office.room(place).table.opening.list_terms.at_price(80_00)
    with pytest.raises(InputError, match="Take the conversation over"):
        office.operate(place, operator.write, "Hello.")
    office.operate(place, operator.take_over)
    before = office.state()
    with pytest.raises(InputError, match="not our turn"):
        office.move(place, COUNTER, terms)
    with pytest.raises(InputError, match="sanitizer"):
        office.operate(place, operator.write, "We could go to 88.37.")
    assert office.state() == before


def test_a_deadlock_is_handed_off_and_not_again_at_the_hand_back(office):
    (place,) = office.start()
    stuck = office.say(place, *["We can do 100", "confirm"] * 3)
    assert (stuck.conversation.control.cause, stuck.table.step) == ("deadlock", 6)
    resumed = office.operate(place, operator.hand_back)
    assert (resumed.conversation.control, resumed.table.step) == (None, 7)


def test_the_agent_walks_out_only_once_an_operator_has_seen_the_case(office):
    (place,) = office.start(rounds=1)
    assert office.say(place, *["We can do 99", "confirm"] * 2).needs_operator
    assert office.operate(place, operator.hand_back).table.stage == "ended"


def test_a_human_can_be_asked_for_after_the_deal(office):
    (place,) = office.start(buyer__target_price=80)
    assert office.say(place, "Deal", "confirm", HUMAN).table.stage == "paid"
    with office.store() as store:
        assert [one.place for one in room.current(store)] == [place]
        office.operate(place, operator.hand_back)
        assert room.current(store) == []


def test_a_first_hold_plays_the_very_terms_that_were_confirmed(office):
    (place,) = office.start("vendor-rates")
    table = office.say(place, "No", "confirm").table
    assert table.terms_of(SUPPLIER) == [table.opening.list_terms]


def test_a_model_reads_when_one_is_named_and_its_failure_is_a_hand_off(office, monkeypatch):
    (place,) = office.start(suppliers__0__negotiator="{kind: person, reader: {model: small}}")
    answer = {"intent": "offer", "unclear": False, "unit_price": "93", "terms": []}
    with model_server(monkeypatch.setenv) as server:
        server.will(Says(json.dumps(answer | {"urgent": False, "mood": "neutral"})), Says("{"))
        assert prices(office.say(place, "95 or 93", "confirm"), SUPPLIER) == [93_00]
        assert office.say(place, "We can do 90").conversation.control.cause == "unread"


def test_a_counter_offer_that_a_model_takes_for_a_yes_gets_a_question(office, monkeypatch):
    (place,) = office.start(suppliers__0__negotiator="{kind: person, reader: {model: small}}")
    answer = {"intent": "accept", "unclear": False, "unit_price": "", "terms": []}
    with model_server(monkeypatch.setenv) as server:
        server.will(Says(answer | {"urgent": False, "mood": "neutral"}))
        screen = transcript_of(office.say(place, "Fine, 93 and we have a deal"))
    assert (screen.proposal, screen.lines[-1].text.endswith("propose a change?")) == (None, True)


def test_a_person_is_not_shown_as_making_a_move_that_code_made(office):
    (place,) = office.start()
    paid = office.say(place, "We can do 73", "confirm")
    moves = [(line.author, line.move) for line in transcript_of(paid).lines if line.move]
    assert paid.table.stage == "paid"
    assert moves == [("agent", "Offer"), ("person", "Offer"), ("agent", "Accepted")]
