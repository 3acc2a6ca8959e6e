"""A signed turn over A2A against a bare a2a-sdk echo: python benchmarks/wire_turn.py

Client and server share this process and talk over loopback, so the CPU time covers both. In a turn
each side decides, phrases, signs, verifies and journals. Each echo carries one of our own messages.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

# First, so that the SDK's telemetry is off for the echoes too.
import protocol.transports.a2a  # noqa: F401

# isort: split
from a2a.client import ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, new_data_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import Role, SendMessageRequest
from starlette.routing import Router
from wire_buyer import ITEM, WireBuyer

from higgle.store.database import wall_clock
from higgle.store.journal import StoredJournal
from higgle.store.store import Store
from negotiation.journal import MemoryJournal
from negotiation.seat import Runtime
from negotiation.strategies.time_based import Boulware
from protocol.http.client import http_client
from protocol.http.server import serve
from protocol.notary import SigningNotary
from protocol.signing import Identity
from protocol.transports.a2a.card import agent_card
from protocol.transports.a2a.server import supplier_app
from supplier_agents.inventory import MemoryInventory
from supplier_agents.policy import Product
from supplier_agents.sale import Shop
from supplier_agents.supplier import Supplier

TURNS = 20
REPEATS = 30

Measure = Callable[[], Awaitable[float]]


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_data_message(get_data_parts(context.message.parts)[0]))

    async def cancel(self, context, event_queue):
        """An echo has no task to cancel."""


class DirectEcho(DefaultRequestHandler):
    """Skips the SDK's tasks and queues, as our own handler does."""

    async def on_message_send(self, params, context):
        return new_data_message(get_data_parts(params.message.parts)[0])


async def echoes(stack: AsyncExitStack, handler_class: type, payload: dict) -> Measure:
    app = Router()
    card = agent_card("Echo", await stack.enter_async_context(serve(app)))
    app.routes += create_jsonrpc_routes(handler_class(Echo(), InMemoryTaskStore(), card), "/")
    http = await stack.enter_async_context(http_client())
    client = ClientFactory(ClientConfig(streaming=False, httpx_client=http)).create(card)

    async def measure() -> float:
        began = time.process_time()
        for _ in range(TURNS):
            request = SendMessageRequest(message=new_data_message(payload, role=Role.ROLE_USER))
            async for reply in client.send_message(request):
                get_data_parts(reply.message.parts)
        return time.process_time() - began

    return measure


async def turns(stack: AsyncExitStack, journal_of: Callable) -> tuple[Measure, dict]:
    """Also returns a message, for the echoes to carry."""
    identity, app = Identity.generate(), Router()
    runtime = Runtime(SigningNotary(identity), journal_of("supplier"), wall_clock)
    shop = Shop(Boulware, MemoryInventory(), runtime)
    supplier = Supplier("Mill", [Product(ITEM, "USD", 10400, 8000)], shop)
    url = await stack.enter_async_context(serve(app))
    app.mount("", supplier_app(supplier, supplier.party, url))
    caller = WireBuyer(await stack.enter_async_context(http_client()), identity.did, url)

    async def measure() -> float:
        seat = await caller.open(TURNS, journal_of("buyer"))
        began = time.process_time()
        await caller.bargain(seat, Boulware())
        return (time.process_time() - began) * TURNS / seat.session.round

    seat = await caller.open(1, MemoryJournal())
    await caller.bargain(seat, Boulware())
    return measure, seat.session.acts[0].proof.message


async def main(folder: Path) -> None:
    async with AsyncExitStack() as stack:
        database = stack.enter_context(Store(folder)).database
        in_memory, payload = await turns(stack, lambda owner: MemoryJournal())
        stored, _ = await turns(stack, lambda owner: StoredJournal(database, owner))
        measures = {
            "echo": await echoes(stack, DefaultRequestHandler, payload),
            "echo, no task queue": await echoes(stack, DirectEcho, payload),
            "turn": in_memory,
            "turn, journals on disk": stored,
        }
        samples = [[await one() for one in measures.values()] for _ in range(REPEATS)]
    for column, name in enumerate(measures):
        cost = statistics.median(row[column] for row in samples) / TURNS * 1000
        usual, direct = (statistics.median(r[column] / r[echo] for r in samples) for echo in (0, 1))
        print(f"{name:<23}{cost:5.2f} ms of CPU; {usual:.2f}x the echo, {direct:.2f}x the other")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
