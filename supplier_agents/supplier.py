"""One seller. It is a `Channel`, which a server wraps. A buyer in memory calls it plainly."""

from collections.abc import Coroutine, Iterable
from contextlib import suppress
from types import CoroutineType
from typing import Any
from uuid import UUID, uuid5

from msgspec.structs import replace

from negotiation.journal import Moved, Opened
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.names import name_key
from protocol.record import Record
from protocol.rulebook import COMMITTED, ENDED
from protocol.session import Session
from protocol.terms import Enquiry, Line, Opening, Party, answers
from supplier_agents.basket import Basket
from supplier_agents.catalogue import refreshed
from supplier_agents.policy import Product
from supplier_agents.sale import Reply, Sale, Shop

_SESSION_NAMESPACE = UUID("6d0c5f0e-3b0a-4c59-9a55-0b8f4a7e21d3")


class Supplier:
    def __init__(self, name: str, products: Iterable[Product], shop: Shop, payee: str = "") -> None:
        self.party = Party(name, shop.runtime.notary.did)
        self.payee = payee or self.party.did
        self.products = {name_key(product.item): product for product in products}
        self.shop = shop
        self._runtime = shop.runtime
        # Only live sessions stay in memory. Any other is read back from the journal.
        self._sales: dict[str, Sale] = {}
        # A deal's record is asked for straight after its acceptance, so that one sale is kept.
        self._last_deal: Sale | None = None

    async def open(self, enquiry: Enquiry) -> Opening:
        return self.quote(enquiry)

    async def send(self, session_id: str, act: Act) -> Act | None:
        reply = self.answer(session_id, act)
        return await reply if isinstance(reply, Coroutine) else reply

    async def record(self, session_id: str) -> Record:
        return self.record_of(session_id)

    def session_id(self, enquiry: Enquiry) -> str:
        """The buyer's DID is part of it, so that nobody can take another buyer's id."""
        return str(uuid5(_SESSION_NAMESPACE, f"{self.party.did} {enquiry.buyer.did} {enquiry.id}"))

    def quote(self, enquiry: Enquiry) -> Opening:
        session_id = self.session_id(enquiry)
        if self._runtime.journal.read(session_id):
            return _repeated(self._find(session_id).seat.session.opening, enquiry)
        now = self._runtime.clock()
        products, lines = self._fill(enquiry, now)
        basket = Basket.of(products, lines)
        terms, negotiable = basket.quote(replace(enquiry, lines=lines))
        if terms.total_minor > MAX_AMOUNT_MINOR:
            raise PeerError("out_of_stock")
        parties = (enquiry.buyer, self.party, self.payee)
        opening = Opening(
            session_id, now, *parties, enquiry.currency, enquiry.rounds, terms, negotiable
        )
        self._runtime.journal.append(session_id, Opened(opening))
        self._sales[session_id] = Sale(opening, basket, self.shop)
        return opening

    def answer(self, session_id: str, act: Act) -> Reply:
        """The reply to an act, or a coroutine if the negotiator takes its time."""
        # Out of the table while it works, so that one that fails midway is read back afresh.
        live = self._sales.pop(session_id, None)
        sale = live or self._find(session_id)
        try:
            reply = sale.answer(act)
        except PeerError:
            self._keep_refused(live)
            raise
        if type(reply) is CoroutineType:
            return self._later(sale, live, reply)
        state = sale.seat.session.state
        if state is COMMITTED:
            self._last_deal = sale
        elif state is not ENDED:
            self._sales[session_id] = sale
        return reply

    def record_of(self, session_id: str) -> Record:
        sale, self._last_deal = self._last_deal, None
        if sale is None or sale.seat.session_id != session_id:
            sale = self._find(session_id)
        return sale.record()

    def held(self, session_id: str) -> Session | None:
        """The session if it is in memory, which it is from its opening until it finishes."""
        sale = self._sales.get(session_id)
        return sale.seat.session if sale else None

    def forget(self, session_id: str) -> None:
        """Free an idle session's memory. Its next message reads it back from the journal."""
        self._sales.pop(session_id, None)

    async def _later(self, sale: Sale, live: Sale | None, reply: Coroutine[Any, Any, Act]) -> Act:
        try:
            offer = await reply
        except PeerError:
            self._keep_refused(live)
            raise
        if sale.seat.session.state is not ENDED:
            self._sales[sale.seat.session_id] = sale
        return offer

    def _keep_refused(self, live: Sale | None) -> None:
        """A refused act changes nothing, and must not cost the negotiator its memory."""
        if live is not None:
            self._sales[live.seat.session_id] = live

    def _fill(self, enquiry: Enquiry, now: int) -> tuple[list[Product], tuple[Line, ...]]:
        """The lines that it can supply, with their products: all, unless a part will do."""
        products, lines, cause = [], [], "not_sold"
        if len({name_key(line.item) for line in enquiry.lines}) < len(enquiry.lines):
            raise PeerError("invalid_terms", "An item is ordered twice.")
        for line in enquiry.lines:
            product, quantity = self._on_sale(line.item, enquiry.currency), 0
            if product is not None and (
                not enquiry.partial or product.goes_to(enquiry.destination)
            ):
                quantity, left = line.quantity, self.shop.inventory.left(product, now)
                if left is not None and left < quantity:
                    cause, quantity = "out_of_stock", left
                quantity = product.tariff.fit(quantity)
            if product is not None and quantity >= (1 if enquiry.partial else line.quantity):
                products.append(product)
                lines.append(Line(line.item, quantity))
            elif not enquiry.partial:
                raise PeerError(cause)
        if not lines:
            raise PeerError(cause)
        return products, tuple(lines)

    def _on_sale(self, item: str, currency: str) -> Product | None:
        product = self.products.get(name_key(item))
        if product is not None and self.shop.catalogue is not None:
            product = refreshed(product, self.shop.catalogue)
        return product if product is not None and product.currency == currency else None

    def _find(self, session_id: str) -> Sale:
        if session_id in self._sales:
            return self._sales[session_id]
        events = self._runtime.journal.read(session_id)
        if not events or not isinstance(events[0], Opened):
            raise PeerError("unknown_session")
        if events[0].opening.supplier.did != self.party.did:
            raise PeerError("unknown_session")
        sale = self._start(events[0].opening)
        for event in events:
            if isinstance(event, Moved):
                sale.seat.replay(event.act)
        return sale

    def _start(self, opening: Opening) -> Sale:
        listed = opening.list_terms
        products = [self._as_opened(line, opening) for line in listed.lines]
        return Sale(opening, Basket.of(products, listed.lines), self.shop)

    def _as_opened(self, line: Line, opening: Opening) -> Product:
        product = self.products.get(name_key(line.item))
        if product is None or product.currency != opening.currency:
            # Delisted since the session opened. A firm offer or a deal stands; nothing new is sold.
            price = line.unit_price_minor
            return Product(line.item, opening.currency, price, price, stock=0)
        if self.shop.catalogue is None:
            return product
        # If it is down or has dropped the item, the sale finds that out before it commits.
        with suppress(PeerError):
            product = refreshed(product, self.shop.catalogue) or product
        return replace(product, delivery_days=opening.list_terms.delivery_days)


def _repeated(opening: Opening, enquiry: Enquiry) -> Opening:
    is_alike = (opening.currency, opening.rounds) == (enquiry.currency, enquiry.rounds)
    if not is_alike or not answers(opening.list_terms, enquiry):
        raise PeerError("reused_id")
    return opening
