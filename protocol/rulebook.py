"""The rules of a negotiation, as one table that both parties follow.

A buyer talks to several suppliers at once and must end with one deal, so nothing it says while
bargaining binds it. Agreement takes two steps: the supplier makes a *firm* offer, for which it has
reserved stock, and the buyer's code accepts one firm offer by naming it and its hash.
"""

from enum import StrEnum


class Side(StrEnum):
    BUYER = "buyer"
    SUPPLIER = "supplier"


class Move(StrEnum):
    OFFER = "offer"
    COUNTER = "counter"
    HOLD = "hold"
    ACCEPT = "accept"
    WALK_AWAY = "walk_away"


class State(StrEnum):
    NEW = "new"
    BUYER_TURN = "buyer_turn"
    SUPPLIER_TURN = "supplier_turn"
    LAST_TURN = "last_turn"
    CONFIRMING = "confirming"
    FIRM = "firm"
    COMMITTED = "committed"
    ENDED = "ended"


# Plain names, because a look-up on an enum class costs more than most rules do.
BUYER, SUPPLIER = Side.BUYER, Side.SUPPLIER
OFFER, COUNTER, HOLD = Move.OFFER, Move.COUNTER, Move.HOLD
ACCEPT, WALK_AWAY = Move.ACCEPT, Move.WALK_AWAY
NEW, BUYER_TURN, SUPPLIER_TURN = State.NEW, State.BUYER_TURN, State.SUPPLIER_TURN
LAST_TURN, CONFIRMING, FIRM = State.LAST_TURN, State.CONFIRMING, State.FIRM
COMMITTED, ENDED = State.COMMITTED, State.ENDED

_EITHER_LEAVES = {(BUYER, WALK_AWAY): ENDED, (SUPPLIER, WALK_AWAY): ENDED}

# In the last round, a move that leads to SUPPLIER_TURN leads to LAST_TURN.
TRANSITIONS: dict[State, dict[tuple[Side, Move], State]] = {
    NEW: {
        (BUYER, OFFER): SUPPLIER_TURN,
        **_EITHER_LEAVES,
    },
    BUYER_TURN: {
        (BUYER, COUNTER): SUPPLIER_TURN,
        (BUYER, HOLD): SUPPLIER_TURN,
        (BUYER, ACCEPT): CONFIRMING,
        **_EITHER_LEAVES,
    },
    SUPPLIER_TURN: {
        (SUPPLIER, COUNTER): BUYER_TURN,
        (SUPPLIER, HOLD): BUYER_TURN,
        (SUPPLIER, ACCEPT): FIRM,
        **_EITHER_LEAVES,
    },
    LAST_TURN: {
        (SUPPLIER, COUNTER): FIRM,
        (SUPPLIER, HOLD): FIRM,
        (SUPPLIER, ACCEPT): FIRM,
        **_EITHER_LEAVES,
    },
    CONFIRMING: {
        (SUPPLIER, ACCEPT): FIRM,
        **_EITHER_LEAVES,
    },
    FIRM: {
        (BUYER, ACCEPT): COMMITTED,
        # Asks the supplier to renew a firm offer that lapsed, as when it waited for a person.
        (BUYER, HOLD): CONFIRMING,
        **_EITHER_LEAVES,
    },
    # An acceptance can reach the supplier after the offer lapsed. Its signed withdrawal is the
    # only proof that the buyer is free again.
    COMMITTED: {(SUPPLIER, WALK_AWAY): ENDED},
    ENDED: {},
}

MEANINGS = {
    OFFER: "The buyer's first price.",
    COUNTER: "A new price.",
    HOLD: "The same price again. It spends a round, and often means that a limit is near.",
    ACCEPT: "Take the other side's last terms. Only the buyer's code makes that binding.",
    WALK_AWAY: "End this negotiation for good.",
}

# The longest that A2CN allows.
OFFER_LIFETIME_SECONDS = 3600

# A2CN counts every offer as a round and allows 50. That is 24 of our rounds and one renewal.
MAX_WIRE_OFFERS = 50
MAX_WIRE_ROUNDS = 24


def max_offers(rounds: int) -> int:
    """How many offers one session may hold, renewals included."""
    return max(MAX_WIRE_OFFERS, 2 * rounds + 2)
