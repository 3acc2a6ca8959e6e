"""A supplier as an A2A agent."""

from collections.abc import Sequence

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Message, SendMessageRequest
from a2a.utils.errors import UnsupportedOperationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp

from protocol.a2cn import PROTOCOL_VERSION
from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.http.limits import RequestLimits
from protocol.terms import Party
from protocol.transports.a2a import rpc
from protocol.transports.a2a.card import REST_PATH, agent_card
from protocol.transports.a2a.parts import (
    A2AMessage,
    from_protobuf,
    pack,
    to_protobuf,
    unpack,
    words_in_reply,
)
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder, refusal

_ITEMS_NAMED = 5


class _NoTasks(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError


class _Handler(DefaultRequestHandler):
    """Answers with messages alone. A stored task would show its history to anyone who lists it."""

    def __init__(self, agent: rpc.Agent, card: AgentCard) -> None:
        super().__init__(_NoTasks(), InMemoryTaskStore(), card)
        self._agent = agent

    async def on_message_send(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> Message:
        try:
            reply = await self._agent(from_protobuf(params.message))
        except PeerError as error:
            reply = pack(refusal(error.code), "ROLE_AGENT")
        return to_protobuf(reply)


def sales_agent(responder: Responder, party: Party, items: Sequence[str] = ()) -> rpc.Agent:
    async def answer(message: A2AMessage) -> A2AMessage:
        if not message.data:
            return words_in_reply(message, _guidance(party, items))
        try:
            reply = await responder.answer(unpack(message))
        except PeerError as error:
            reply = refusal(error.code)
        return pack(reply, "ROLE_AGENT")

    return answer


def supplier_routes(
    responder: Responder, party: Party, url: str, items: Sequence[str] = ()
) -> list[BaseRoute]:
    """`url` is where they will be reached; the card says so. `items` are what it sells."""
    card, agent = agent_card(party.name, url, party.did), sales_agent(responder, party, items)
    handler = _Handler(agent, card)
    (by_sdk,) = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True)

    async def json_rpc(request: Request) -> Response:
        """The SDK answers all but the usual request: other methods and versions, and faults."""
        if request.headers.get(rpc.VERSION_HEADER) == rpc.VERSION:
            call = rpc.read_request(await request.body())
            if isinstance(call.content, A2AMessage):
                return Response(await rpc.answer(agent, call), media_type="application/json")
        response: Response = await by_sdk.endpoint(request)
        return response

    return [
        *create_agent_card_routes(card),
        Route("/", json_rpc, methods=["POST"]),
        Mount(REST_PATH, routes=create_rest_routes(handler, enable_v0_3_compat=True)),
    ]


def supplier_app(supplier: Channel, party: Party, url: str) -> ASGIApp:
    routes = supplier_routes(Responder(supplier, party.did), party, url)
    return RequestLimits(Starlette(routes=routes), MAX_MESSAGE_BYTES)


def _guidance(party: Party, items: Sequence[str]) -> str:
    """The one answer to words. No negotiator sees them, so they can draw nothing out."""
    more = f" and {len(items) - _ITEMS_NAMED:,} more" if len(items) > _ITEMS_NAMED else ""
    sells = f" We sell: {'; '.join(items[:_ITEMS_NAMED])}{more}." if items else ""
    return (
        f"This is the sales agent of {party.name}.{sells} I negotiate in signed A2CN "
        f"{PROTOCOL_VERSION} messages, and take no offer from plain text. To begin, send one data "
        'part with "message_type": "session_init", the item as session_params.subject, and '
        f"metadata.quantity, signed by your did:key for the recipient {party.did}. Then send an "
        "offer, trade counteroffers, and accept my firm offer. Each message is described in "
        "higgle's docs/protocol.md, and `higgle run` can negotiate for you."
    )
