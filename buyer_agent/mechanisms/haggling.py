"""Haggling: the buyer's negotiator bargains with every supplier, a round at a time."""

from collections.abc import Sequence

from msgspec.structs import replace

from buyer_agent.mechanisms.mechanism import Mechanism
from buyer_agent.needs import Decide, Steps
from buyer_agent.negotiation import (
    ENDED,
    LEAVING,
    SENT,
    TO_MOVE,
    WAITING,
    Negotiation,
    exchange,
)
from negotiation.failures import CRASHED
from negotiation.view import NegotiatorFailure, Offer
from protocol.rulebook import BUYER


class Haggling(Mechanism, frozen=True):
    """An agreed offer waits while the others go on, so the quickest supplier has no advantage."""

    def reach(self, negotiations: Sequence[Negotiation]) -> Steps[NegotiatorFailure | None]:
        if not _is_mid_round(negotiations):
            yield from exchange(negotiations)
        while (need := _next_round(negotiations)).views:
            for one, decided in zip(need.negotiations, (yield need), strict=True):
                failure = one.follow(decided)
                if failure is not None and failure.cause == CRASHED:
                    return failure
            yield from exchange(negotiations)
        return None


def _is_mid_round(negotiations: Sequence[Negotiation]) -> bool:
    """Whether a restart finds only some of a round's moves made.

    The rest must be made before any is sent, or they would see replies that they never should have.
    """
    ahead = max([n.seat.session.round for n in negotiations if n.standing is SENT], default=0)
    return ahead > 0 and any(
        one.seat.session.round < ahead for one in negotiations if one.standing is TO_MOVE
    )


def _next_round(negotiations: Sequence[Negotiation]) -> Decide:
    """Those where the buyer is to move, each with a view of the same rival offers."""
    asks: list[Offer] = []
    playing, places = [], []
    for one in negotiations:
        standing, offers = one.standing, one.seat.their_offers
        if standing is TO_MOVE:
            playing.append(one)
            places.append((one.seat, len(asks), len(asks) + bool(offers)))
        if offers and standing is not ENDED and standing is not LEAVING:
            asks.append(_overtaken(one) if standing is WAITING else offers[-1])
    rivals = tuple(asks)
    return Decide(playing, [seat.view(rivals[:own] + rivals[rest:]) for seat, own, rest in places])


def _overtaken(one: Negotiation) -> Offer:
    """A waiting negotiation's last ask. Once the buyer has answered it, it cannot be taken."""
    ask = one.seat.their_offers[-1]
    return replace(ask, expires_at=-1) if one.seat.session.acts[-1].sender is BUYER else ask
