"""Put suppliers behind the other two bindings: A2A over MQTT, and A2CN's own REST."""

import os
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from buyer_agent.purchase import Network
from directory.index import Index
from higgle.world.parties import listings_of
from negotiation.journal import Journal, Moved, Opened
from protocol.errors import PeerError
from protocol.rulebook import SUPPLIER
from protocol.session import Session
from protocol.signing import Identity
from protocol.transports.mqtt.broker import Broker, find_mosquitto, parse_broker, private_broker
from protocol.transports.mqtt.topics import Address
from supplier_agents.supplier import Supplier

_ORGANISATION = "higgle"


async def check_mqtt() -> None:
    """Fail before a purchase is stored, or a later `resume` would make it."""
    from protocol.transports.mqtt.link import check_broker

    if (broker := _named_broker()) is None:
        find_mosquitto()
    else:
        await check_broker(broker)


@asynccontextmanager
async def mqtt_network(suppliers: Sequence[Supplier], buyer: Identity) -> AsyncIterator[Network]:
    """Each run is a unit of its own, so that runs which share a broker and keys never meet."""
    from protocol.transports.messages import Responder
    from protocol.transports.mqtt.client import open_connector
    from protocol.transports.mqtt.server import serve_supplier

    unit = f"run_{secrets.token_hex(8)}"
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        broker = _named_broker() or await enter(private_broker())
        for supplier in suppliers:
            party = supplier.party
            address = Address.of(_ORGANISATION, unit, party.did)
            await enter(serve_supplier(broker, address, party, Responder(supplier, party.did)))
        connector = await enter(open_connector(broker, _ORGANISATION, unit, buyer))
        index = Index(listing for supplier in suppliers for listing in listings_of(supplier))
        yield Network(index, lambda one: connector.connect(one.did), True)


@asynccontextmanager
async def a2cn_network(
    suppliers: Sequence[Supplier],
    buyer: Identity,
    journal_of: Callable[[str], Journal],
    clock: Callable[[], int],
) -> AsyncIterator[Network]:
    """The suppliers share a port, each under its own path. `journal_of` takes a DID."""
    from starlette.routing import Router

    from protocol.http.client import http_client
    from protocol.http.server import serve
    from protocol.transports.messages import Responder
    from protocol.transports.rest.client import RestConnector
    from protocol.transports.rest.server import rest_routes

    agents, listings = Router(), []
    async with serve(agents) as base, http_client() as http:
        for number, supplier in enumerate(suppliers):
            party, url = supplier.party, f"{base}/{number}"
            find = partial(read_session, journal_of(party.did))
            routes = rest_routes(Responder(supplier, party.did), find, party, url, clock)
            agents.mount(f"/{number}", Router(routes))
            listings += listings_of(supplier, url)
        connector = RestConnector(http, buyer, clock)
        yield Network(Index(listings), lambda one: connector.connect(one.did, one.url), True)


def read_session(journal: Journal, session_id: str) -> Session:
    """A supplier's session as both parties saw it, without the journal's private events."""
    events = journal.read(session_id)
    if not events or not isinstance(events[0], Opened):
        raise PeerError("unknown_session")
    session = Session(events[0].opening, SUPPLIER)
    for event in events:
        if isinstance(event, Moved):
            session.apply(event.act)
    return session


def _named_broker() -> Broker | None:
    url = os.environ.get("HIGGLE_BROKER")
    return parse_broker(url) if url else None
