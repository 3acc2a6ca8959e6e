"""The binding's tasks: the requester names one for each message, and its reply completes it."""

import asyncio
import re
from contextlib import suppress
from typing import Any, Literal
from uuid import uuid4

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import PeerError
from protocol.signing import hash_bytes
from protocol.transports.a2a import rpc
from protocol.transports.a2a.parts import A2AMessage, decoder, pack, unpack
from protocol.transports.messages import MAX_MESSAGE_BYTES, Envelope
from protocol.transports.mqtt.payloads import UNAVAILABLE

# A retry comes within a minute. Later, the supplier itself gives a repeated act its first reply.
MAX_TASKS_KEPT = 1024
_MAX_BYTES_KEPT = 4 * MAX_MESSAGE_BYTES

_COMPLETED, _WORKING = "TASK_STATE_COMPLETED", "TASK_STATE_WORKING"
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)

_BAD_ID = rpc.Error(-32602, "The taskId must be a UUID.")
_REUSED_ID = rpc.Error(-32602, "That task had another message or contextId. Use a new taskId.")
_NO_SUCH_TASK = rpc.Error(-32001, "This agent does not have that task.")


class _Query(Struct):
    id: str


class _GetTask(Struct):
    method: Literal["GetTask"]
    params: _Query


class _Status(Struct):
    state: str = ""
    message: A2AMessage | None = None


class _Task(Struct):
    id: str
    status: _Status
    artifacts: list[A2AMessage] = []


class _Result(Struct):
    task: _Task | None = None


class _Response(Struct):
    result: _Result = msgspec.field(default_factory=_Result)


_RESPONSE = decoder(_Response)


class _Kept(Struct):
    """`digest` is of what was asked. `reply` gives the finished task, as JSON."""

    digest: str
    context_id: str | None
    reply: asyncio.Future[bytes]


class Tasks:
    """The responder's end. A task is shown only to whoever names its id, which is random."""

    def __init__(self, agent: rpc.Agent) -> None:
        self._agent = agent
        self._kept: dict[str, _Kept] = {}
        self._sizes: dict[str, int] = {}

    async def answer(self, call: rpc.Call, payload: bytes) -> bytes:
        """`call` was read from the `payload`."""
        if isinstance(message := call.content, rpc.Error):
            if call.id is not None:
                with suppress(*_UNREADABLE):
                    asked = msgspec.json.decode(payload, type=_GetTask)
                    return self._look_up(call, asked.params.id)
            return rpc.refuse(call, message)
        if not (id := message.task_id):
            return await rpc.answer(self._agent, call)
        if not _UUID.fullmatch(id):
            return rpc.refuse(call, _BAD_ID)
        digest = hash_bytes(msgspec.json.encode([message.context_id, message.parts]))
        if (kept := self._kept.get(id)) is None:
            self._kept[id] = kept = _Kept(digest, message.context_id, asyncio.Future())
            await self._perform(id, message, kept)
        elif kept.digest != digest:
            return rpc.refuse(call, _REUSED_ID)
        return _result(call, {"task": msgspec.Raw(await kept.reply)})

    async def _perform(self, id: str, message: A2AMessage, kept: _Kept) -> None:
        try:
            reply = await self._agent(message)
        except BaseException:
            self._kept.pop(id).reply.cancel()
            raise
        context_id = message.context_id or reply.context_id or str(uuid4())
        said = replace(reply, task_id=id, context_id=context_id)
        task = {"id": id, "contextId": context_id, "status": {"state": _COMPLETED, "message": said}}
        kept.reply.set_result(encoded := msgspec.json.encode(task))
        sizes = self._sizes
        sizes[id] = len(encoded) + len(context_id)
        while len(sizes) > MAX_TASKS_KEPT or sum(sizes.values()) > _MAX_BYTES_KEPT:
            oldest = next(iter(sizes))
            del sizes[oldest], self._kept[oldest]

    def _look_up(self, call: rpc.Call, id: str) -> bytes:
        if (kept := self._kept.get(id)) is None:
            return rpc.refuse(call, _NO_SUCH_TASK)
        if kept.reply.done():
            return _result(call, msgspec.Raw(kept.reply.result()))
        status = {"state": _WORKING}
        return _result(call, {"id": id, "contextId": kept.context_id or "", "status": status})


def write_request(envelope: Envelope, task_id: str) -> bytes:
    message = replace(pack(envelope, "ROLE_USER"), task_id=task_id)
    call = {"jsonrpc": "2.0", "id": str(uuid4()), "method": "SendMessage"}
    return msgspec.json.encode(call | {"params": {"message": message}})


def read_response(payload: bytes, task_id: str) -> Envelope:
    """A2A lets an agent answer with a bare message too."""
    task = None
    if len(payload) <= MAX_MESSAGE_BYTES:
        with suppress(*_UNREADABLE):
            task = _RESPONSE.decode(payload).result.task
    if task is None:
        return rpc.read_response(payload, UNAVAILABLE)
    if task.id != task_id:
        raise PeerError("malformed", "The reply is about another task.")
    if task.status.state != _COMPLETED:
        raise PeerError("task_failed", "The supplier did not complete the task.")
    return unpack(next(iter(task.artifacts), task.status.message or A2AMessage()))


def _result(call: rpc.Call, result: Any) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "id": call.id, "result": result})
