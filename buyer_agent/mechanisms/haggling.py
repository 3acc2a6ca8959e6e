"""Haggling: the buyer's negotiator bargains with every supplier, a round at a time."""

from collections.abc import Sequence

from msgspec.structs import replace

from buyer_agent.mechanisms.mechanism import Mechanism
from buyer_agent.needs import Decide, Steps
from buyer_agent.negotiation import SENT, SUPPLIER_LEFT, TO_MOVE, Negotiation, exchange
from negotiation.failures import CRASHED
from negotiation.seat import Seat
from negotiation.view import NegotiatorFailure, Offer
from protocol.rulebook import BUYER


class Haggling(Mechanism, frozen=True):
    """An agreed offer waits while the others go on, so the quickest supplier has no advantage."""

    def reach(self, negotiations: Sequence[Negotiation]) -> Steps[NegotiatorFailure | None]:
        if not _is_mid_round(negotiations):
            yield from exchange(negotiations)
        are_alike = len({(one.seat.per, one.part) for one in negotiations}) < 2
        while (need := _next_round(negotiations, are_alike)).views:
            for one, decided in zip(need.negotiations, (yield need)):  # noqa: B905 (strict is slow)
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


def _next_round(negotiations: Sequence[Negotiation], are_alike: bool) -> Decide:
    """Those where the buyer is to move, each with a view of the rival offers for the same goods.

    Where some suppliers' prices are finer than others', each seat has a `per` of its own. One for
    the whole purchase would let any supplier change the figures of every negotiation.
    """
    asks: dict[Negotiation, Offer] = {}
    left_in: dict[object, int] = {}
    for one in negotiations:
        if not one.is_over:
            if offers := one.seat.their_offers:
                asks[one] = offers[-1] if one.wait is None else _overtaken(one)
        elif one.cause == SUPPLIER_LEFT:
            left_in[one.part] = max(one.seat.session.round, left_in.get(one.part, 0))
    playing, views = [], []
    for one in negotiations:
        if one.standing is TO_MOVE:
            seat, rivals = one.seat, asks.copy()
            rivals.pop(one, None)
            if not are_alike:
                rivals = {
                    other: _recounted(ask, other.seat, seat.per)
                    for other, ask in rivals.items()
                    if other.part == one.part and other.listing.did != one.listing.did
                }
            playing.append(one)
            left = left_in.get(one.part, 0)
            if left and _is_asked_again(one, negotiations):
                left = 0
            views.append(seat.view(tuple(rivals.values()), left))
    return Decide(playing, views)


def _is_asked_again(one: Negotiation, negotiations: Sequence[Negotiation]) -> bool:
    """Its rounds then begin anew, so those in which others left say nothing of it."""
    return any(other is not one and other.listing.did == one.listing.did for other in negotiations)


def _recounted(ask: Offer, seat: Seat, per: int) -> Offer:
    """Rounded up, so that a rival never seems cheaper than it is."""
    net = ask.net_minor if seat.valuation else ask.terms.total_minor
    return replace(ask, worth_minor=-(-ask.worth_minor * per // seat.per), net_minor=net)


def _overtaken(one: Negotiation) -> Offer:
    """A waiting negotiation's last ask. Once the buyer has answered it, it cannot be taken."""
    ask = one.seat.their_offers[-1]
    return replace(ask, expires_at=-1) if one.seat.session.acts[-1].sender is BUYER else ask
