"""A supplier as an A2A agent."""

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Message, Role, SendMessageRequest
from a2a.utils.errors import UnsupportedOperationError
from starlette.applications import Starlette

from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.transports.a2a.card import agent_card
from protocol.transports.a2a.parts import pack, unpack
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder, refusal


class _NoTasks(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError


class _Handler(DefaultRequestHandler):
    """Answers with messages alone. A stored task would show its history to anyone who lists it."""

    def __init__(self, supplier: Channel, card: AgentCard) -> None:
        super().__init__(_NoTasks(), InMemoryTaskStore(), card)
        self._responder = Responder(supplier)

    async def on_message_send(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> Message:
        try:
            reply = await self._responder.answer(unpack(params.message))
        except PeerError as error:
            reply = refusal(error.code)
        return pack(reply, Role.ROLE_AGENT)


def supplier_app(supplier: Channel, name: str, url: str) -> Starlette:
    """`url` is where the app will be reached; its card says so."""
    card = agent_card(name, url)
    routes = create_agent_card_routes(card) + create_jsonrpc_routes(_Handler(supplier, card), "/")
    return Starlette(routes=routes, max_body_size=MAX_MESSAGE_BYTES)
