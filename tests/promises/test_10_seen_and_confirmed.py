"""Nobody is bound to terms that they did not see and confirm."""

import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from higgle.operations.conversations.transcript import transcript_of
from negotiation.people import operator
from negotiation.people.conversation import Conversation, SinceLastOffer
from negotiation.reading import coded
from protocol.errors import InputError
from protocol.rulebook import ACCEPT, HOLD
from tests.higgle.people.office import Office

OFFERS = {
    "97 each": "$97.00",
    "86, how many?": "$86.00",
    "I can do 86": "$86.00",
    "how about $74?": "$74.00",
}
CONDITIONS = ("74, but they are B-grade", "only if you take 500", "They come without buttons")
NEVER = property(lambda _: False, lambda *_: None)
YESES, CONFIRM = ("ok", "yes", "sure"), "confirm"
ACCEPTANCES = ("deal", "We accept your offer")
OTHERS = ("no", "cancel", "sounds good", "Yes, 100 units", "yes, your price", "9100", "Why?")
ASKS, ACCEPTS, HOLDS, AGREES, DECLINES, LEAVES = DEEDS = range(6)

any_message = st.sampled_from([*OFFERS, *CONDITIONS, *YESES, *ACCEPTANCES, *OTHERS, *DEEDS])
# Half are followed by an answer, or few would come to a deal.
any_steps = st.lists(
    st.tuples(any_message) | st.tuples(any_message, st.sampled_from([*YESES, CONFIRM])),
    min_size=2,
    max_size=7,
).map(lambda groups: [step for group in groups for step in group])


class Witness:
    """Watches the vendor's screen and keyboard, and knows nothing of how messages are read."""

    def __init__(self, office):
        self.office = office
        (self.place,) = office.start(suppliers__0__cost=60, suppliers__1__cost=100)
        self.confirmed = None
        self.price = None
        self.wants_to_accept = self.was_asked = self.has_condition = False

    def screen(self):
        return transcript_of(self.office.room(self.place))

    def vendor_writes(self, text):
        before = self.screen()
        self.office.say(self.place, text)
        after = self.screen()
        if text == "no" and "set a condition" in before.lines[-1].text:
            self.has_condition &= "condition waits" in after.status or self.is_ruled_on(after)
        if made := moves(after, "person")[len(moves(before, "person")) :]:
            self.check_move(text, before.proposal, *made)
            answered = moves(after, "agent") != moves(before, "agent")
            assert not (self.has_condition and answered), "the agent took up a conditional offer"
        self.price = OFFERS.get(text, self.price)
        self.wants_to_accept = text in ACCEPTANCES or (self.wants_to_accept and text not in OFFERS)
        self.has_condition |= text in CONDITIONS and before.state == "your_turn"

    def check_move(self, text, shown, made):
        assert shown is not None, "a move was made that was not shown"
        assert set(made.terms) <= set(shown.terms), "the move is not the one shown"
        is_answer = text in (*YESES, "deal") and not self.was_asked
        assert text == CONFIRM or is_answer, "the move was not confirmed"
        if shown.question.startswith("Accept") and self.price and text != CONFIRM:
            meant = self.wants_to_accept or dict(made.terms)["Unit price"] >= self.price
            assert meant, "a yes swapped their offer for an acceptance"
        assert not self.has_condition or "Condition" in dict(shown.terms), "a condition was dropped"
        self.confirmed, self.price = dict(shown.terms), None
        self.wants_to_accept = self.was_asked = False

    def is_ruled_on(self, screen):
        return any("colleague agrees" in line.text for line in screen.lines)

    def operator_does(self, deed):
        office, place = self.office, self.place
        office.operate(place, operator.take_over)
        with suppress(InputError):
            if deed == ASKS:
                office.operate(place, operator.write, "Are you still there?")
                self.was_asked = True
            elif deed in (ACCEPTS, HOLDS):
                office.move(place, ACCEPT if deed == ACCEPTS else HOLD)
            elif deed in (AGREES, DECLINES):
                office.operate(place, operator.rule, deed == AGREES)
                self.has_condition &= deed == AGREES
            else:
                office.operate(place, operator.hand_back)


def moves(screen, author):
    return [line for line in screen.lines if line.move and line.author == author]


def check(steps):
    """Returns the total that was paid, if any."""
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patches:
        witness = Witness(Office(Path(folder), patches, lambda: int(time.time())))
        for step in steps:
            (witness.vendor_writes if isinstance(step, str) else witness.operator_does)(step)
        payment = witness.office.result(witness.place).payment
    if payment is not None:
        assert f"${payment.paid:,.2f}" == witness.confirmed["Total"]
    return payment and payment.paid


@settings(max_examples=30)
@given(any_steps)
@example(["97 each", "sounds good", "ok", "yes", "yes"])
@example(["only if you take 500", "how about $74?", "yes", LEAVES, DECLINES, LEAVES, ACCEPTS])
def test_whatever_binds_a_vendor_was_shown_to_them_and_confirmed(steps):
    check(steps)


def test_a_vendor_who_confirms_is_paid_what_they_saw():
    assert check(["I can do 86", "ok", ASKS, "how about $74?", CONFIRM, ACCEPTS]) == 7400


@pytest.mark.parametrize(
    ("module", "guard", "stand_in", "steps", "fault"),
    [
        (
            SinceLastOffer,
            "had_other_than",
            lambda *_: False,
            ["97 each", "yes, your price", "ok"],
            "swap",
        ),
        (Conversation, "operator_may_have_asked", NEVER, [ASKS, "97 each", "yes"], "not conf"),
        (coded, "accounted", lambda reading, *_: reading, [CONDITIONS[0], "yes"], "dropped"),
    ],
)
def test_without_its_guard_the_promise_is_broken(
    monkeypatch, module, guard, stand_in, steps, fault
):
    check(steps)
    monkeypatch.setattr(module, guard, stand_in)
    with pytest.raises(AssertionError, match=fault):
        check(steps)
