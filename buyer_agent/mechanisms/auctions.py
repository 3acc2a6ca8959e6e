"""Auctions, which code runs in the place of the buyer's negotiator.

A call asks for bids and is made of public prices alone, so it says nothing of the buyer's limits.
The winner's price must pass them all. A supplier's bid is its last ask.

Built-in bidders know the range, low to high, of all the suppliers' possible costs. Among n of them
a sealed bid is cost + (high - cost) / n. In a double auction, on a scale from low (0) to high (1),
the supplier asks 2/3 cost + 1/4 and the buyer bids 2/3 limit + 1/12, after Chatterjee and
Samuelson, 1983. Both are equilibria only for uniform draws, and the second for one supplier.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar

from msgspec.structs import replace

from buyer_agent.mechanisms.mechanism import BIDDERS, Mechanism
from buyer_agent.needs import Steps
from buyer_agent.negotiation import WAITING, Negotiation, exchange
from negotiation.seat import Choice
from protocol.rulebook import ACCEPT, COUNTER, FIRM, HOLD, OFFER
from protocol.terms import Terms

_TOO_DEAR = "The bid is more than the buyer will pay."


class SealedBid(Mechanism, frozen=True):
    """Each supplier quotes once, and the lowest is paid its own bid.

    The others stay open until the award releases them, in case the winner falls out.
    """

    name: ClassVar[str] = "sealed-bid"
    is_auction = True

    def reach(self, negotiations: Sequence[Negotiation]) -> Steps[None]:
        yield from exchange(negotiations)
        yield from self.collect_bids(negotiations)
        while (live := _live(negotiations)) and not _is_awaited(live):
            # A supplier that met a call is agreed at it, and the award must not take one too dear.
            if dear := [n for n in live if n.is_agreed and _bid_minor(n) > self._most_minor(n)]:
                for one in dear:
                    one.leave("walked_away", _TOO_DEAR)
            else:
                best, *rest = sorted(live, key=_rank)
                if best.is_agreed:
                    break
                prices = (_bid_minor(best), self._next_minor(best, rest), self._most_minor(best))
                self._offer(best, self.price_minor(*prices))
            yield from exchange(live)

    def bidder(self, bidders: int) -> tuple[str, dict[str, float]]:
        return f"{BIDDERS}:SealedBidder", {"highest_minor": self.high_minor, "share": 1 / bidders}

    def collect_bids(self, negotiations: Sequence[Negotiation]) -> Steps[None]:
        asked = [one for one in _live(negotiations) if not one.seat.my_offers]
        why = "A request for one sealed quote."
        yield from _call(asked, lambda one: one.seat.view().opening_minor, why)

    def price_minor(self, bid_minor: int, next_minor: int, most_minor: int) -> int | None:
        """What the lowest bidder is paid for a unit, or None if the buyer will not have it.

        `next_minor` is the runner-up's bid, the list price or the published reserve, whichever is
        lowest. `most_minor` is the buyer's limit, which a price that equals it would give away.
        """
        return bid_minor if bid_minor <= most_minor else None

    def _most_minor(self, one: Negotiation) -> int:
        limit, terms = one.seat.view().limit_minor, _listed(one)
        if self.reserve_minor is None or not self.publishes_reserve:
            return limit
        return min(limit, _unit_minor(terms, self.reserve_minor * terms.quantity))

    def _next_minor(self, best: Negotiation, rest: Sequence[Negotiation]) -> int:
        total = min([self._highest_total_minor(best), *(_bid(one).total_minor for one in rest[:1])])
        return max(_bid_minor(best), _unit_minor(_bid(best), total))

    def _highest_total_minor(self, one: Negotiation) -> int:
        terms = _listed(one)
        if self.reserve_minor is None or not self.publishes_reserve:
            return terms.total_minor
        return min(terms.total_minor, self.reserve_minor * terms.quantity)

    def _offer(self, best: Negotiation, price_minor: int | None) -> None:
        """A bid that is firm, or is all that can be had in the time left, is taken as it is."""
        why = f"The lowest bid wins, at the {self.name} rule's price."
        if price_minor is None:
            best.leave("walked_away", _TOO_DEAR)
        elif price_minor == _bid_minor(best) or best.seat.session.state is FIRM:
            best.play(Choice(ACCEPT, _bid(best), why=why))
        else:
            best.play(_naming(best, price_minor, why))


class DoubleAuction(SealedBid, frozen=True):
    """The buyer bids too, and the price is halfway between the two bids.

    Both play the linear equilibrium of Chatterjee and Samuelson, 1983, stretched over the range.
    """

    name = "double-auction"

    def bidder(self, bidders: int) -> tuple[str, dict[str, float]]:
        # Two thirds of the cost, and a quarter of the range.
        highest = self.low_minor + round(3 * (self.high_minor - self.low_minor) / 4)
        return f"{BIDDERS}:SealedBidder", {"highest_minor": highest, "share": 1 / 3}

    def price_minor(self, bid_minor: int, next_minor: int, most_minor: int) -> int | None:
        low, span = self.low_minor, self.high_minor - self.low_minor
        own = min(most_minor, low + round(2 * (most_minor - low) / 3 + span / 12))
        return (bid_minor + own) // 2 if bid_minor <= own else None


class ReverseAuction(SealedBid, frozen=True):
    """A clock falls until one supplier is left, which is paid the runner-up's bid."""

    name = "reverse-auction"
    publishes_reserve = True

    def bidder(self, bidders: int) -> tuple[str, dict[str, float]]:
        return f"{BIDDERS}:ClockBidder", {}

    def collect_bids(self, negotiations: Sequence[Negotiation]) -> Steps[None]:
        """Call ever lower landed prices.

        A supplier stays in by asking a cent over the call, since to meet it would close the
        session. A higher ask is its exit bid, so the result is exact however coarse the steps.

        If the buyer cannot pay the rule's price, the clock runs on until the last supplier is out
        too. To stop at the buyer's limit would show where it lies.
        """
        if not negotiations:
            return
        top = min(self._highest_total_minor(one) for one in negotiations)
        rounds = negotiations[0].seat.session.opening.rounds

        def call_minor(one: Negotiation) -> int:
            # The last round is kept for the winner's price.
            return _unit_minor(_listed(one), top * (rounds - 1 - one.seat.session.round) // rounds)

        for round in range(1, rounds):
            if _is_awaited(negotiations):
                return
            staying = [one for one in _live(negotiations) if _is_in(one)]
            # After a restart, a round that was begun is finished, whoever is left in it.
            begun = any(one.seat.session.round >= round for one in negotiations)
            if round > 1 and not begun and self._can_stop(_live(negotiations), staying):
                return
            due = [one for one in staying if one.seat.session.round < round]
            yield from _call(due, call_minor, "The clock falls.")

    def price_minor(self, bid_minor: int, next_minor: int, most_minor: int) -> int | None:
        # To pay the buyer's limit would name it, so a price over the limit gives way to the bid.
        return next((price for price in (next_minor, bid_minor) if price <= most_minor), None)

    def _can_stop(self, live: Sequence[Negotiation], staying: Sequence[Negotiation]) -> bool:
        if len(staying) != 1:
            return not staying
        rest = sorted([one for one in live if one is not staying[0]], key=_rank)
        return self._next_minor(staying[0], rest) <= self._most_minor(staying[0])


def _call(
    negotiations: Sequence[Negotiation], price_minor: Callable[[Negotiation], int], why: str
) -> Steps[None]:
    """A call binds nobody, and skips the mandate: a veto would show where the hard cap lies."""
    for one in negotiations:
        one.say(replace(_naming(one, price_minor(one), why), reason="call"))
    yield from exchange(negotiations)


def _naming(one: Negotiation, price_minor: int, why: str) -> Choice:
    mine, terms = one.seat.my_offers, _listed(one).at_price(price_minor)
    move = OFFER if not mine else HOLD if mine[-1].terms == terms else COUNTER
    return Choice(move, terms, why=why)


def _is_in(one: Negotiation) -> bool:
    mine = one.seat.my_offers
    return not mine or (not one.is_agreed and _bid_minor(one) <= mine[-1].worth_minor + 1)


def _rank(one: Negotiation) -> tuple[int, bool]:
    """A winner that has accepted a price above its own bid is still ranked by that bid."""
    asks = one.seat.their_offers
    own = next((ask for ask in reversed(asks) if ask.move is not ACCEPT), asks[-1])
    return min(own.terms.total_minor, asks[-1].terms.total_minor), not one.is_agreed


def _is_awaited(negotiations: Sequence[Negotiation]) -> bool:
    return any(one.standing is WAITING for one in negotiations)


def _live(negotiations: Sequence[Negotiation]) -> list[Negotiation]:
    return [one for one in negotiations if not one.is_over]


def _listed(one: Negotiation) -> Terms:
    return one.seat.session.opening.list_terms


def _bid(one: Negotiation) -> Terms:
    return one.seat.their_offers[-1].terms


def _bid_minor(one: Negotiation) -> int:
    return one.seat.their_offers[-1].worth_minor


def _unit_minor(terms: Terms, total_minor: int) -> int:
    """The unit price at which these terms come to no more than a landed total."""
    return max((total_minor - terms.shipping_minor) // terms.quantity, 1)
