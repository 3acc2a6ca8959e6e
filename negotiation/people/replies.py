"""Replies to messages that are no move: short answers, which go to the last question, and talk."""

import re

from negotiation.people import enquiries
from negotiation.people.answers import Answer
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Proposed, Queried, Remarked
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.intents import ACCEPT_OR_CHANGE, ACCEPT_OR_PROPOSE
from negotiation.reading.reading import Intent, Mood, Reading
from protocol.rulebook import ACCEPT

_STILL_WAITS = (
    'I want to be sure what that answers, so nothing was sent. Write "confirm" if you mean what '
    'is shown here, or "cancel" to do something else.'
)
_HELP = "You can {}, ask about the order, or ask for a human."
_GREETING = re.compile(r"(?:hi|hello|hey|good \w+)\b\W*\w*\W*$", re.IGNORECASE)
_WHICH = 'Write "accept" to take our offer, or give your own price.'


def to_proposal(
    turn: ConversationTurn, answer: Answer | None, number: int, proposed: Proposed
) -> None:
    """A yes or a no is to the proposal only while nothing else has been asked."""
    asked_last = not turn.conversation.spoke_since_proposal
    is_to_operator = turn.conversation.operator_may_have_asked
    is_yes = answer is Answer.YES or (answer is Answer.DEAL and proposed.move is ACCEPT)
    is_yes = is_yes and not proposed.doubted
    if answer is Answer.CONFIRM or (is_yes and asked_last and not is_to_operator):
        turn.confirm(number)
    elif answer is Answer.NO and not is_to_operator:
        turn.drop()
    else:
        ask_again(turn, proposed)


def ask_again(turn: ConversationTurn, proposed: Proposed) -> None:
    turn.say(_STILL_WAITS)
    turn.conversation.add(proposed)


def to_query(turn: ConversationTurn, answer: Answer, query: Queried) -> None:
    if answer is Answer.YES:
        turn.set_conditions("", Draft())
    elif answer is Answer.NO:
        turn.clear_remarks(query.intent)
    else:
        turn.ask_about_remarks(query.intent, turn.draft)


def was_asked_to_accept(turn: ConversationTurn) -> bool:
    said = turn.conversation.our_last
    return said is not None and said.text in (ACCEPT_OR_CHANGE, ACCEPT_OR_PROPOSE, _WHICH)


def otherwise(turn: ConversationTurn, answer: Answer) -> None:
    """With nothing to confirm, a yes or a no is to our offer only if that was our last word."""
    said = turn.conversation.our_last
    if turn.conversation.operator_may_have_asked or not turn.is_open:
        if turn.is_open and answer is not Answer.NO:
            turn.say_it_is_no_move()
    elif turn.draft != Draft():
        if answer is Answer.NO:
            turn.drop()
        elif was_asked_to_accept(turn):
            turn.say(_WHICH)
        else:
            turn.propose(Intent.OFFER, Draft())
    elif answer is Answer.NO:
        turn.propose(Intent.HOLD, Draft())
    elif answer is Answer.YES and (said is None or said.step != turn.table.step):
        turn.propose(Intent.ACCEPT, Draft(), guessed=True)
    else:
        turn.say_it_is_no_move()


def to_talk(turn: ConversationTurn, text: str, reading: Reading) -> None:
    """With an operator there, it is theirs to answer, unless an offer hangs on it."""
    conversation, remarks = turn.conversation, reading.remarks
    if not remarks and set(reading.partial.unsettled) - {PRICE}:
        # The question about this term goes unasked, and the wish must not go with it.
        remarks = (conversation.last_words,)
        turn.add(Remarked, remarks)
    may_ask = conversation.operator is None or turn.draft != Draft()
    if not remarks and enquiries.is_beyond_haggling(text):
        enquiries.refer(turn, text)
        return
    has_replied = turn.has_replied
    is_courtesy = not remarks and (reading.mood is Mood.WARM or _GREETING.match(text))
    # After an answer, or a call for an operator, remarks are asked about at their next move.
    can_wait = turn.is_open and (has_replied or (not is_courtesy and turn.miss()))
    if remarks and may_ask and turn.table.stage != "ended" and not can_wait:
        turn.ask_about_remarks(Intent.NONE, turn.draft)
    elif conversation.agent_has_floor and not has_replied:
        turn.say(acknowledgement(reading) + _how_it_stands(turn))


def _how_it_stands(turn: ConversationTurn) -> str:
    table = turn.table
    if not turn.is_open:
        return "You can still ask about the order, or ask for a human."
    if not (ours := table.terms_of(table.agents_side)):
        return _HELP.format("name your price")
    choices = "accept it" if table.closing else "accept it, name your own price"
    return f"Our offer is {table.spell(ours[-1])}. {_HELP.format(choices)}"


def acknowledgement(reading: Reading) -> str:
    """Fixed sentences, since the person's own words are never echoed as the agent's."""
    if reading.mood is Mood.FRUSTRATED:
        return "I am sorry that this has been frustrating. "
    if reading.constraints:
        return "Thank you for explaining. "
    return "I understand that time is short. " if reading.urgent else ""
