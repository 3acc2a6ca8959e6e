"""A served supplier as an agent on a broker, if it was given one."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute

from higgle.services.bindings.served import Served
from protocol.transports.mqtt.topics import Address


@asynccontextmanager
async def serve(served: Served) -> AsyncIterator[Sequence[BaseRoute]]:
    if served.broker is None:
        yield ()
        return
    from protocol.transports.mqtt.server import serve_supplier

    party = served.supplier.party
    address = Address.of("higgle", "suppliers", party.did)
    async with serve_supplier(served.broker, address, party, served.responder):
        yield ()
