"""From the directory's listings to seats at open sessions, with each key and payee pinned."""

from collections.abc import Sequence

from msgspec import Struct

from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.needs import Open, Search, Steps
from buyer_agent.negotiation import Negotiation
from buyer_agent.trust_bug import HoldsCostTrust
from directory.listing import Listing
from negotiation.journal import Declined, Event, Moved, Opened
from negotiation.seat import Runtime, Seat
from protocol.errors import PeerError
from protocol.money import Price
from protocol.rulebook import BUYER
from protocol.seeds import derive_seed
from protocol.signing import hash_bytes
from protocol.terms import Enquiry, Opening, Party, answers

# How many times more listings are asked for, each time that those found are used up.
_WIDENING = 4


def rank(supplier: str, list_price_minor: Price, seed: int) -> tuple[Price, int]:
    """Cheapest first. The seed breaks ties, so that no name is favoured over many runs."""
    return list_price_minor, derive_seed(seed, "rank", supplier)


class Shortlist(Struct):
    purchase_id: str
    brief: Brief
    mandate: Mandate
    runtime: Runtime
    seed: int

    def seat_all(self, events: Sequence[Event], may_open: bool) -> Steps[list[Negotiation]]:
        """Each negotiation as the journal left it. Before the first move, the list is filled."""
        opened = {one.opening.session_id: one for one in events if type(one) is Opened}
        count = self.brief.shortlist + sum([type(one) is Declined for one in events])
        listings = yield from self._search(count, required=may_open and not opened)
        if may_open and not any(type(event) is Moved for event in events):
            tried = {one.opening.supplier.did for one in opened.values()}
            while (yield from self._fill(listings, tried, opened)) and len(listings) == count:
                count *= _WIDENING
                listings = (yield from self._search(count, required=False)) or listings
        lowest = min([one.opening.list_terms.goods_minor for one in opened.values()], default=0)
        seed, listed = derive_seed(self.seed, "buyer"), {one.did: one for one in listings}
        seated = {id: self._seat(one, listed, lowest, seed) for id, one in opened.items()}
        if events:
            _restore(seated, events)
        return list(seated.values())

    def _search(self, count: int, required: bool) -> Steps[list[Listing]]:
        """Open sessions go on at their pinned addresses, whatever has become of the directory."""
        (found,) = yield Search(self.brief.item, self.brief.currency, count)
        if not isinstance(found, Exception):
            return sorted(found, key=lambda n: rank(n.supplier, n.list_price_minor, self.seed))
        if required:
            raise found
        return []

    def _fill(
        self, listings: list[Listing], tried: set[str], opened: dict[str, Opened]
    ) -> Steps[bool]:
        """Go down the ranking until the shortlist is full. Returns whether it still has room."""
        journal, id = self.runtime.journal, self.purchase_id
        untried = [listing for listing in listings if listing.did not in tried]
        while (room := self.brief.shortlist - len(opened)) > 0 and untried:
            batch, untried = [(one, self._enquiry(one)) for one in untried[:room]], untried[room:]
            for (listing, enquiry), answer in zip(batch, (yield Open(batch)), strict=True):
                tried.add(listing.did)
                if cause := _objection(answer, listing, enquiry, opened):
                    journal.append(id, Declined(listing.supplier, cause))
                else:
                    opened[answer.session_id] = Opened(answer, listing.url)
                    journal.append(id, opened[answer.session_id])
        return room > 0

    def _enquiry(self, listing: Listing) -> Enquiry:
        # A session's id follows from this id, so one supplier must not be able to guess another's.
        id, brief = hash_bytes(f"{self.purchase_id} {listing.did}".encode()), self.brief
        return brief.enquiry(id, Party(brief.buyer, self.runtime.notary.did))

    def _seat(
        self, opened: Opened, listed: dict[str, Listing], lowest_minor: Price, seed: int
    ) -> Negotiation:
        brief, opening, supplier = self.brief, opened.opening, opened.opening.supplier
        bounds = brief.bounds(opening)
        stance = brief.stance(opening, bounds, lowest_minor, seed)
        seat = Seat(opening, BUYER, stance, self.runtime, self.purchase_id, bounds)
        # An address may have changed since the session opened. The pinned key has not.
        listing = listed.get(supplier.did) or Listing(
            supplier.name, supplier.did, opening.payee, opened.url, brief.item, brief.currency, 0
        )
        if not brief.hold_trust_cost:
            return Negotiation(seat, listing, self.mandate, brief.wait_seconds)
        mistaken = HoldsCostTrust(seat, listing, self.mandate, brief.wait_seconds)
        mistaken.cost = brief.hold_trust_cost
        return mistaken


def _restore(seated: dict[str, Negotiation], events: Sequence[Event]) -> None:
    for event in events:
        if (session_id := getattr(event, "session_id", None)) is not None:
            seated[session_id].replay(event)
    for one in seated.values():
        one.catch_up()


def _objection(
    answer: Opening | PeerError, listing: Listing, enquiry: Enquiry, opened: dict[str, Opened]
) -> str:
    """The cause for which a supplier's answer opens no session, if there is one."""
    if isinstance(answer, PeerError):
        return answer.code
    party, promised = answer.supplier, (listing.supplier, listing.did, listing.payee)
    if (party.name, party.did, answer.payee) != promised or answer.session_id in opened:
        return "wrong_identity"
    unasked = [term for term in answer.negotiable if term.name not in enquiry.terms]
    return "invalid_terms" if unasked or not answers(answer.list_terms, enquiry) else ""
