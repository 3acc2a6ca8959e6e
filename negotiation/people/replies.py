"""What a short answer does. It answers what was last asked, and changes nothing that is shown."""

from negotiation.people.answers import Answer
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Proposed, Queried
from negotiation.reading.draft import Draft
from negotiation.reading.intents import ACCEPT_OR_CHANGE, ACCEPT_OR_PROPOSE
from negotiation.reading.reading import Intent
from protocol.rulebook import ACCEPT

_STILL_WAITS = (
    'I want to be sure what that answers, so nothing was sent. Write "confirm" if you mean what '
    'is shown here, or "cancel" to do something else.'
)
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
