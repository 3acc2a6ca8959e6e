"""A person takes back a condition of their own: in so many words, and then confirmed."""

import re

from negotiation.people.answers import Answer
from negotiation.people.conversation import quote
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Withdrawing, Withdrawn
from negotiation.reading.draft import Draft
from negotiation.reading.patterns import either, phrases
from negotiation.reading.wording import plain

_CONDITION = either("conditions?; requirements?; provisos?; strings(?: attached)?; remarks?")
_TAKES_BACK = phrases(rf"""
    withdraw(?:n|ing)?; retract(?:ed)?; tak(?:e|ing)(?= (?:\w+ ){{0,2}}back); drop(?:ped|ping)?
    forget; remove; waive; scrap; scratch; strike; ignore; disregard; never ?mind; cancel
    (?:no|not|never|without)(?: meant?| intend(?:ed)?| set)?(?= (?:\w+ ){{0,3}}{_CONDITION}\b)
    unconditional(?:ly)?
""")
_POINTS_AT_IT = phrases(rf"{_CONDITION}; it; that; this; those; said; wrote; unconditional(?:ly)?")
_PADDING = phrases(r"""
    i; we; am; is; are; was; will; would; do; did; have; like; want; wish; to; hereby; please; just
    a; an; any; as; the; my; our; all; of; about; back; what; there; last; earlier; previous; then
    ok; okay; fine; actually; let; me; us; you; can; part; bit
""")
_TOPIC = re.compile(rf"\b{_CONDITION} (?:about|on|regarding) ((?:the )?[a-z]+(?: [a-z]+)?)$")
_PIECES = re.compile(r"((?:[;:!?\n]|[.,](?!\d)| - | and | but | (?=without ))+)")


def withdrawable(turn: ConversationTurn) -> tuple[str, ...]:
    """Not one that an operator's move, or a deal, has been made on: it may be in their favour."""
    own = (one for one in turn.conversation.conditions if one not in turn.conversation.built_on)
    return tuple(dict.fromkeys((*turn.step.declined, *own)))


def split(text: str, conditions: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """The conditions that a message takes back, and the rest of it, which has still to be read."""
    pieces = _PIECES.split(text)
    taken: tuple[str, ...] = ()
    rest = ""
    for piece, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if found := _taken_back(plain(piece).strip(), conditions):
            taken += found
        elif not _PADDING.fullmatch(plain(piece).strip()):
            rest += piece + mark
    return tuple(dict.fromkeys(taken)), rest.strip(" ,.")


def is_one(text: str) -> bool:
    """Whether the whole message takes back a condition, though none may stand."""
    taken, rest = split(text, ("",))
    return bool(taken and not rest and re.search(_CONDITION, plain(text)))


def _taken_back(clause: str, conditions: tuple[str, ...]) -> tuple[str, ...]:
    """Any word of its own must be one of the condition's, so that it can bring in nothing new."""
    if len(_TAKES_BACK.findall(clause)) != 1:
        return ()
    if topic := _TOPIC.search(clause):
        about = _words(_PADDING.sub("", topic[1]))
        conditions = tuple(one for one in conditions if about <= _words(plain(one))) or conditions
        clause = clause[: topic.start(1)].rstrip().rpartition(" ")[0]
    named = _words(_PADDING.sub("", _POINTS_AT_IT.sub("", _TAKES_BACK.sub("", clause))))
    # "We withdraw" leaves the negotiation, and "drop it to 90" is an offer.
    is_aimed = named or _POINTS_AT_IT.search(clause) or clause == "withdraw"
    if not is_aimed or named & {"not", "offer"} or any(map(str.isdigit, named)):
        return ()
    return tuple(one for one in conditions if named <= _words(plain(one)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+|[^\x00-\x7f]", text))


def ask(turn: ConversationTurn, sentences: tuple[str, ...], offer: Draft) -> None:
    table = turn.table
    stands = None if turn.is_open or table.turn is None else table.last(table.side)
    binds = f" Your offer of {table.spell(stands)} could then be accepted." if stands else ""
    turn.ask(
        f"Do you withdraw every condition in {quote(sentences)}?{binds} "
        'Write "confirm" to go on without it, or "cancel" to keep it.',
        Draft(),
    )
    turn.add(Withdrawing, sentences, offer)


def answer(turn: ConversationTurn, given: Answer, asked: Withdrawing) -> None:
    if given in (Answer.CONFIRM, Answer.YES):
        turn.add(Withdrawn, asked.sentences)
        turn.say(f"You have withdrawn the condition in {quote(asked.sentences)}.")
        turn.resume()
        turn.show_again(asked.draft)
    elif given in (Answer.CANCEL, Answer.NO):
        turn.say("Nothing was withdrawn.")
    else:
        ask(turn, asked.sentences, asked.draft)
