"""What every binding of one served supplier shares."""

from msgspec import Struct

from directory.listing import Listing
from higgle.services.session_limit import SessionLimit
from higgle.store.store import Store
from higgle.world.order_book import OrderBook
from protocol.signing import Identity
from protocol.transports.messages import Responder
from protocol.transports.mqtt.broker import Broker
from scenarios.supplier_file import SupplierFile
from supplier_agents.supplier import Supplier


class Served(Struct, frozen=True):
    """Go through the `responder`, which makes a session's messages take turns and bounds them."""

    url: str
    file: SupplierFile
    store: Store
    identity: Identity
    supplier: Supplier
    listings: list[Listing]
    session_limit: SessionLimit
    responder: Responder
    order_book: OrderBook
    broker: Broker | None
