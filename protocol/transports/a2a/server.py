"""A supplier as an A2A agent."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from email.utils import formatdate
from uuid import uuid4

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Message, SendMessageRequest
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE, AGENT_CARD_WELL_KNOWN_PATH
from a2a.utils.error_handlers import build_error_details
from a2a.utils.errors import (
    JSON_RPC_ERROR_CODE_MAP,
    ContentTypeNotSupportedError,
    TaskNotFoundError,
    UnsupportedOperationError,
)
from a2a.utils.proto_utils import validate_proto_required_fields
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as ASGIMessage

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
    in_words,
    pack,
    to_protobuf,
    unpack,
)
from protocol.transports.messages import ERRORS, MAX_MESSAGE_BYTES, Responder, log_failure, refusal

Talk = Callable[[str, str, str], Awaitable[tuple[str, str]]]
"""Answers words. From a context id, which may be empty, a message id and a text, it gives the
context id and the reply."""

_ITEMS_NAMED = 5
_JSON = "application/json"
# A restart may change the card, and a client that has the old one is not kept waiting for long.
_CARD_CACHING = "public, max-age=300"
_NOT_JSON = rpc.Error(
    JSON_RPC_ERROR_CODE_MAP[ContentTypeNotSupportedError],
    f"Send the request as {_JSON}.",
    build_error_details(ContentTypeNotSupportedError()),
)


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
        validate_proto_required_fields(params)
        if params.message.task_id:
            raise TaskNotFoundError("This agent keeps no tasks. Send only the contextId.")
        try:
            reply = await self._agent(from_protobuf(params.message))
        except PeerError as error:
            reply = pack(refusal(error.code), "ROLE_AGENT")
            reply.context_id = params.message.context_id or str(uuid4())
        return to_protobuf(reply)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Message, None]:
        yield await self.on_message_send(params, context)


def sales_agent(
    responder: Responder, party: Party, items: Sequence[str] = (), talk: Talk | None = None
) -> rpc.Agent:
    """Without `talk`, words are only told how to send signed messages for these `items`."""

    async def answer(message: A2AMessage) -> A2AMessage:
        if _is_words(message):
            return await answer_words(message)
        try:
            envelope = await responder.answer(unpack(message))
        except PeerError as error:
            envelope = refusal(error.code)
        reply = pack(envelope, "ROLE_AGENT")
        return replace(reply, context_id=message.context_id or reply.context_id or str(uuid4()))

    async def answer_words(message: A2AMessage) -> A2AMessage:
        context_id, text = message.context_id or "", _guidance(party, items)
        try:
            if talk is not None:
                context_id, text = await talk(context_id, message.message_id or "", message.text)
        except Exception as error:
            log_failure(error)
            text = f"{ERRORS['internal_error']} Send it again later."
        return in_words(context_id or str(uuid4()), text)

    return answer


def _is_words(message: A2AMessage) -> bool:
    """Some clients send data of their own beside their text."""
    is_a2cn = any(isinstance(one, dict) and "message_type" in one for one in message.data)
    return not message.data or (not is_a2cn and bool(message.text))


def supplier_routes(
    responder: Responder, party: Party, url: str, items: Sequence[str] = ()
) -> list[BaseRoute]:
    """For a supplier that takes only signed messages. `items` are what it sells."""
    return agent_routes(sales_agent(responder, party, items), party, url)


def agent_routes(agent: rpc.Agent, party: Party, url: str) -> list[BaseRoute]:
    """`url` is where they will be reached; the card says so."""
    card = agent_card(party.name, url, party.did)
    handler = _Handler(agent, card)
    (by_sdk,) = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True)

    async def json_rpc(request: Request) -> Response:
        """The SDK answers all but the usual request: other methods and versions, and faults."""
        if request.headers.get(rpc.VERSION_HEADER) == rpc.VERSION:
            call = rpc.read_request(await request.body())
            if isinstance(call.content, A2AMessage) and not call.content.task_id:
                return Response(await rpc.answer(agent, call), media_type=_JSON)
            media_type = request.headers.get("content-type", _JSON)
            if call.content is rpc.PARSE_ERROR and "json" not in media_type.lower():
                return Response(rpc.refuse(call, _NOT_JSON), media_type=_JSON)
        response: Response = await by_sdk.endpoint(request)
        return response

    rest = Router(create_rest_routes(handler, enable_v0_3_compat=True))
    return [
        _card_route(card, ""),
        _card_route(_without_older_versions(card), f"/{rpc.VERSION}"),
        Route("/", json_rpc, methods=["POST"]),
        Mount(REST_PATH, _in_plain_json(rest)),
    ]


def _card_route(card: AgentCard, prefix: str) -> Route:
    (by_sdk,) = create_agent_card_routes(card)
    headers = {"cache-control": _CARD_CACHING, "last-modified": formatdate(usegmt=True)}

    async def read(request: Request) -> Response:
        response: Response = await by_sdk.endpoint(request)
        response.headers.update(headers)
        return response

    return Route(prefix + AGENT_CARD_WELL_KNOWN_PATH, read)


def _without_older_versions(card: AgentCard) -> AgentCard:
    """For a strict reader: a card that declares 0.3 has fields that 1.0's schema does not."""
    strict = AgentCard()
    strict.CopyFrom(card)
    del strict.supported_interfaces[:]
    strict.supported_interfaces.extend(
        one for one in card.supported_interfaces if one.protocol_version == rpc.VERSION
    )
    return strict


def _in_plain_json(app: ASGIApp) -> ASGIApp:
    """The SDK labels its replies with A2A's own media type, which only some clients ask for."""

    async def relabelled(scope: Scope, receive: Receive, send: Send) -> None:
        async def label(message: ASGIMessage) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type") == A2A_JSON_MEDIA_TYPE:
                    headers["content-type"] = _JSON
            await send(message)

        is_asked_for = A2A_JSON_MEDIA_TYPE in Headers(scope=scope).get("accept", "")
        await app(scope, receive, send if is_asked_for else label)

    return relabelled


def supplier_app(supplier: Channel, party: Party, url: str) -> ASGIApp:
    routes = supplier_routes(Responder(supplier, party.did), party, url)
    return RequestLimits(Starlette(routes=routes), MAX_MESSAGE_BYTES)


def _guidance(party: Party, items: Sequence[str]) -> str:
    """The one answer to words, from a supplier that sells only to those who sign."""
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
