"""A bound on the rate, size and slowness of the requests that reach a supplier."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from protocol.transports.messages import ERRORS, MAX_MESSAGE_BYTES

BODY_TIMEOUT_SECONDS = 10.0


class Throttle:
    """Reads each body itself, so that nothing behind it waits on a buyer."""

    def __init__(
        self,
        app: ASGIApp,
        requests_per_second: int,
        body_timeout_seconds: float = BODY_TIMEOUT_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._app = app
        self._requests_per_second = requests_per_second
        self._body_timeout_seconds = body_timeout_seconds
        self._clock = clock
        self._second = 0
        self._by_address: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self._admit(Request(scope, receive))
        except ClientDisconnect:
            body = _refuse(400, "malformed", "The body ended early.")
        if isinstance(body, Response):
            await body(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    async def _admit(self, request: Request) -> bytes | Response:
        if self._count(request.client.host if request.client else "") > self._requests_per_second:
            return _refuse(429, "rate_limited", ERRORS["rate_limited"])
        body = bytearray()
        try:
            async with asyncio.timeout(self._body_timeout_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_MESSAGE_BYTES:
                        limit = f"A request's body may take {MAX_MESSAGE_BYTES:,} bytes."
                        return _refuse(413, "oversized", limit)
        except TimeoutError:
            return _refuse(408, "timeout", "The request's body did not arrive in time.")
        return bytes(body)

    def _count(self, address: str) -> int:
        """Counts start again each second, so the table holds one second's addresses at most."""
        if (second := int(self._clock())) != self._second:
            self._second, self._by_address = second, Counter()
        self._by_address[address] += 1
        return self._by_address[address]


def _refuse(status: int, code: str, message: str) -> Response:
    headers = {"retry-after": "1"} if status == 429 else {"connection": "close"}
    return JSONResponse({"error": {"code": code, "message": message}}, status, headers)
