"""A stranger that is a way to concede, a way to accept and a way to leave.

Prices here are shares of the member's *room*: 0 is its opening price, and 1 is its limit. So the
other side's offers begin above 1, and fall as that side concedes.
"""

from msgspec import Struct

from negotiation.strategies.tactic import direction, position, progress, propose
from negotiation.view import Decision, View
from protocol.seeds import happens


class Spot:
    """A view, in shares of the room."""

    __slots__ = ("_room", "given", "offer", "time", "view")

    def __init__(self, view: View, room: int) -> None:
        self.view, self._room = view, room
        self.time = progress(view)
        self.given = (position(view) - view.opening_minor) / room
        self.offer = self.offered(0)

    def offered(self, ago: int) -> float:
        """Their offer so many rounds ago, or their first."""
        offers = self.view.their_offers
        price = offers[max(len(offers) - 1 - ago, 0)].worth_minor
        return (price - self.view.opening_minor) / self._room

    def received(self, rounds: int, ago: int = 0) -> float:
        """What they conceded over so many rounds, ending `ago`."""
        return self.offered(ago + rounds) - self.offered(ago)

    def chance(self, chance: float) -> bool:
        view = self.view
        return happens(chance, view.seed, view.counterparty, str(view.round))


class Habit(Struct, frozen=True, kw_only=True):
    keep: float = 0.0
    """The share of its room that its own offers never give."""
    slack: float = 0.0
    """How far short of its own offer it accepts one."""
    settles: bool = False
    """Whether it takes any offer within its limit in the last round."""

    def gives(self, spot: Spot) -> float:
        raise NotImplementedError

    def takes(self, spot: Spot) -> float:
        """The most that it accepts, besides what it offers."""
        return 0.0

    def leaves(self, spot: Spot) -> bool:
        return False

    def decide(self, view: View) -> Decision:
        sign = direction(view)
        room = view.limit_minor - view.opening_minor
        if not view.their_offers or view.closing or sign * room <= 0:
            return propose(view, view.opening_minor)
        spot = Spot(view, room)
        given = max(min(self.gives(spot), 1 - self.keep), spot.given)
        is_settling = self.settles and view.round == view.rounds
        if spot.offer <= min(max(given + self.slack, self.takes(spot), is_settling), 1):
            return Decision.accept()
        if self.leaves(spot):
            return Decision.walk_away()
        return propose(view, view.opening_minor + round(given * room))
