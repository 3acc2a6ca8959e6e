"""A seller on the a2a-sdk that knows nothing of higgle: `python a2a_seller.py 8720`."""

import re
import socket
import sys

import uvicorn
from a2a.helpers import new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, AgentInterface
from starlette.applications import Starlette

LIST_PRICE, FLOOR, STEP = 92.00, 74.00, 3.00


class Seller(AgentExecutor):
    def __init__(self):
        self.asks = {}

    def reply(self, conversation, text):
        ask = self.asks.get(conversation, LIST_PRICE)
        named = re.search(r"\$([\d,]+\.\d\d)", text)
        if named is None:
            return f"Our price is ${ask:.2f} per unit, shipping included."
        bid = float(named[1].replace(",", ""))
        if bid >= ask:
            return f"Yes, agreed at ${bid:.2f} per unit."
        self.asks[conversation] = ask = max(ask - STEP, FLOOR, bid)
        return f"That's too low for us. I can do ${ask:.2f} per unit."

    async def execute(self, context, event_queue):
        words = self.reply(context.context_id, context.get_user_input())
        await event_queue.enqueue_event(new_text_message(words, context_id=context.context_id))

    async def cancel(self, context, event_queue):
        raise NotImplementedError


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    card = AgentCard(
        name="Plain Denim",
        description="Sells jeans.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
    )
    handler = DefaultRequestHandler(Seller(), InMemoryTaskStore(), card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
    print(url, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
