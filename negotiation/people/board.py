"""The one state that the supervisor, the engine and the operator share, and the advice on it.

It is the agent's own. Amounts are its price-equivalents for one unit, so rates and prices add up.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from negotiation.people.conversation import Stake
from negotiation.reading.reading import Mood
from protocol.rulebook import BUYER, Side
from protocol.terms import Terms

_LAST_ROUNDS = 2


class Board(Struct, frozen=True):
    """`theirs` begins with a supplier's list terms, since that was its first position."""

    side: Side
    rounds: int
    stake: Stake
    ours: Sequence[Terms]
    theirs: Sequence[Terms]
    urgent: bool = False
    mood: str = ""

    @property
    def direction(self) -> int:
        """The sign of our concessions."""
        return 1 if self.side is BUYER else -1

    @property
    def our_minor(self) -> int:
        return self.stake.equivalent(self.ours[-1]) if self.ours else self.stake.opening_minor

    @property
    def their_minor(self) -> int | None:
        return self.stake.equivalent(self.theirs[-1]) if self.theirs else None

    @property
    def distance_minor(self) -> int | None:
        theirs = self.their_minor
        return None if theirs is None else max(self.direction * (theirs - self.our_minor), 0)

    @property
    def our_concessions(self) -> list[int]:
        return self._steps(self.ours, self.direction)

    @property
    def their_concessions(self) -> list[int]:
        return self._steps(self.theirs, -self.direction)

    @property
    def share_closed(self) -> float:
        """Of the distance that there was at the start."""
        given = max(sum(self.our_concessions) + sum(self.their_concessions), 0)
        if self.distance_minor is None:
            return 0.0
        return given / (given + self.distance_minor) if self.distance_minor else 1.0

    @property
    def rounds_left(self) -> int:
        """Our moves still to make."""
        return self.rounds - len(self.ours)

    @property
    def acceptable(self) -> dict[str, list[str]]:
        """For each term that we care about, the options that we could take, our favourite first."""
        worths = self.stake.valuation.worths if self.stake.valuation else {}
        return {name: sorted(own, key=lambda o: -own[o]) for name, own in worths.items()}

    @property
    def deal_breakers(self) -> list[str]:
        """The terms on which their position is one that no price would make up for."""
        options = self.theirs[-1].options if self.theirs else None
        ranges = self.acceptable.items()
        return [name for name, own in ranges if options and options.get(name) not in own]

    @property
    def is_within_reach(self) -> bool:
        """Whether we could take their position as it stands."""
        theirs = self.their_minor
        if theirs is None or self.deal_breakers:
            return False
        return self.direction * (self.stake.limit_minor - theirs) >= 0

    def _steps(self, positions: Sequence[Terms], sign: int) -> list[int]:
        values = map(self.stake.equivalent, positions)
        return [sign * (after - before) for before, after in pairwise(values)]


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
