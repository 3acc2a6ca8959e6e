"""A served supplier as an A2A agent."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute

from higgle.services.bindings.served import Served
from protocol.transports.a2a import rpc
from protocol.transports.a2a.server import sales_agent, supplier_routes


def agent_of(served: Served) -> rpc.Agent:
    """What answers the supplier's A2A messages, signed or in words. Each binding may have one."""
    items = [one.item for one in served.listings]
    return sales_agent(served.responder, served.supplier.party, items)


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    items = [one.item for one in served.listings]
    yield supplier_routes(served.responder, served.supplier.party, served.url, items)
