"""The payloads: A2A's `SendMessage` as JSON-RPC, and the agent card."""

from contextlib import suppress
from typing import Any, Literal, TypeVar
from uuid import uuid4

import msgspec
from a2a.types import AgentCard, Role, SendMessageRequest, SendMessageResponse
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.message import Message as Proto

from protocol.errors import PeerError
from protocol.terms import Party
from protocol.transports.a2a.card import agent_card, negotiates
from protocol.transports.a2a.parts import pack, unpack
from protocol.transports.a2a.server import Agent
from protocol.transports.messages import MAX_MESSAGE_BYTES, Envelope, refusal

_P = TypeVar("_P", bound=Proto)

_METHOD = "SendMessage"
_UNREADABLE = (msgspec.DecodeError, ParseError, ValueError, TypeError, RecursionError)

PARSE_ERROR = {"code": -32700, "message": "The payload is not JSON."}
INVALID_REQUEST = {"code": -32600, "message": "The payload is not a JSON-RPC request with an id."}
OVERSIZED = {"code": -32600, "message": f"The payload is over {MAX_MESSAGE_BYTES} bytes."}
NO_SUCH_METHOD = {"code": -32601, "message": f"This agent answers only {_METHOD}."}
INVALID_PARAMS = {"code": -32602, "message": "The params are not a SendMessageRequest."}
UNAVAILABLE = {
    "code": -32004,
    "message": "This agent has too many requests in hand.",
    "data": {"a2a_error": "responder_unavailable"},
}
NO_CORRELATION = {
    "code": -32005,
    "message": "A request needs Correlation Data.",
    "data": {"a2a_error": "transport_protocol_error"},
}


class _Request(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: str | int
    method: str
    params: Any = None


class _Error(msgspec.Struct):
    code: int


class _Response(msgspec.Struct):
    result: dict[str, Any] | None = None
    error: _Error | None = None


def write_request(envelope: Envelope) -> bytes:
    params = MessageToDict(SendMessageRequest(message=pack(envelope, Role.ROLE_USER)))
    return msgspec.json.encode(_Request("2.0", str(uuid4()), _METHOD, params))


def read_response(payload: bytes) -> Envelope:
    if len(payload) > MAX_MESSAGE_BYTES:
        raise PeerError("oversized", f"The reply is over {MAX_MESSAGE_BYTES:,} bytes.")
    try:
        response = msgspec.json.decode(payload, type=_Response)
        if response.error is not None and response.error.code == UNAVAILABLE["code"]:
            return refusal("busy")
        return unpack(_typed(response.result, SendMessageResponse()).message)
    except _UNREADABLE as error:
        raise PeerError("malformed", "The reply is not an A2A message.") from error


async def answer(agent: Agent, payload: bytes) -> bytes:
    """The JSON-RPC response to whatever the payload holds."""
    request = _read_request(payload)
    if not isinstance(request, _Request):
        return _write_response(None, error=request)
    if request.method != _METHOD:
        return _write_response(request.id, error=NO_SUCH_METHOD)
    try:
        message = _typed(request.params, SendMessageRequest()).message
    except _UNREADABLE:
        return _write_response(request.id, error=INVALID_PARAMS)
    result = SendMessageResponse(message=await agent(message))
    return _write_response(request.id, result=MessageToDict(result))


def refuse(payload: bytes, error: object) -> bytes:
    request = _read_request(payload)
    return _write_response(request.id if isinstance(request, _Request) else None, error=error)


def write_card(party: Party, url: str) -> bytes:
    card = agent_card(party.name, url, party.did)
    del card.supported_interfaces[:]
    card.supported_interfaces.add(url=url, protocol_binding="MQTT", protocol_version="1.0")
    return msgspec.json.encode(MessageToDict(card))


def is_negotiators_card(payload: bytes) -> bool:
    with suppress(*_UNREADABLE):
        return negotiates(_typed(msgspec.json.decode(payload), AgentCard()))
    return False


def _read_request(payload: bytes) -> object:
    """The request, or the error that it earns."""
    if len(payload) > MAX_MESSAGE_BYTES:
        return OVERSIZED
    try:
        return msgspec.json.decode(payload, type=_Request)
    except msgspec.ValidationError:
        return INVALID_REQUEST
    except _UNREADABLE:
        return PARSE_ERROR


def _write_response(id: str | int | None, **outcome: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "id": id, **outcome})


def _typed(value: object, empty: _P) -> _P:
    if not isinstance(value, dict):
        raise TypeError("Expected a JSON object.")
    return ParseDict(value, empty, ignore_unknown_fields=True)
