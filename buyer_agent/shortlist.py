"""From the directory's listings to seats at open sessions, with each key and payee pinned."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from buyer_agent.asking_again import Part
from buyer_agent.brief import Brief
from buyer_agent.estimates import Estimates
from buyer_agent.mandate import Mandate
from buyer_agent.needs import Open, Search, Steps
from buyer_agent.negotiation import Negotiation, exchange
from buyer_agent.picks import Picks
from buyer_agent.sellers import Seller, Sellers
from buyer_agent.trust_bug import HoldsCostTrust
from directory.listing import Listing
from negotiation.journal import SUPERSEDED, Declined, Event, Moved, Opened, Request, Requested
from negotiation.seat import Runtime, Seat
from protocol.channel import OUTAGES
from protocol.errors import PeerError
from protocol.money import Price
from protocol.options import DELIVERY_DAYS
from protocol.rulebook import BUYER
from protocol.seeds import derive_seed
from protocol.signing import hash_bytes
from protocol.terms import Enquiry, Opening, Party, answers, unpriced
from protocol.text import clean

# Of the suppliers that would have been asked but for their listings, so many are named.
_MOST_LEFT_OUT = 10


class Shortlist:
    """`negotiations` grows as suppliers are asked again. `events` is all that led to them."""

    sellers: Sellers

    def __init__(
        self,
        purchase_id: str,
        brief: Brief,
        mandate: Mandate,
        runtime: Runtime,
        seed: int,
        secret: str,
    ) -> None:
        self.negotiations: list[Negotiation] = []
        self.events: list[Opened | Declined | Requested] = []
        self.picks = Picks(purchase_id, brief, runtime, seed)
        self._purchase_id = purchase_id
        self._brief = brief
        self._mandate = mandate
        self._runtime = runtime
        self._seed = seed
        self._secret = secret
        self._opened: dict[str, Opened] = {}
        self._declined: dict[str, str] = {}
        self._requests: dict[str, Request] = {}

    @property
    def waves(self) -> list[Requested]:
        """Each time that suppliers were asked again."""
        return [one for one in self.events if type(one) is Requested and one.again]

    def payees(self) -> list[str]:
        """Whom another copy of the store may have paid. In a split, it may have asked others."""
        others = [one.contact.payee for one in self.sellers.all if self._brief.may_split]
        own = [one.opening.payee for one in self._opened.values()]
        return list(filter(None, dict.fromkeys([*own, *others])))

    def estimates(self) -> Estimates:
        """What the buyer knows by now of each supplier's prices."""
        asked = {one: self._requests.get(one.seat.session_id) for one in self.negotiations}
        first_minor = self._brief.drawn_minor(derive_seed(self._seed, "buyer"))
        return Estimates(self._brief, first_minor, self.sellers, asked, self._declined)

    def seat_all(self, events: Sequence[Event], may_open: bool) -> Steps[None]:
        """Seat each negotiation as the journal left it. Before the first move, fill the list."""
        for event in events:
            if isinstance(event, Opened | Declined | Requested):
                self._take(event)
        # A supplier that was down in an earlier run may be up in this one.
        self._declined = {did: why for did, why in self._declined.items() if why not in OUTAGES}
        listings = yield from self._search((), required=may_open and not self._opened)
        self.sellers = Sellers(listings, self._brief, self._seed)
        names = {one.opening.supplier.name for one in self._opened.values()}
        names.update([one.supplier for one in self.events if type(one) is Declined and one.did])
        names.update([one.supplier for wave in self.waves[-1:] for one in wave.requests])
        yield from self._meet([one for one in self.sellers.all if one.contact.supplier in names])
        if may_open and not any(type(event) is Moved for event in events) and not self.waves:
            yield from self._fill()
        quotes = [one.opening for one in self._opened.values() if one.opening.is_plain]
        for opening in {one.supplier.did: one for one in reversed(quotes)}.values():
            self.sellers.price(opening)
        self._seat_the_new()
        if events:
            _restore({one.seat.session_id: one for one in self.negotiations}, events)
        if may_open and self.waves:
            yield from self._finish_asking()

    def ask_again(self, parts: Sequence[Part]) -> Steps[None]:
        """Open a new session with each, for these lines. Its earlier offer stands meanwhile."""
        yield from self._meet([part.seller for part in parts])
        requests = [self._request(part) for part in parts]
        self._note(Requested(tuple(requests), again=True))
        yield from self._finish_asking()

    def _finish_asking(self) -> Steps[None]:
        """Send what is unanswered of the last requests.

        A standing offer holds stock, and perhaps a mandate's last use. So it is given up if the
        supplier is out of stock beside it, or left when it was last asked beside it.
        """
        asks, last = self._unanswered(), {one.listing.did: one for one in self.negotiations}
        standing = [one for one in self.negotiations if one.is_agreed and not one.is_binding]
        keeps = {
            one.listing.did for one in standing if last[one.listing.did].cause != "supplier_left"
        }
        beside = [ask for ask in asks if ask[1].did in keeps]
        short = yield from self._open(beside, partial=False)
        alone = [ask for ask in asks if ask not in beside or ask in short]
        dids = {request.did for _, request in alone}
        for one in (earlier := [one for one in standing if one.listing.did in dids]):
            one.leave(SUPERSEDED)
        yield from exchange(earlier)
        yield from self._open(alone, partial=True)
        self._seat_the_new()

    def _unanswered(self) -> list[tuple[Seller, Request]]:
        since = list(takewhile(lambda one: type(one) is not Requested, reversed(self.events)))
        done = {one.did for one in since if type(one) is Declined}
        done |= {one.opening.supplier.did for one in since if type(one) is Opened}
        sellers = {one.contact.did: one for one in self.sellers.all if one.contact.did not in done}
        return [(sellers[one.did], one) for one in self.waves[-1].requests if one.did in sellers]

    def _search(self, suppliers: Sequence[str], required: bool) -> Steps[Sequence[Listing]]:
        """Open sessions go on at their pinned addresses, whatever has become of the directory."""
        (found,) = yield Search(list(self._brief.by_item), self._brief.currency, suppliers)
        if not isinstance(found, Exception):
            return list(found)
        if required:
            raise found
        return []

    def _meet(self, sellers: Iterable[Seller]) -> Steps[None]:
        if names := [one.contact.supplier for one in sellers if not one.contact.did]:
            self.sellers.meet((yield from self._search(names, required=True)))

    def _fill(self) -> Steps[None]:
        """Go down the ranking until the shortlist is full."""
        brief, left_out, size = self._brief, 0, self._brief.shortlist
        if brief.may_split:
            # Whoever would share the order at list prices has a place, however short the list.
            first = self.estimates().favourites()
            ranked = list(dict.fromkeys([*first, *self.sellers.ranked]))
            size = max(size, len(first))
        else:
            ranked = yield from self.picks.shortlist(self.sellers)
        # These are asked first, having no price to rank by, and must not take the others' places.
        size += sum([one.contact.is_plain for one in ranked])
        tried = {one.opening.supplier.did for one in self._opened.values()}
        untried = (one for one in ranked if one.contact.did not in tried)
        while (room := size - len(self._opened)) > 0:
            batch = []
            for seller in untried:
                if not (cause := seller.obstacle(brief)):
                    batch.append(seller)
                elif (left_out := left_out + 1) <= _MOST_LEFT_OUT:
                    self._note(Declined(seller.contact.supplier, cause))
                if len(batch) == room:
                    break
            if not batch:
                return
            yield from self._meet(batch)
            asks = [(one, self._request(Part(one, one.can_fill(brief)))) for one in batch]
            if brief.may_split:
                self._note(Requested(tuple([request for _, request in asks])))
            yield from self._open(asks, brief.may_split)

    def _open(
        self, asks: Sequence[tuple[Seller, Request]], partial: bool
    ) -> Steps[list[tuple[Seller, Request]]]:
        """In a split, it returns those that were too short of stock for all that was asked."""
        batch = [(seller.contact, self._enquiry(request, partial)) for seller, request in asks]
        short, replies = [], (yield Open(batch)) if batch else ()
        for ask, (listing, enquiry), reply in zip(asks, batch, replies, strict=True):
            if not (cause := self._objection(reply, listing, enquiry)):
                self._note(Opened(reply, listing.url))
            elif cause == "out_of_stock" and self._brief.may_split and not partial:
                short.append(ask)
            else:
                detail = str(reply) if listing.is_plain and isinstance(reply, PeerError) else ""
                self._note(Declined(listing.supplier, cause, listing.did, clean(detail)))
        return short

    def _request(self, part: Part) -> Request:
        contact, lines = part.seller.contact, self.sellers.led_well(part.lines)
        return Request(contact.supplier, contact.did, lines, part.expected_minor, part.room_minor)

    def _enquiry(self, request: Request, partial: bool) -> Enquiry:
        # A session's id follows from this id, so one supplier must not be able to guess another's.
        name = f"{self._secret}{self._purchase_id} {request.did}"
        if waves := self.waves:
            name += f" {len(waves)}"
        buyer = Party(self._brief.buyer, self._runtime.notary.did)
        return self._brief.enquiry(hash_bytes(name.encode()), buyer, request.lines, partial)

    def _objection(self, answer: Opening | PeerError, listing: Listing, enquiry: Enquiry) -> str:
        """The cause for which a supplier's answer opens no session, if there is one."""
        if isinstance(answer, PeerError):
            return answer.code
        party, promised = answer.supplier, (listing.supplier, listing.did, listing.payee)
        if (party.name, party.did, answer.payee) != promised or answer.session_id in self._opened:
            return "wrong_identity"
        open_terms = {term.name: term.options for term in answer.negotiable}
        if open_terms.keys() - enquiry.terms or not answers(answer.list_terms, enquiry):
            return "invalid_terms"
        days = open_terms.get(DELIVERY_DAYS, (answer.list_terms.delivery_days,))
        return "too_slow" if all(self._brief.is_late(int(one)) for one in days) else ""

    def _note(self, event: Opened | Declined | Requested) -> None:
        self._runtime.journal.append(self._purchase_id, event)
        self._take(event)

    def _take(self, event: Opened | Declined | Requested) -> None:
        self.events.append(event)
        if type(event) is Declined:
            self._declined[event.did] = event.cause
        elif type(event) is Opened:
            opening = event.opening
            self._declined.pop(opening.supplier.did, None)
            self._opened[opening.session_id] = event
            last = next((one for one in reversed(self.events) if type(one) is Requested), None)
            for request in last.requests if last else ():
                if request.did == opening.supplier.did:
                    self._requests[opening.session_id] = request

    def _seat_the_new(self) -> None:
        brief, parts, lowest = self._brief, [], dict[object, Price]()
        for opened in self._opened.values():
            listed = opened.opening.list_terms
            lines = () if brief.is_whole(listed.lines) else listed.lines
            parts.append(part := frozenset([(line.item, line.quantity) for line in lines]))
            lowest[part] = min(goods := listed.goods_minor, lowest.get(part, goods))
        contacts = {one.contact.did: one.contact for one in self.sellers.all}
        seed = derive_seed(self._seed, "buyer")
        for opened, part in list(zip(self._opened.values(), parts, strict=True))[
            len(self.negotiations) :
        ]:
            one = self._seat(opened, contacts.get(opened.opening.supplier.did), lowest[part], seed)
            one.part = part
            self.negotiations.append(one)

    def _seat(
        self, opened: Opened, contact: Listing | None, lowest_minor: Price, seed: int
    ) -> Negotiation:
        brief, opening, supplier = self._brief, opened.opening, opened.opening.supplier
        bounds, request = brief.bounds(opening), self._requests.get(opening.session_id)
        is_as_asked = request and request.lines == unpriced(opening.list_terms.lines)
        stance = brief.stance(opening, bounds, lowest_minor, seed, request if is_as_asked else None)
        seat = Seat(opening, BUYER, stance, self._runtime, self._purchase_id, bounds)
        # An address may have changed since the session opened. The pinned key has not.
        listing = contact or Listing(
            supplier.name, supplier.did, opening.payee, opened.url, opening.item, brief.currency, 0
        )
        if not brief.hold_trust_cost:
            return Negotiation(seat, listing, self._mandate, brief.wait_seconds)
        mistaken = HoldsCostTrust(seat, listing, self._mandate, brief.wait_seconds)
        mistaken.cost = brief.hold_trust_cost
        return mistaken


def _restore(seated: dict[str, Negotiation], events: Sequence[Event]) -> None:
    for event in events:
        if (session_id := getattr(event, "session_id", None)) is not None:
            seated[session_id].replay(event)
    for one in seated.values():
        one.catch_up()
