"""When to press, and when to give."""

from typing import Literal

from msgspec import Struct

from negotiation.people.board import Board
from negotiation.reading.reading import Mood

_LAST_ROUNDS = 2


class Advice(Struct, frozen=True):
    """`why` is for the operator, and is never sent."""

    stance: Literal["press", "match", "give"]
    why: str


def advise(board: Board) -> Advice:
    """The first rule that applies. Keeping a deal alive comes before improving it."""
    stake, theirs = board.stake, board.their_minor
    if theirs is None:
        return Advice("match", "They have named no terms yet.")
    if board.mood == Mood.FRUSTRATED:
        return Advice("give", "They sound frustrated, and may leave.")
    if board.rounds_left <= _LAST_ROUNDS:
        return Advice("give", "The rounds are running out.")
    if stake.best_rival_minor is not None and stake.best_rival_minor < theirs:
        return Advice("press", "A rival's offer is better than theirs.")
    if board.urgent:
        return Advice("press", "They are in a hurry.")
    precedent = stake.precedent_minor
    if precedent is not None and board.direction * (precedent - theirs) >= 0:
        return Advice("give", "Their terms are already as good as those of past deals.")
    if precedent is not None and board.direction * (board.our_minor - precedent) >= 0:
        return Advice("press", "We have already offered as much as in past deals.")
    return Advice("match", "Neither side has the upper hand.")
