"""What an operator may do in a conversation. Their moves meet the agent's guards."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from negotiation.people import slips
from negotiation.people.conversation import Conversation, quote
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Confirmed, HandedBack, Overruled, Ruled, Said, TakenOver
from negotiation.people.proposals import move_of
from negotiation.people.table import Table
from negotiation.text.sanitizer import Objection, objections
from protocol.errors import InputError
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, WALK_AWAY, Move, Side
from protocol.terms import Terms
from protocol.text import MAX_TEXT_CHARACTERS, clean

Veto = Callable[[Terms], str | None]
"""Names the buyer's limit that terms are over. The console shows operators those limits."""

_KEPT = "Nothing was sent, and it is still our turn."


class Plan(Struct, frozen=True):
    """An operator's move as the rules will play it. One with `warnings` is confirmed first."""

    move: Move
    terms: Terms | None
    warnings: tuple[str, ...] = ()


def take_over(turn: ConversationTurn, name: str) -> None:
    if turn.conversation.operator != name:
        turn.add(TakenOver, name)
        turn.say("A colleague has joined, and will take it from here.")


def can_hand_back(conversation: Conversation, table: Table) -> bool:
    if table.turn is table.side:
        return not conversation.conditions
    return table.turn is None or not conversation.bars_agent(table.step)


def hand_back(turn: ConversationTurn, name: str) -> None:
    if not can_hand_back(conversation := turn.conversation, turn.table):
        if (remarks := conversation.remarks) and not conversation.conditions:
            raise InputError(
                f"They wrote {quote(remarks)}, and have not said whether that is a condition. "
                "Wait for their answer, or make the move that is due."
            )
        raise InputError(
            "The agent cannot weigh their conditions, or take an offer that was made on them. "
            "Decline the conditions and make any move that is due, or see this one through."
        )
    if conversation.control is not None:
        turn.add(HandedBack, name)
        turn.say("My colleague has handed this back to me.")


def objections_to(turn: ConversationTurn, name: str, text: str) -> list[Objection]:
    """What the sanitizer would warn an operator of in this message."""
    _check_control(turn.conversation, name)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"That is over {MAX_TEXT_CHARACTERS:,} characters. Send a shorter message."
        )
    if not (text := clean(text)):
        raise InputError("Write a message first.")
    facts = turn.table.facts()
    return list(dict.fromkeys(objections(text, replace(facts, names=(*facts.names, name)))))


def write(turn: ConversationTurn, name: str, text: str, overrule: bool = False) -> None:
    """Send a message. One that the sanitizer objects to needs `overrule`, which is recorded."""
    if words := tuple(one.words for one in objections_to(turn, name, text)):
        if not overrule:
            raise InputError(f"The sanitizer objects to {quote(words)}. Nothing was sent.")
        turn.add(Overruled, name, words)
    turn.add(Said, "operator", clean(text))


def can_move(conversation: Conversation, table: Table) -> bool:
    """Without a stake, the other seat is not run by an agent of ours."""
    if conversation.stake is None or conversation.move_for_agent(table.step):
        return False
    return table.turn is table.agents_side


def can_agree(conversation: Conversation) -> bool:
    """Nobody agrees to a condition for another person, or for an agent that others run."""
    return conversation.awaits_ruling and conversation.stake is not None


def rule(turn: ConversationTurn, name: str, agreed: bool) -> None:
    """Agree to all the person's conditions, or decline them all, and tell them which."""
    conversation, table = turn.conversation, turn.table
    _check_control(conversation, name)
    is_playing = table.turn is None or conversation.confirmed("person", table.step)
    if is_playing or not (can_agree(conversation) if agreed else conversation.conditions):
        raise InputError("No condition waits for that answer, so nothing was sent.")
    quoted, offer = quote(conversation.conditions), turn.held
    turn.withdraw()
    turn.add(Ruled, name, agreed)
    if agreed:
        turn.say(
            f"My colleague agrees to the condition in {quoted}, and it goes with any deal that we "
            "make here. That settles no price or rate."
        )
        turn.show_again(offer)
    else:
        turn.say(f"My colleague declines {quoted}. Whatever you confirm from now on is without it.")


def plan(turn: ConversationTurn, name: str, move: Move, terms: Terms | None, veto: Veto) -> Plan:
    """Refuses a slip, and any move that a guard would answer by ending the negotiation."""
    conversation, table = turn.conversation, turn.table
    _check_control(conversation, name)
    if not can_move(conversation, table):
        raise InputError("It is not our turn, so nothing was sent.")
    if move is WALK_AWAY:
        return Plan(move, None, ("This ends the negotiation, and it cannot be reopened.",))
    if conversation.awaits_ruling:
        raise InputError(f"Agree to their conditions or decline them first. {_KEPT}")
    if table.closing and move is not ACCEPT:
        raise InputError("The rounds are over. Accept their last offer, or walk away.")
    doubts = _doubts(terms, table) if move is COUNTER and terms else []
    move, terms = _as_played(move, terms, table)
    if move is ACCEPT and turn.step.declined:
        raise InputError(f"Their offer came with conditions that were declined. {_KEPT}")
    side = table.agents_side
    _check_limits(conversation, side, terms, veto)
    if slips.is_over_reservation(conversation.stake, side, terms):
        doubts.append("That is over our reservation price.")
    if move is ACCEPT:
        doubts += [f"They also wrote {quote([one])}." for one in conversation.remarks]
        doubts.append(
            "This cannot be taken back, and a deal that needs no approval is paid at once."
        )
    elif conversation.conditions:
        doubts.append("They can accept this offer together with their conditions.")
    return Plan(move, terms, tuple(doubts))


def move(turn: ConversationTurn, plan: Plan) -> None:
    turn.add(Confirmed, "operator", plan.move, plan.terms)


def _check_limits(conversation: Conversation, side: Side, terms: Terms, veto: Veto) -> None:
    if side is BUYER and (limit := veto(terms)):
        raise InputError(f"That is over our {limit.replace('_', ' ')}. {_KEPT}")
    if problem := slips.ruled_out(conversation.stake, side, terms):
        raise InputError(f"{problem} {_KEPT}")


def _as_played(move: Move, typed: Terms | None, table: Table) -> tuple[Move, Terms]:
    if move is ACCEPT:
        if not (theirs := table.terms_of(table.side)):
            raise InputError("They have made no offer to accept.")
        return ACCEPT, theirs[-1]
    if (terms := table.last(table.agents_side) if move is HOLD else typed) is None:
        raise InputError("We have made no offer to hold. Send one.")
    return move_of(terms, table, table.agents_side)


def _doubts(typed: Terms, table: Table) -> list[str]:
    price, ours = typed.unit_price_minor, table.last(table.agents_side)
    far = f"{format_money(price, table.opening.currency)} each is far from the prices on the table."
    if slips.strays(price, table, slips.ABSURD):
        raise InputError(f"{far} Check the figure. {_KEPT}")
    if slips.strays(price, table, slips.ODD):
        return [far]
    given = price - ours.unit_price_minor if ours else 0
    is_backwards = given < 0 if table.agents_side is BUYER else given > 0
    return ["That price goes back on our last offer."] if is_backwards else []


def _check_control(conversation: Conversation, name: str) -> None:
    if conversation.operator != name:
        raise InputError("Take the conversation over first.")
