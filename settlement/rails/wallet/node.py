"""JSON-RPC calls to a chain's node. Its URL may hold a token, so no error or log repeats it."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import httpx
import msgspec

from protocol.errors import PeerError
from protocol.http.client import Peer, retry
from protocol.text import clean
from protocol.withheld import CHAIN_URL
from settlement.rails.rail import RailError

_T = TypeVar("_T")

THE_CHAIN = f"The chain at {CHAIN_URL}"

_NODE = Peer("it", max_reply_bytes=32 * 2**20)
_PASSING_FAULTS = ("timeout", "unreachable", "busy")
_RETRY_PAUSES_SECONDS = (0.05, 0.3)
_SHORTEST_TOKEN = 6

# httpx logs the whole URL of each request.
_is_calling = ContextVar("is_calling", default=False)
logging.getLogger("httpx").addFilter(lambda record: not _is_calling.get())


class Quantity(int):
    """A number, which JSON-RPC writes in hexadecimal."""


class Block(msgspec.Struct, rename="camel"):
    number: Quantity
    timestamp: Quantity
    hash: str
    base_fee_per_gas: Quantity | None = None


class Log(msgspec.Struct, rename="camel"):
    address: str
    topics: list[str]
    data: str
    transaction_hash: str


class Receipt(msgspec.Struct):
    status: Quantity
    logs: list[Log]


class Transaction(msgspec.Struct):
    sender: str = msgspec.field(name="from")
    input: str = "0x"


class _Fault(msgspec.Struct):
    message: str = "no reason given"


class _Reply(msgspec.Struct):
    result: Any = None
    error: _Fault | None = None


class RefusedError(RailError):
    """The node understood a call, and said no."""

    def __init__(self, method: str, reason: str) -> None:
        super().__init__(f"{THE_CHAIN} refused {method}: {reason}.")
        self.reason = reason


class Node:
    def __init__(self, http: httpx.AsyncClient, url: str) -> None:
        self._http = http
        self._url = url

    async def call(self, shape: type[_T], method: str, *params: object) -> _T:
        try:
            response = await retry(
                lambda: self._post(method, params), _PASSING_FAULTS, _RETRY_PAUSES_SECONDS
            )
        except PeerError as error:
            fault = type(error.__cause__).__name__ if error.__cause__ else error.code
            raise RailError(
                f"{THE_CHAIN} did not answer ({fault}). Check the address, and that the node is "
                "running. It is safe to retry."
            ) from None
        try:
            reply = msgspec.json.decode(response.content, type=_Reply)
            if reply.error is not None:
                raise RefusedError(method, self._censored(reply.error.message))
            result: _T = msgspec.convert(reply.result, shape, dec_hook=_quantity)
        except msgspec.DecodeError:
            raise RailError(
                f"{THE_CHAIN} gave no usable reply to {method} (HTTP {response.status_code}). "
                "Check that it is a JSON-RPC address, and any token in it."
            ) from None
        return result

    async def block(self, number: int | None = None) -> Block:
        """By default the newest."""
        tag = "latest" if number is None else hex(number)
        return await self.call(Block, "eth_getBlockByNumber", tag, False)

    async def block_before(self, moment: int, head: Block) -> int:
        """A block no later than that moment, even if our clock is ahead of the chain's."""
        moment -= max(int(time.time()) - head.timestamp, 0)
        low, high = 0, head.number if moment > 0 else 0
        while low < high:
            middle = (low + high + 1) // 2
            is_before = (await self.block(middle)).timestamp < moment
            low, high = (middle, high) if is_before else (low, middle - 1)
        return low

    async def sent_by(self, address: str, block: int | str) -> int:
        """How many transactions an address had sent by a block, or by "latest" or "pending"."""
        tag = block if isinstance(block, str) else hex(block)
        return await self.call(Quantity, "eth_getTransactionCount", address, tag)

    async def receipt(self, transaction_hash: str) -> Receipt | None:
        shape = cast(type[Receipt | None], Receipt | None)
        return await self.call(shape, "eth_getTransactionReceipt", transaction_hash)

    async def _post(self, method: str, params: tuple[object, ...]) -> httpx.Response:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        calling = _is_calling.set(True)
        try:
            response = await _NODE.fetch(self._http, "POST", self._url, {}, json=body)
        finally:
            _is_calling.reset(calling)
        if response.status_code in (429, 502, 503, 504):
            raise PeerError("busy")
        return response

    def _censored(self, said: str) -> str:
        for piece in re.split(r"[/:@?&=]", self._url):
            if len(piece) >= _SHORTEST_TOKEN:
                said = said.replace(piece, "[hidden]")
        return clean(said, 200).rstrip(".")


async def polls(deadline_seconds: float) -> AsyncIterator[None]:
    """Yields at once, and then after growing pauses until the deadline."""
    give_up, pause_seconds = time.monotonic() + deadline_seconds, 0.01
    yield
    while time.monotonic() < give_up:
        await asyncio.sleep(pause_seconds)
        pause_seconds = min(pause_seconds * 2, 1)
        yield


def _quantity(shape: type, value: Any) -> Quantity:
    return Quantity(value, 16)
