"""One seller. It is a `Channel`: a buyer in the same process calls it, and a server wraps it."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID, uuid5

from msgspec import Struct
from msgspec.structs import replace

from negotiation.journal import Moved, Opened
from negotiation.registry import Factory
from negotiation.seat import Runtime
from negotiation.view import NotYet
from protocol.acts import Act
from protocol.channel import UNAVAILABLE
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.names import name_key
from protocol.record import Record
from protocol.rulebook import State
from protocol.terms import Enquiry, Opening, Party, same_order
from supplier_agents.catalogue import Catalogue, refreshed
from supplier_agents.inventory import Inventory, goods_of
from supplier_agents.permission import Permit, Recall
from supplier_agents.policy import Product
from supplier_agents.sale import Sale, Shop

_SESSION_NAMESPACE = UUID("6d0c5f0e-3b0a-4c59-9a55-0b8f4a7e21d3")
_FINISHED = (State.COMMITTED, State.ENDED)


class Profile(Struct, frozen=True):
    """Who the supplier is. Only the name and the payee are public.

    A seed may be guessed, so a supplier that strangers can call also has a lasting `secret`.
    """

    name: str
    payee: str
    situation: str
    seed: int
    secret: str = ""


class Supplier:
    def __init__(
        self,
        profile: Profile,
        products: Iterable[Product],
        make_negotiator: Factory,
        inventory: Inventory,
        runtime: Runtime,
        permit: Permit | None = None,
        catalogue: Catalogue | None = None,
        recall: Recall | None = None,
    ) -> None:
        self.profile = profile
        self.party = Party(profile.name, runtime.notary.did)
        self.products = {name_key(product.item): product for product in products}
        means = (inventory, make_negotiator, runtime, permit, catalogue, recall)
        self._shop = Shop(profile.seed, profile.secret, profile.situation, *means)
        self._runtime = runtime
        # Only live sessions stay in memory. Any other is read back from the journal.
        self._sales: dict[str, Sale] = {}
        # A deal's record is asked for straight after its acceptance, so that one sale is kept.
        self._last_deal: Sale | None = None

    def session_id(self, enquiry: Enquiry) -> str:
        """The buyer's DID is part of it, so that nobody can take another buyer's id."""
        return str(uuid5(_SESSION_NAMESPACE, f"{self.party.did} {enquiry.buyer.did} {enquiry.id}"))

    async def open(self, enquiry: Enquiry) -> Opening:
        session_id = self.session_id(enquiry)
        if self._runtime.journal.read(session_id):
            return _repeated(self._find(session_id).seat.session.opening, enquiry)
        product = self._on_sale(enquiry)
        now, (terms, negotiable) = self._runtime.clock(), product.quote(enquiry)
        if terms.total_minor > MAX_AMOUNT_MINOR or not all(
            self._shop.inventory.has(one, quantity, now)
            for one, quantity in goods_of(product, terms)
        ):
            raise PeerError("out_of_stock")
        opening = Opening(
            session_id,
            now,
            enquiry.buyer,
            self.party,
            self.profile.payee,
            enquiry.item,
            enquiry.currency,
            enquiry.rounds,
            terms,
            negotiable,
        )
        self._runtime.journal.append(session_id, Opened(opening))
        self._sales[session_id] = Sale(opening, product, self._shop)
        return opening

    async def send(self, session_id: str, act: Act) -> Act | None:
        # Out of the table while it works, so that one that fails midway is read back afresh.
        live = self._sales.pop(session_id, None)
        sale = live or self._find(session_id)
        try:
            reply = await sale.answer(act)
        except PeerError:
            # A refused act changes nothing, and must not cost the negotiator its memory.
            if live is not None:
                self._sales[session_id] = live
            raise
        if sale.seat.session.state not in _FINISHED:
            self._sales[session_id] = sale
        elif act.accepts is not None:
            self._last_deal = sale
        return reply

    async def record(self, session_id: str) -> Record:
        sale, self._last_deal = self._last_deal, None
        if sale is None or sale.seat.session_id != session_id:
            sale = self._find(session_id)
        return sale.record()

    def holds(self, session_id: str) -> bool:
        """Whether the session is in memory, which it is from its opening until it finishes."""
        return session_id in self._sales

    def forget(self, session_id: str) -> None:
        """Free an idle session's memory. Its next message reads it back from the journal."""
        self._sales.pop(session_id, None)

    def _on_sale(self, enquiry: Enquiry) -> Product:
        product = self.products.get(name_key(enquiry.item))
        if product is not None and self._shop.catalogue is not None:
            try:
                product = refreshed(product, self._shop.catalogue)
            except NotYet:
                raise PeerError(UNAVAILABLE) from None
        if product is None or product.currency != enquiry.currency:
            raise PeerError("not_sold")
        return product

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
        product = self.products.get(name_key(opening.item))
        if product is None or product.currency != opening.currency:
            # Delisted since the session opened. A firm offer or a deal stands; nothing new is sold.
            price = opening.list_terms.unit_price_minor
            product = Product(opening.item, opening.currency, price, price, stock=0)
        elif self._shop.catalogue is not None:
            # If it is down or has dropped the item, the sale finds that out before it commits.
            with suppress(NotYet):
                product = refreshed(product, self._shop.catalogue) or product
            product = replace(product, delivery_days=opening.list_terms.delivery_days)
        return Sale(opening, product, self._shop)


def _repeated(opening: Opening, enquiry: Enquiry) -> Opening:
    first = (opening.item, opening.currency, opening.rounds)
    again = (enquiry.item, enquiry.currency, enquiry.rounds)
    if first != again or not same_order(opening.list_terms, enquiry):
        raise PeerError("reused_id")
    return opening
