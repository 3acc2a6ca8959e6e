"""Auctions: other ways to reach an agreed offer, in place of `bargaining`.

Code runs an auction, and not the buyer's negotiator. Every call still passes the mandate and the
rulebook, and the award and the gate follow as they do after haggling. A supplier's bid is its last
ask. Each step is read off the sessions, so an auction carries on after a restart.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct

from buyer_agent.bargaining import exchange
from buyer_agent.negotiation import Negotiation
from negotiation.seat import Choice
from protocol.rulebook import ACCEPT, COUNTER, HOLD, OFFER, State
from protocol.terms import Terms


class Auction(Struct, frozen=True):
    """The rules, and the range of costs, which is common knowledge among the bidders."""

    mechanism: str
    low_minor: int
    high_minor: int


async def run_auction(
    auction: Auction, negotiations: Sequence[Negotiation], concurrent: bool
) -> None:
    """Go on until the lowest bidder is agreed, all have ended, or one has yet to answer.

    The others stay open until the award releases them. If the winner falls out, run it again.
    """
    if auction.mechanism == "reverse-auction":
        await _run_clock(negotiations, concurrent)
    else:
        asked = [one for one in _live(negotiations) if not one.seat.my_offers]
        await _call(asked, _opening_minor, "A request for one sealed quote.", concurrent)
    while (live := _live(negotiations)) and not _awaited(live):
        best, *rest = sorted(live, key=_rank)
        if best.agreed:
            return
        if (price := _price_minor(auction, best, rest)) is None:
            best.leave("walked_away", "The bid is more than the buyer will pay.")
        else:
            _offer(best, price, f"The lowest bid wins, at the {auction.mechanism} rule's price.")
        await exchange([best], concurrent)


async def _run_clock(negotiations: Sequence[Negotiation], concurrent: bool) -> None:
    """Call ever lower landed prices until one supplier at most is left in.

    A supplier stays in by asking a cent over the call, since to meet it would close the session.
    A higher ask is its exit bid, which makes the result exact however coarse the clock's steps.
    """
    if not negotiations:
        return
    views = [one.seat.view() for one in negotiations]
    lists = [one.seat.session.opening.list_terms for one in negotiations]
    reserve = max(t.at_price(v.limit_minor).total_minor for t, v in zip(lists, views, strict=True))
    top, rounds = min(reserve, *(terms.total_minor for terms in lists)), views[0].rounds

    def call_minor(one: Negotiation) -> int:
        # The last round is kept for the winner's price.
        total = top * (rounds - 1 - one.seat.session.round) // rounds
        return _unit_minor(one.seat.session.opening.list_terms, total)

    for round in range(1, rounds):
        if _awaited(negotiations):
            return
        staying = [one for one in _live(negotiations) if _is_in(one)]
        # After a restart, a round that was begun is finished, whoever is left in it.
        begun = any(one.seat.session.round >= round for one in negotiations)
        if round > 1 and not begun and len(staying) < 2:
            return
        due = [one for one in staying if one.seat.session.round < round]
        await _call(due, call_minor, "The clock falls.", concurrent)


def _price_minor(auction: Auction, best: Negotiation, rest: Sequence[Negotiation]) -> int | None:
    """What the lowest bidder is paid for a unit, or None if the buyer will not have it."""
    terms, view = _bid(best), best.seat.view()
    bid, most = terms.unit_price_minor, view.limit_minor
    if auction.mechanism == "double-auction":
        # The linear equilibrium of Chatterjee and Samuelson, 1983, stretched over the range.
        low, span = auction.low_minor, auction.high_minor - auction.low_minor
        most = min(most, low + round(2 * (most - low) / 3 + span / 12))
    if bid > most:
        return None
    if auction.mechanism == "sealed-bid":
        return bid
    if auction.mechanism == "double-auction":
        return (bid + most) // 2
    runner_up = _unit_minor(terms, _bid(rest[0]).total_minor) if rest else most
    return max(bid, min(runner_up, most, view.list_price_minor))


async def _call(
    negotiations: Sequence[Negotiation],
    price_minor: Callable[[Negotiation], int],
    why: str,
    concurrent: bool,
) -> None:
    for one in negotiations:
        one.play(_naming(one, price_minor(one), why))
    await exchange(negotiations, concurrent)


def _offer(winner: Negotiation, price_minor: int, why: str) -> None:
    """A bid that is already firm, or is all that can be had in the time left, is taken as it is."""
    bid = _bid(winner)
    if price_minor == bid.unit_price_minor or winner.seat.session.state is State.FIRM:
        winner.play(Choice(ACCEPT, bid, why=why))
    else:
        winner.play(_naming(winner, price_minor, why))


def _naming(one: Negotiation, price_minor: int, why: str) -> Choice:
    mine, terms = one.seat.my_offers, one.seat.session.opening.list_terms.at_price(price_minor)
    move = OFFER if not mine else HOLD if mine[-1].terms == terms else COUNTER
    return Choice(move, terms, why=why)


def _is_in(one: Negotiation) -> bool:
    mine = one.seat.my_offers
    if not mine:
        return True
    return not one.agreed and _bid(one).unit_price_minor <= mine[-1].unit_price_minor + 1


def _rank(one: Negotiation) -> tuple[int, bool]:
    """A winner that has accepted a price above its own bid is still ranked by that bid."""
    asks = one.seat.their_offers
    own = next((ask for ask in reversed(asks) if ask.move is not ACCEPT), asks[-1])
    return min(own.terms.total_minor, asks[-1].terms.total_minor), not one.agreed


def _awaited(negotiations: Sequence[Negotiation]) -> bool:
    return any(one.waiting for one in negotiations)


def _live(negotiations: Sequence[Negotiation]) -> list[Negotiation]:
    return [one for one in negotiations if not one.ended]


def _bid(one: Negotiation) -> Terms:
    return one.seat.their_offers[-1].terms


def _opening_minor(one: Negotiation) -> int:
    view = one.seat.view()
    return min(view.opening_minor, view.limit_minor)


def _unit_minor(terms: Terms, total_minor: int) -> int:
    """The unit price at which these terms come to no more than a landed total."""
    return max((total_minor - terms.shipping_minor) // terms.quantity, 1)
