"""Put suppliers where a buyer can find and reach them: in memory, or behind A2A on loopback."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from buyer_agent.purchase import Network
from directory.index import Index
from higgle.world.parties import listings_of
from negotiation.journal import Journal
from protocol.a2cn import timestamp
from protocol.signing import Identity
from protocol.urls import HostPolicy, host_of
from supplier_agents.supplier import Supplier


def local_network(
    suppliers: Sequence[Supplier], concurrent: bool, journal: Journal | None = None
) -> Network:
    """`journal` is the one that all these suppliers write to, if they share one."""
    by_did = {supplier.party.did: supplier for supplier in suppliers}
    index = Index(listing for supplier in suppliers for listing in listings_of(supplier))
    return Network(
        index,
        lambda listing: by_did[listing.did],
        concurrent,
        lambda opening: journal.read(opening.session_id) if journal else (),
    )


@asynccontextmanager
async def a2a_network(
    suppliers: Sequence[tuple[Supplier, Identity]], buyer: Identity, now: int
) -> AsyncIterator[Network]:
    """The directory has a port, and the suppliers share another, each under its own path."""
    from starlette.routing import Router

    from directory.client import DirectoryClient
    from directory.record import supplier_record
    from directory.server import create_app
    from protocol.http.client import http_client
    from protocol.http.server import serve
    from protocol.transports.a2a.card import card_json
    from protocol.transports.a2a.client import A2AConnector
    from protocol.transports.a2a.server import supplier_app

    async with AsyncExitStack() as stack:
        enter, agents = stack.enter_async_context, Router()
        directory_url, agents_url = await enter(serve(create_app())), await enter(serve(agents))
        directory = DirectoryClient(directory_url, await enter(http_client()))
        for number, (supplier, identity) in enumerate(suppliers):
            party, url = supplier.party, f"{agents_url}/{number}/"
            agents.mount(f"/{number}", supplier_app(supplier, party, url))
            card = card_json(party.name, url, party.did)
            record = supplier_record(listings_of(supplier, url), card, timestamp(now))
            await directory.publish(record, identity)
        connector = A2AConnector(
            await enter(http_client()), buyer, HostPolicy((host_of(agents_url),))
        )
        yield Network(directory, lambda one: connector.connect(one.did, one.url), True)
