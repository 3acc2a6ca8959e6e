"""What an operator may do in a conversation. Their words and moves meet the agent's guards."""

from msgspec.structs import replace

from negotiation.people.conversation import Confirmed, Conversation, HandedBack, Said, TakenOver
from negotiation.people.table import Table
from negotiation.sanitizer import objection
from protocol.errors import InputError
from protocol.rulebook import ACCEPT, COUNTER, HOLD, Move
from protocol.terms import Terms

_OBJECTIONS = {
    "too_long": "it is too long",
    "figure": "it has a figure or a number word that is not on the table. Put figures in an offer",
    "arithmetic": "it has a sum or a percentage. Put figures in an offer",
    "limit_talk": "it speaks of limits, costs or approval",
    "promise": "it speaks of a term that is not in our offer",
    "unknown_word": "it has a word or a name that the sanitizer does not know. Try plainer words",
}


def take_over(conversation: Conversation, table: Table, name: str, now: int) -> None:
    if conversation.operator != name:
        told = Said(now, table.step, "agent", "A colleague has joined, and will take it from here.")
        conversation.entries += [TakenOver(now, table.step, name), told]


def hand_back(conversation: Conversation, table: Table, name: str, now: int) -> None:
    if conversation.control is not None:
        told = Said(now, table.step, "agent", "My colleague has handed this back to me.")
        conversation.entries += [HandedBack(now, table.step, name), told]


def write(conversation: Conversation, table: Table, name: str, now: int, text: str) -> None:
    _check_control(conversation, name)
    if not (text := " ".join(text.split())):
        raise InputError("Write a message first.")
    facts = table.facts()
    if (refusal := objection(text, replace(facts, names=(*facts.names, name)))) is not None:
        why = _OBJECTIONS.get(refusal, "it has unusual characters or repetition")
        raise InputError(f"The sanitizer stopped this message, because {why}.")
    conversation.entries.append(Said(now, table.step, "operator", text))


def can_move(conversation: Conversation, table: Table) -> bool:
    """Without a stake, the other seat is not run by an agent of ours."""
    if conversation.stake is None or conversation.confirmed("operator", table.step):
        return False
    return table.turn is table.agents_side


def move(
    conversation: Conversation, table: Table, name: str, now: int, move: Move, terms: Terms | None
) -> None:
    _check_control(conversation, name)
    if not can_move(conversation, table):
        raise InputError("It is not our turn, so nothing was sent.")
    if table.closing and move in (COUNTER, HOLD):
        raise InputError("The rounds are over. Accept their last offer, or walk away.")
    if move is ACCEPT and not table.terms_of(table.side):
        raise InputError("They have made no offer to accept.")
    conversation.entries.append(Confirmed(now, table.step, "operator", move, terms))


def _check_control(conversation: Conversation, name: str) -> None:
    if conversation.operator != name:
        raise InputError("Take the conversation over first.")
