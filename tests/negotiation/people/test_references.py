import pytest
from msgspec.structs import replace

from negotiation.people.conversation import Conversation
from negotiation.people.entries import Said
from negotiation.people.supervisor import Say, Supervisor
from protocol.rulebook import ACCEPT, COUNTER, HOLD
from tests.negotiation.people.test_supervisor import BID, LISTED, TABLE

ASK = LISTED.at_price(98_00).with_options({"sales_accrual": "3%"})
PAST = LISTED.at_price(91_00).with_options({"markdown": "3%"})
BIDS_ACCRUALS = {name: one for name, one in BID.options.items() if name.endswith("accrual")}
(FIRST,) = TABLE.offers
LATER = replace(TABLE, offers=(FIRST, replace(FIRST, terms=ASK), FIRST))


def told(*messages, past=PAST):
    supervisor = Supervisor(Conversation(), LATER, 0, last_deal=lambda: past)
    for message in messages:
        supervisor.take(Say(message))
    return supervisor.conversation


@pytest.mark.parametrize(
    ("messages", "move", "terms"),
    [
        (["your rates"], COUNTER, BID.at_price(98_00)),
        (["Your terms are fine"], COUNTER, BID.at_price(98_00)),
        (["our price, your rates"], COUNTER, BID.at_price(98_00)),
        (["96", "our price, your rates"], COUNTER, BID.at_price(96_00)),
        (["I can do 95 with your rates"], COUNTER, BID.at_price(95_00)),
        (["your price but our rates"], COUNTER, ASK.at_price(80_00)),
        (["your markdown is ok"], COUNTER, ASK.with_options({"markdown": "4%"})),
        (["keep your accruals, 97"], COUNTER, ASK.at_price(97_00).with_options(BIDS_ACCRUALS)),
        (["ok on the rates, 96"], COUNTER, BID.at_price(96_00)),
        (["96", "rates are fine but make it 95"], COUNTER, ASK.at_price(95_00)),
        (["We will take your rates if you accept our price"], COUNTER, BID.at_price(98_00)),
        (["Agreed at your price"], ACCEPT, BID),
        (["we can live with your rates at 96"], COUNTER, BID.at_price(96_00)),
        (["just the usual"], COUNTER, PAST),
        (["as you proposed"], ACCEPT, BID),
        (["We accept your terms"], ACCEPT, BID),
        (["96", "back to my last offer"], HOLD, ASK),
        (["same as before"], HOLD, ASK),
        (["Same as last time"], COUNTER, PAST),
        (["same price as last time"], COUNTER, ASK.at_price(91_00)),
        (["93, rates as last time"], COUNTER, PAST.at_price(93_00)),
    ],
)
def test_a_reference_is_shown_as_the_terms_that_it_points_at(messages, move, terms):
    _, proposed = told(*messages).at(3).pending
    assert (proposed.move, proposed.terms) == (move, terms)


@pytest.mark.parametrize(
    "message",
    [
        "not at your rates",
        "your rates are too steep",
        "what are your rates",
        "the rates are not fine",
        "your rates if you take 500",
        "95, your rates, but they are B-grade",
        "it cannot be the same as last time",
    ],
)
def test_a_reference_that_is_not_taken_up_changes_no_terms(message):
    pending = told(message).at(3).pending
    assert pending is None or pending[1].move is HOLD


def test_a_remark_beside_a_reference_is_quoted_as_it_was_written():
    message = "95 with your rates. They're Unglazed"
    assert told(message).remarks == (message,)


def test_with_no_earlier_deal_the_figure_is_asked_for():
    assert "no record" in told("same as last time", past=None).all(Said)[-1].text
    assert told("same as last time", "92", past=None).at(3).pending[1].terms == ASK.at_price(92_00)
