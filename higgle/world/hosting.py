"""Put a scenario's suppliers where the buyer finds them: in memory, or behind a wire binding."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial

from msgspec import Struct

from buyer_agent.needs import Search
from directory.index import Index
from directory.listing import Directory, Listing
from higgle.store.log import read_sale
from higgle.store.store import StoredPurchase, Transport
from higgle.world import seating
from higgle.world.drivers import Network
from higgle.world.parties import listing_of, listings_of, product_of
from higgle.world.stored import StoredWorld
from protocol.a2cn import timestamp
from protocol.channel import Channel
from protocol.errors import HiggleError, PeerError
from protocol.names import name_key
from protocol.rulebook import SUPPLIER
from protocol.session import Session
from protocol.signing import Identity
from protocol.transports.mqtt.broker import find_mosquitto, named_broker, private_broker
from protocol.transports.mqtt.topics import ORGANISATION, Address
from scenarios.schema import Scenario
from supplier_agents.supplier import Supplier


class _Binding(Struct, frozen=True):
    """`host` makes a supplier reachable, and lists it in the `directory`."""

    directory: Directory
    connect: Callable[[Listing], Channel]
    host: Callable[[Supplier], Awaitable[None]] | None = None


@asynccontextmanager
async def hosted_network(
    world: StoredWorld, purchase: StoredPurchase, buyer: Identity
) -> AsyncIterator[Network]:
    """A supplier gets its keys and its server only once a search names it."""
    scenario = purchase.scenario
    unhosted = {spec.name: spec for spec in scenario.suppliers}

    async def find(need: Search) -> list[Listing]:
        if not need.suppliers:
            return _unhosted_listings(scenario, purchase.seed)
        for spec in [unhosted.pop(name) for name in need.suppliers if name in unhosted]:
            negotiator = seating.suppliers_negotiator(world.store, purchase, spec)
            supplier = world.add_with_authority(spec, scenario.currency, purchase.seed, negotiator)
            try:
                if binding.host is not None:
                    await binding.host(supplier)
            except PeerError as error:
                # The buyer would take this for a directory that is down, and go on without them.
                advice = "Run `higgle resume` to try again."
                raise HiggleError(f"Could not host {spec.name!r}. {error} {advice}") from error
        return await binding.directory.find(need.items[0], need.currency, need.items[1:])

    async with _BINDINGS[purchase.transport](world, buyer) as binding:
        yield Network(find, binding.connect)


def _unhosted_listings(scenario: Scenario, seed: int) -> list[Listing]:
    items = {name_key(line.item) for line in scenario.order}
    return [
        listing_of(
            product_of(spec, one, scenario.currency, seed), spec.name, is_live=bool(spec.catalogue)
        )
        for spec in scenario.suppliers
        for one in spec.listings
        if name_key(one.item) in items
    ]


async def check_mqtt() -> None:
    """Fail before a purchase is stored, or a later `resume` would make it."""
    from protocol.transports.mqtt.link import check_broker

    if (broker := named_broker()) is None:
        find_mosquitto()
    else:
        await check_broker(broker)


def read_session(supplier: Supplier, session_id: str) -> Session:
    """A supplier's session as both parties saw it, without the journal's private events."""
    if (held := supplier.held(session_id)) is not None:
        return held
    if (sale := read_sale(supplier.shop.runtime.journal.read(session_id))) is None:
        raise PeerError("unknown_session")
    session = Session(sale.opening, SUPPLIER)
    for move in sale.moves:
        session.apply(move.act)
    return session


@asynccontextmanager
async def _local(world: StoredWorld, buyer: Identity) -> AsyncIterator[_Binding]:
    yield _Binding(world.directory, world.network().connect)


@asynccontextmanager
async def _a2a(world: StoredWorld, buyer: Identity) -> AsyncIterator[_Binding]:
    """The directory is a service too, with a port of its own."""
    from directory.client import DirectoryClient
    from directory.server import create_app
    from directory.supplier_record import supplier_record
    from higgle.world.wire import open_wire
    from protocol.http.client import http_client
    from protocol.http.server import serve
    from protocol.transports.a2a.card import card_json

    async def host(supplier: Supplier) -> None:
        party, url = supplier.party, wire.host(supplier, supplier.party)
        card = card_json(party.name, url, party.did)
        record = supplier_record(listings_of(supplier, url), card, timestamp(world.clock()))
        await directory.publish(record, world.store.identity(SUPPLIER, party.name))

    async with serve(create_app()) as directory_url, http_client() as http, open_wire() as wire:
        directory = DirectoryClient(directory_url, http)
        yield _Binding(directory, lambda one: wire.connect(buyer, one.did, one.url), host)


@asynccontextmanager
async def _a2cn(world: StoredWorld, buyer: Identity) -> AsyncIterator[_Binding]:
    """The suppliers share a port, each under its own path."""
    from starlette.routing import Router

    from protocol.http.client import http_client
    from protocol.http.server import serve
    from protocol.transports.messages import Responder
    from protocol.transports.rest.client import RestConnector
    from protocol.transports.rest.server import rest_routes

    async def host(supplier: Supplier) -> None:
        party, path = supplier.party, f"/{len(agents.routes)}"
        find = partial(read_session, supplier)
        routes = rest_routes(Responder(supplier, party.did), find, party, base + path, world.clock)
        agents.mount(path, Router(routes))
        for listing in listings_of(supplier, base + path):
            index.add(listing)

    agents, index = Router(), Index()
    async with serve(agents) as base, http_client() as http:
        connector = RestConnector(http, buyer, world.clock)
        yield _Binding(index, lambda one: connector.connect(one.did, one.url), host)


@asynccontextmanager
async def _mqtt(world: StoredWorld, buyer: Identity) -> AsyncIterator[_Binding]:
    """Each run is a unit of its own, so that runs which share a broker and keys never meet."""
    from protocol.transports.a2a.server import sales_agent
    from protocol.transports.messages import Responder
    from protocol.transports.mqtt.client import open_connector
    from protocol.transports.mqtt.server import serve_agent

    async def host(supplier: Supplier) -> None:
        party, address = supplier.party, Address.of(ORGANISATION, unit, supplier.party.did)
        agent = sales_agent(Responder(supplier, party.did), party)
        await enter(serve_agent(broker, address, party, agent))

    unit = f"run_{secrets.token_hex(8)}"
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        broker = named_broker() or await enter(private_broker())
        connector = await enter(open_connector(broker, ORGANISATION, unit, buyer))
        yield _Binding(world.directory, lambda one: connector.connect(one.did), host)


_BINDINGS: dict[
    Transport, Callable[[StoredWorld, Identity], AbstractAsyncContextManager[_Binding]]
] = {"local": _local, "a2a": _a2a, "a2cn": _a2cn, "mqtt": _mqtt}
