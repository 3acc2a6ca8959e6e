"""One purchase, from the directory to payment. Running it again carries on from its journal."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from buyer_agent import endings
from buyer_agent.auction import run_auction
from buyer_agent.award import CANCELLED, Award
from buyer_agent.bargaining import bargain, each, exchange, is_mid_round
from buyer_agent.bounds import BuyerBounds, valuation_of
from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.negotiation import Negotiation
from buyer_agent.shortlist import open_session, ranked
from buyer_agent.trust_bug import HoldsCostTrust
from directory.listing import Directory, Listing, NoSuchItem
from negotiation.failures import build
from negotiation.journal import Declined, Ended, Event, Finished, Moved, Opened
from negotiation.registry import Factory
from negotiation.seat import Runtime, Seat
from negotiation.terms_seat import TermsSeat
from negotiation.view import NegotiatorFailure
from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.rulebook import BUYER
from protocol.seeds import derive_seed
from protocol.signing import hash_bytes
from protocol.terms import Enquiry, Party
from settlement.gate import Gate
from settlement.ledger import Ledger
from settlement.payer import Past, Payer
from settlement.rails.rail import Rail


class Network(Struct, frozen=True):
    """How the buyer reaches suppliers. `concurrent` is worth setting when replies wait on I/O.

    `suppliers_journal` is read only once a purchase has failed, to say why a supplier left.
    """

    directory: Directory
    connect: Callable[[Listing], Channel]
    concurrent: bool
    suppliers_journal: endings.SuppliersJournal = lambda opening: ()


class Buyer(Struct, frozen=True):
    brief: Brief
    mandate: Mandate
    make_negotiator: Factory
    runtime: Runtime
    ledger: Ledger
    rail: Rail


class Purchase:
    """`id` names its journal stream and its deal. Run one purchase in one process at a time.

    `stored_at` is for a purchase that was stored before this run, and so may have been copied.
    """

    def __init__(
        self, id: str, buyer: Buyer, network: Network, seed: int, stored_at: int | None = None
    ) -> None:
        self.id = id
        self._buyer = buyer
        self._network = network
        self._seed = seed
        self._stored_at = stored_at
        self._journal = buyer.runtime.journal

    async def run(self, cancel: str | None = None) -> Finished:
        """Go as far as it can. Or, given a reason to `cancel` it, withdraw from everyone."""
        events = list(self._journal.read(self.id))
        last = events[-1] if events else None
        if isinstance(last, Finished) and last.outcome in ("settled", "no_deal"):
            return last
        # A cancellation that a crash cut short is finished, or the runner-up would be bought.
        begun = (one.detail for one in events if type(one) is Ended and one.cause == CANCELLED)
        cancel = next(begun, cancel)
        negotiations = await self._seat_all(events, may_open=cancel is None)
        award = self._award(negotiations)
        finished = await (
            self._finish(negotiations, award) if cancel is None else award.cancel(cancel)
        )
        self._journal.append(self.id, finished)
        return finished

    def _award(self, negotiations: list[Negotiation]) -> Award:
        buyer, past = self._buyer, None
        if self._stored_at is not None:
            past = Past(self._stored_at, [one.seat.session.opening.payee for one in negotiations])
        gate = Gate(buyer.mandate, buyer.ledger, buyer.runtime.notary, buyer.runtime.clock)
        payer = Payer(buyer.ledger, buyer.rail, past)
        return Award(self.id, negotiations, gate, payer, buyer.runtime, self._network.concurrent)

    async def _finish(self, negotiations: list[Negotiation], award: Award) -> Finished:
        brief, network = self._buyer.brief, self._network
        # What is unsent to an agreed supplier is a renewal or an acceptance, and is the award's.
        unagreed = [one for one in negotiations if not one.agreed]
        if brief.auction or not is_mid_round(unagreed):
            await exchange(unagreed, network.concurrent)
        if (failure := await self._bargain(negotiations)) is not None:
            await award.release_all(failure.cause)
            return Finished("failed", failure.cause, str(failure))
        if not brief.waits_for_all and any(one.agreed for one in negotiations):
            for one in unagreed:
                one.stop_waiting("Another supplier has agreed, and `buyer.wait_hours` is not set.")
            await exchange([one for one in unagreed if one.ended], network.concurrent)
        if waits := [one.waiting for one in negotiations if one.waiting]:
            # The agreed offers wait too, so that a slow answer can still be the best one.
            return Finished("handed_off", waits[0].cause, " ".join(dict.fromkeys(map(str, waits))))
        # In an auction only the winner is agreed, so a runner-up has to be brought to that.
        promote = partial(self._bargain, negotiations) if brief.auction else None
        finished = await award.close(promote)
        return finished or endings.no_deal(self._journal.read(self.id), network.suppliers_journal)

    async def _bargain(self, negotiations: list[Negotiation]) -> NegotiatorFailure | None:
        if (auction := self._buyer.brief.auction) is not None:
            await run_auction(auction, negotiations, self._network.concurrent)
            return None
        if all(one.ended or one.agreed or one.waiting for one in negotiations):
            return None
        negotiator = build(self._buyer.make_negotiator)
        return await bargain(negotiations, negotiator, self._network.concurrent)

    async def _seat_all(self, events: Sequence[Event], may_open: bool) -> list[Negotiation]:
        opened = [event for event in events if isinstance(event, Opened)]
        listings = await self._find(required=may_open and not opened)
        if may_open and not any(isinstance(event, Moved) for event in events):
            opened += await self._open(listings, opened)
        lists = [one.opening.list_terms for one in opened]
        lowest = min((terms.goods_minor // terms.quantity for terms in lists), default=0)
        seated = {one.opening.session_id: self._seat(one, listings, lowest) for one in opened}
        for event in events:
            if (session_id := getattr(event, "session_id", None)) is not None:
                seated[session_id].replay(event)
        for one in seated.values():
            one.catch_up()
        return list(seated.values())

    async def _find(self, required: bool) -> list[Listing]:
        """Open sessions go on at their pinned addresses, whatever has become of the directory."""
        brief, directory = self._buyer.brief, self._network.directory
        try:
            return ranked(await directory.find(brief.item, brief.currency), self._seed)
        except (NoSuchItem, PeerError):
            if required:
                raise
            return []

    async def _open(self, listings: list[Listing], already: list[Opened]) -> list[Opened]:
        """Go down the ranking until the shortlist is full."""
        brief, network = self._buyer.brief, self._network
        seated = {one.opening.supplier.did for one in already}
        waiting = [listing for listing in listings if listing.did not in seated]
        openings = {one.opening.session_id: one for one in already}
        while waiting and (room := brief.shortlist - len(openings)) > 0:
            batch, waiting = waiting[:room], waiting[room:]
            calls = [open_session(network.connect(one), one, self._enquiry(one)) for one in batch]
            for listing, answer in zip(batch, await each(calls, network.concurrent), strict=True):
                if isinstance(answer, PeerError):
                    self._journal.append(self.id, Declined(listing.supplier, answer.code))
                elif answer.session_id in openings:
                    self._journal.append(self.id, Declined(listing.supplier, "wrong_identity"))
                else:
                    openings[answer.session_id] = Opened(answer, listing.url)
                    self._journal.append(self.id, openings[answer.session_id])
        return list(openings.values())[len(already) :]

    def _enquiry(self, listing: Listing) -> Enquiry:
        # A session's id follows from this id, so one supplier must not be able to guess another's.
        id, brief = hash_bytes(f"{self.id} {listing.did}".encode()), self._buyer.brief
        return brief.enquiry(id, Party(brief.buyer, self._buyer.runtime.notary.did))

    def _seat(self, opened: Opened, listings: list[Listing], lowest_minor: int) -> Negotiation:
        buyer, opening, supplier = self._buyer, opened.opening, opened.opening.supplier
        stance = buyer.brief.stance(
            opening.list_terms, lowest_minor, derive_seed(self._seed, "buyer")
        )
        # An address may have changed since the session opened. The pinned key has not.
        listing = next((one for one in listings if one.did == supplier.did), None) or Listing(
            supplier.name,
            supplier.did,
            opening.payee,
            opened.url,
            opening.item,
            opening.currency,
            0,
        )
        brief, channel, valuation = buyer.brief, self._network.connect(listing), None
        if brief.priorities or brief.lines:
            valuation = valuation_of(brief.priorities, opening.list_terms, opening.negotiable)
            bounds = BuyerBounds(valuation, brief.budget_minor)
            seat: Seat = TermsSeat(opening, stance, buyer.runtime, self.id, bounds)
        else:
            seat = Seat(opening, BUYER, stance, buyer.runtime, self.id)
        if cost := brief.hold_trust_cost:
            one: Negotiation = HoldsCostTrust(seat, channel, buyer.mandate, cost)
        else:
            one = Negotiation(seat, channel, buyer.mandate)
        one.valuation, one.wait_seconds = valuation, brief.wait_seconds
        return one
