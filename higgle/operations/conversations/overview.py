"""A conversation as an operator needs it told: how it stands, a summary, and the scoreboard."""

from msgspec import Struct

from higgle.operations.conversations.room import Room
from higgle.operations.conversations.transcript import label, price_label
from negotiation.people.board import Board
from negotiation.people.conversation import Conversation, quote
from negotiation.people.entries import Cause, HandedOff, Referred, Said, Withdrawn
from negotiation.people.table import Table
from protocol.money import Price, format_money
from protocol.options import as_number
from protocol.rulebook import BUYER
from protocol.terms import Terms

CAUSES: dict[Cause, str] = {
    "asked": "They asked for a human.",
    "deadlock": "The negotiation is deadlocked.",
    "outside_mandate": "They asked for something outside the agent's mandate.",
    "no_reason": "They asked why, and no shareable source answers it.",
    "unanswered": "They asked something that the order's facts do not answer.",
    "not_understood": "The agent could not understand them.",
    "unread": "The model that reads their messages failed.",
}


class TermRow(Struct, frozen=True):
    term: str
    ours: str
    theirs: str
    acceptable: str = ""
    breaks_deal: bool = False


def standing(room: Room) -> str:
    if room.needs_operator:
        return "Needs an operator"
    if room.table.stage != "bargaining":
        return room.table.stage.capitalize()
    if room.conversation.operator:
        return f"With {room.conversation.operator}"
    return "The person's turn" if room.is_persons_turn else "Our turn"


def summary(room: Room) -> list[str]:
    table, conversation, board = room.table, room.conversation, room.board
    sentences = []
    if conversation.control and (hand_offs := conversation.all(HandedOff)):
        call = (
            conversation.control if isinstance(conversation.control, HandedOff) else hand_offs[-1]
        )
        sentences.append(f"{CAUSES[call.cause]} {call.detail}".strip())
    if conversation.control and conversation.agent_has_floor and table.turn:
        sentences.append("The agent goes on bargaining until someone takes over.")
    if questions := _open_questions(conversation):
        sentences.append(f"They wait for an answer to {quote(questions)}.")
    sentences += _conditions(conversation)
    if room.ending:
        sentences.append(f"They were told: {room.ending}")
    sentences.append(f"Round {table.round} of {table.opening.rounds}.")
    if theirs := table.last(table.side):
        sentences.append(f"They stand at {table.spell(theirs)}.")
    if board is not None and theirs and table.stage == "bargaining":
        sentences.append(f"That is {'within' if board.is_within_reach else 'beyond'} our limit.")
    if board is not None and room.constraints:
        sentences.append(f"Their constraints: {'; '.join(room.constraints)}")
    if places := [said.place for said in conversation.all(Said) if said.place]:
        sentences.append(f"The agent quoted {', '.join(dict.fromkeys(places))}.")
    if conversation.last_words:
        sentences.append(f"They last wrote: \u201c{conversation.last_words}\u201d")
    return sentences


def _open_questions(conversation: Conversation) -> list[str]:
    """Those passed on since an operator last wrote."""
    questions = []
    for entry in conversation.entries:
        if isinstance(entry, Referred):
            questions.append(entry.question)
        elif isinstance(entry, Said) and entry.author == "operator":
            questions.clear()
    return list(dict.fromkeys(questions))


def _conditions(conversation: Conversation) -> list[str]:
    sentences = []
    if conversation.conditions:
        state = "Not yet answered" if conversation.awaits_ruling else "Agreed to"
        quoted = quote(conversation.conditions)
        sentences.append(f"Their conditions, which the terms do not hold: {quoted}. {state}.")
    if conversation.remarks:
        quoted = quote(conversation.remarks)
        sentences.append(f"They have not said whether this is a condition: {quoted}.")
    if withdrawn := [one for entry in conversation.all(Withdrawn) for one in entry.sentences]:
        sentences.append(f"They withdrew the condition in {quote(withdrawn)}.")
    return sentences


def scoreboard(table: Table, board: Board) -> list[TermRow]:
    def money(amount_minor: Price | None) -> str:
        return "" if amount_minor is None else format_money(amount_minor, table.opening.currency)

    def option(terms: Terms | None, name: str) -> str:
        return ((terms and terms.option(name)) or "").replace("_", " ")

    ours, theirs = table.last(table.agents_side), table.last(table.side)
    prices = [money(terms.unit_price_minor if terms else None) for terms in (ours, theirs)]
    limit = f"{'up to' if board.side is BUYER else 'from'} {money(board.stake.limit_minor)}"
    if board.stake.valuation is None:
        return [TermRow("Unit price", prices[0], prices[1], limit)]
    terms = [
        TermRow(label(n), option(ours, n), option(theirs, n), _range(own), n in board.deal_breakers)
        for n, own in board.acceptable.items()
    ]
    net = TermRow("Net", money(board.our_minor), money(board.their_minor), limit)
    return [TermRow(price_label(table.opening.list_terms), prices[0], prices[1]), *terms, net]


def _range(options: list[str]) -> str:
    if len(options) > 2 and all(map(as_number, options)):
        return f"{options[0]} to {options[-1]}"
    return ", ".join(options).replace("_", " ")
