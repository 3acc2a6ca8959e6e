"""Auctions: other ways to reach an agreed offer, in place of `bargaining`.

Code runs an auction, and not the buyer's negotiator. A call asks for bids and is made of public
prices alone, so it says nothing of the buyer's limits. The winner's price must pass them all, and
the award and the gate follow as they do after haggling. A supplier's bid is its last ask. Each step
is read off the sessions, so an auction carries on after a restart.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.bargaining import exchange
from buyer_agent.negotiation import Negotiation
from negotiation.seat import Choice
from protocol.rulebook import ACCEPT, COUNTER, HOLD, OFFER, State
from protocol.terms import Terms

_TOO_DEAR = "The bid is more than the buyer will pay."


class Auction(Struct, frozen=True):
    """The rules, and the range of costs, which is common knowledge among the bidders."""

    mechanism: str
    low_minor: int
    high_minor: int
    # Per unit, landed. Unlike the buyer's limit, it is public.
    reserve_minor: int | None = None


async def run_auction(
    auction: Auction, negotiations: Sequence[Negotiation], concurrent: bool
) -> None:
    """Go on until the lowest bidder is agreed, all have ended, or one has yet to answer.

    The others stay open until the award releases them. If the winner falls out, run it again.
    """
    if auction.mechanism == "reverse-auction":
        await _run_clock(auction, negotiations, concurrent)
    else:
        asked = [one for one in _live(negotiations) if not one.seat.my_offers]
        await _call(asked, _opening_minor, "A request for one sealed quote.", concurrent)
    while (live := _live(negotiations)) and not _awaited(live):
        # A supplier that met a call is agreed at it, and the award must not take one too dear.
        if dear := [one for one in live if one.agreed and _is_too_dear(auction, one)]:
            for one in dear:
                one.leave("walked_away", _TOO_DEAR)
            await exchange(dear, concurrent)
            continue
        best, *rest = sorted(live, key=_rank)
        if best.agreed:
            return
        if (price := _price_minor(auction, best, rest)) is None:
            best.leave("walked_away", _TOO_DEAR)
        else:
            _offer(best, price, f"The lowest bid wins, at the {auction.mechanism} rule's price.")
        await exchange([best], concurrent)


async def _run_clock(
    auction: Auction, negotiations: Sequence[Negotiation], concurrent: bool
) -> None:
    """Call ever lower landed prices until one supplier at most is left in.

    A supplier stays in by asking a cent over the call, since to meet it would close the session.
    A higher ask is its exit bid, which makes the result exact however coarse the clock's steps.

    If the buyer cannot pay the rule's price, the clock runs on until the last supplier is out too.
    To stop at the buyer's limit would show where it lies.
    """
    if not negotiations:
        return
    lists = [one.seat.session.opening.list_terms for one in negotiations]
    top = min(terms.total_minor for terms in lists)
    rounds = negotiations[0].seat.session.opening.rounds
    if auction.reserve_minor is not None:
        top = min(top, auction.reserve_minor * lists[0].quantity)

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
        if (
            round > 1
            and not begun
            and len(staying) < 2
            and _can_stop(auction, negotiations, staying)
        ):
            return
        due = [one for one in staying if one.seat.session.round < round]
        await _call(due, call_minor, "The clock falls.", concurrent)


def _can_stop(
    auction: Auction, negotiations: Sequence[Negotiation], staying: Sequence[Negotiation]
) -> bool:
    if not staying:
        return True
    last, rest = staying[0], [one for one in _live(negotiations) if one is not staying[0]]
    return _second_price_minor(auction, last, sorted(rest, key=_rank)) <= _most_minor(auction, last)


def _price_minor(auction: Auction, best: Negotiation, rest: Sequence[Negotiation]) -> int | None:
    """What the lowest bidder is paid for a unit, or None if the buyer will not have it."""
    bid, most = _bid(best).unit_price_minor, _most_minor(auction, best)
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
    # To pay the buyer's limit would name it, so a price over the limit gives way to the bid.
    second = _second_price_minor(auction, best, rest)
    return second if second <= most else bid


def _second_price_minor(auction: Auction, best: Negotiation, rest: Sequence[Negotiation]) -> int:
    """The runner-up's bid, the list price or the published reserve, whichever is lowest."""
    terms = _bid(best)
    totals = [best.seat.session.opening.list_terms.total_minor]
    totals += [_bid(one).total_minor for one in rest[:1]]
    if auction.reserve_minor is not None:
        totals.append(auction.reserve_minor * terms.quantity)
    return max(terms.unit_price_minor, _unit_minor(terms, min(totals)))


def _most_minor(auction: Auction, one: Negotiation) -> int:
    limit, terms = one.seat.view().limit_minor, one.seat.session.opening.list_terms
    if auction.reserve_minor is None or auction.mechanism != "reverse-auction":
        return limit
    return min(limit, _unit_minor(terms, auction.reserve_minor * terms.quantity))


def _is_too_dear(auction: Auction, one: Negotiation) -> bool:
    return _bid(one).unit_price_minor > _most_minor(auction, one)


async def _call(
    negotiations: Sequence[Negotiation],
    price_minor: Callable[[Negotiation], int],
    why: str,
    concurrent: bool,
) -> None:
    """A call binds nobody, and skips the mandate: a veto would show where the hard cap lies."""
    for one in negotiations:
        one.say(replace(_naming(one, price_minor(one), why), is_call=True))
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
    return one.seat.view().opening_minor


def _unit_minor(terms: Terms, total_minor: int) -> int:
    """The unit price at which these terms come to no more than a landed total."""
    return max((total_minor - terms.shipping_minor) // terms.quantity, 1)
