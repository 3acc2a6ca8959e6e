"""A served supplier as an A2A agent."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute

from higgle.services.bindings.served import Served
from protocol.transports.a2a.server import supplier_routes


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    items = [one.item for one in served.listings]
    yield supplier_routes(served.responder, served.supplier.party, served.url, items)
