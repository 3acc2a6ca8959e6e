"""A2A 1.0's `SendMessage` as JSON-RPC, which both HTTP and MQTT carry."""

from collections.abc import Awaitable, Callable
from typing import Literal
from uuid import uuid4

import msgspec
from msgspec import Raw, Struct

from protocol.errors import PeerError
from protocol.transports.a2a.parts import A2AMessage, decoder, pack, unpack
from protocol.transports.messages import MAX_MESSAGE_BYTES, Envelope, refusal

Agent = Callable[[A2AMessage], Awaitable[A2AMessage]]
"""Gives the reply to any A2A message, on any binding."""

VERSION, VERSION_HEADER = "1.0", "A2A-Version"

_METHOD = "SendMessage"
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)


class Error(Struct, frozen=True, omit_defaults=True):
    code: int
    message: str = ""
    data: object = None


PARSE_ERROR = Error(-32700, "The payload is not JSON.")
_INVALID_REQUEST = Error(-32600, "The payload is not a JSON-RPC request with an id.")
_OVERSIZED = Error(-32600, f"The payload is over {MAX_MESSAGE_BYTES} bytes.")
_NO_SUCH_METHOD = Error(-32601, f"This agent answers only {_METHOD}.")
_INVALID_PARAMS = Error(-32602, "The params are not a SendMessageRequest.")


class Call(Struct, frozen=True):
    """A request's message, or the error that the request earns."""

    id: str | int | None
    content: A2AMessage | Error


class _Body(Struct):
    message: A2AMessage = msgspec.field(default_factory=A2AMessage)


class _Request(Struct):
    jsonrpc: Literal["2.0"]
    id: str | int
    method: str
    params: Raw = Raw(b"null")


class _Response(Struct):
    result: _Body | None = None
    error: Error | None = None


_BODY, _RESPONSE = decoder(_Body), decoder(_Response)


def write_request(envelope: Envelope) -> bytes:
    params = Raw(msgspec.json.encode(_Body(pack(envelope, "ROLE_USER"))))
    return msgspec.json.encode(_Request("2.0", str(uuid4()), _METHOD, params))


def read_request(payload: bytes) -> Call:
    if len(payload) > MAX_MESSAGE_BYTES:
        return Call(None, _OVERSIZED)
    try:
        request = msgspec.json.decode(payload, type=_Request)
    except msgspec.ValidationError:
        return Call(None, _INVALID_REQUEST)
    except _UNREADABLE:
        return Call(None, PARSE_ERROR)
    if request.method != _METHOD:
        return Call(request.id, _NO_SUCH_METHOD)
    try:
        message = _BODY.decode(request.params).message
    except _UNREADABLE:
        return Call(request.id, _INVALID_PARAMS)
    is_whole = message.message_id and message.role and message.parts
    return Call(request.id, message if is_whole else _INVALID_PARAMS)


async def answer(agent: Agent, call: Call) -> bytes:
    if isinstance(call.content, Error):
        return refuse(call, call.content)
    result = _Body(await agent(call.content))
    return msgspec.json.encode({"jsonrpc": "2.0", "id": call.id, "result": result})


def refuse(call: Call, error: Error) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "id": call.id, "error": error})


def read_response(payload: bytes, busy: Error | None = None) -> Envelope:
    """`busy` is the error by which the binding says that the agent has too much in hand."""
    if len(payload) > MAX_MESSAGE_BYTES:
        raise PeerError("oversized", f"The reply is over {MAX_MESSAGE_BYTES:,} bytes.")
    try:
        response = _RESPONSE.decode(payload)
    except _UNREADABLE:
        response = _Response()
    if busy and response.error and response.error.code == busy.code:
        return refusal("busy")
    if response.result is None:
        raise PeerError("malformed", "The reply is not an A2A message.")
    return unpack(response.result.message)
