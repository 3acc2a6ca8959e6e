"""One seller. It is a `Channel`: a buyer in the same process calls it, and a server wraps it."""

from collections.abc import Iterable
from uuid import UUID, uuid5

from msgspec import Struct

from negotiation.catalogue import Factory
from negotiation.journal import Moved, Opened
from negotiation.seat import Runtime, Seat, Stance
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.names import name_key
from protocol.record import Record
from protocol.rulebook import SUPPLIER, WALK_AWAY
from protocol.terms import Enquiry, Opening, Party
from supplier_agents.inventory import Inventory
from supplier_agents.policy import Product
from supplier_agents.sale import Sale

_SESSION_NAMESPACE = UUID("6d0c5f0e-3b0a-4c59-9a55-0b8f4a7e21d3")


class Profile(Struct, frozen=True):
    """Who the supplier is. Only the name and the payee are public."""

    name: str
    payee: str
    situation: str
    seed: int


class Supplier:
    def __init__(
        self,
        profile: Profile,
        products: Iterable[Product],
        make_negotiator: Factory,
        inventory: Inventory,
        runtime: Runtime,
    ) -> None:
        self.profile = profile
        self.party = Party(profile.name, runtime.notary.did)
        self.products = {name_key(product.item): product for product in products}
        self._make_negotiator = make_negotiator
        self._inventory = inventory
        self._runtime = runtime
        # Only live sessions stay in memory. Any other is read back from the journal.
        self._sales: dict[str, Sale] = {}

    async def open(self, enquiry: Enquiry) -> Opening:
        session_id = str(uuid5(_SESSION_NAMESPACE, f"{self.party.did} {enquiry.id}"))
        if self._runtime.journal.read(session_id):
            return self._find(session_id).seat.session.opening
        product = self.products.get(name_key(enquiry.item))
        if product is None or product.currency != enquiry.currency:
            raise PeerError("not_sold")
        now, terms = self._runtime.clock(), product.list_terms(enquiry.quantity)
        if terms.total_minor > MAX_AMOUNT_MINOR or not self._inventory.has(
            product, enquiry.quantity, now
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
        )
        self._runtime.journal.append(session_id, Opened(opening))
        self._sales[session_id] = self._start(opening)
        return opening

    async def send(self, session_id: str, act: Act) -> Act | None:
        # Out of the table while it works, so that one that fails midway is read back afresh.
        sale = self._sales.pop(session_id, None) or self._find(session_id)
        try:
            reply = await sale.answer(act)
        except PeerError:
            # A refused act changes nothing, and must not cost the negotiator its memory.
            self._sales[session_id] = sale
            raise
        if reply is not None and reply.move is not WALK_AWAY:
            self._sales[session_id] = sale
        return reply

    async def record(self, session_id: str) -> Record:
        return self._find(session_id).record()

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
        product, profile = self.products[name_key(opening.item)], self.profile
        stance = Stance(
            product.list_price_minor, product.cost_minor, profile.seed, None, profile.situation
        )
        seat = Seat(opening, SUPPLIER, stance, self._runtime, opening.session_id)
        return Sale(seat, product, self._inventory, self._make_negotiator, self._runtime)
