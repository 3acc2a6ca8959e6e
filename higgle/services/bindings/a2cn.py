"""A served supplier as an A2CN responder, to higgle's own buyers and to plain initiators."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path

from starlette.routing import BaseRoute

from higgle.operations.repeating import repeating
from higgle.operations.verify import read_dids
from higgle.services.bindings.served import Served
from higgle.world.hosting import read_session
from protocol.errors import InputError
from protocol.http.client import http_client
from protocol.transports.rest.plain.interpreter import Seller
from protocol.transports.rest.plain.outbound import Outbound
from protocol.transports.rest.plain.responder import PlainResponder
from protocol.transports.rest.plain.store import SessionStore
from protocol.transports.rest.plain.web_dids import Resolver, web_identity
from protocol.transports.rest.server import rest_routes
from protocol.urls import HostPolicy, read_host

_HOSTS_VARIABLE = "HIGGLE_A2CN_ALLOWED_HOSTS"
_DIDS_VARIABLE = "HIGGLE_A2CN_DIDS"
_UPKEEP_SECONDS = 0.25


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    supplier, clock, identity = served.supplier, served.store.clock, served.identity
    find = partial(read_session, supplier)
    seller = Seller(
        supplier.party.name,
        served.url,
        identity,
        web_identity(identity, served.url),
        {key: product.item for key, product in supplier.products.items()},
        served.responder,
        find,
        supplier.session_id,
        clock,
    )
    documents = read_dids(Path(named)) if (named := os.environ.get(_DIDS_VARIABLE)) else {}
    async with AsyncExitStack() as stack:
        store = stack.enter_context(closing(SessionStore(served.store.folder)))
        outbound = Outbound(await stack.enter_async_context(http_client()), _allowed_hosts())
        resolver = Resolver(documents, outbound, clock)
        plain = PlainResponder(seller, store, served.file.limits, outbound, resolver)
        stack.push_async_callback(plain.close)
        await stack.enter_async_context(repeating("A2CN upkeep", plain.tend, _UPKEEP_SECONDS))
        yield rest_routes(served.responder, find, supplier.party, served.url, clock, plain)


def _allowed_hosts() -> HostPolicy:
    typed = os.environ.get(_HOSTS_VARIABLE, "").replace(",", " ").split()
    try:
        return HostPolicy(tuple(map(read_host, typed)))
    except ValueError as error:
        raise InputError(f"{_HOSTS_VARIABLE}: {error}") from error
