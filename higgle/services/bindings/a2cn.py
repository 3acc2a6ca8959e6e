"""A served supplier as an A2CN responder."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from starlette.routing import BaseRoute

from higgle.services.bindings.served import Served
from higgle.world.hosting import read_session
from protocol.transports.rest.server import rest_routes


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    supplier, clock = served.supplier, served.store.clock
    find = partial(read_session, supplier)
    yield rest_routes(served.responder, find, supplier.party, served.url, clock)
