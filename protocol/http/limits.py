"""Bounds on the size, slowness and rate of the requests that reach an app."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from protocol.http.replies import HttpError

BODY_TIMEOUT_SECONDS = 10.0
TOO_MANY_REQUESTS = "Too many requests. Wait a second, and send it again."

MAX_BYTES_IN_HAND = 32 * 2**20
_SMALL_BYTES = 64 * 1024


def has_room(size: int, others: int) -> bool:
    """Whether to hold a request beside the bytes of others. Large ones cannot shut out small."""
    return size <= _SMALL_BYTES or size + others <= MAX_BYTES_IN_HAND


async def read_body(request: Request, max_bytes: int, seconds: float | None = None) -> bytes:
    """The body, or an `HttpError`. Starlette's own limit answers only in plain text."""
    oversized = HttpError(413, "oversized", f"A request's body may take {max_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise oversized
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise oversized
    except TimeoutError as error:
        raise HttpError(408, "timeout", "The request's body did not arrive in time.") from error
    except ClientDisconnect as error:
        raise HttpError(400, "malformed", "The body ended early.") from error
    return bytes(body)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


class RateLimit:
    """Counts tries over a sliding window, each under one or more keys.

    It remembers only the tries that it admitted, and only for as long as they count.
    """

    def __init__(self, window_seconds: float, clock: Callable[[], float]) -> None:
        self._window_seconds = window_seconds
        self._clock = clock
        self._tries: deque[tuple[float, tuple[Hashable, ...]]] = deque()
        self._times: dict[Hashable, deque[float]] = {}

    def admit(self, limits: Mapping[Hashable, int]) -> float:
        """Count a try and return 0, or return the seconds until every key is under its limit."""
        now = self._clock()
        since = now - self._window_seconds
        while self._tries and self._tries[0][0] <= since:
            self._drop(*self._tries.popleft())
        full = [key for key, most in limits.items() if len(self._times.get(key, ())) >= most]
        if full:
            return max(self._times[key][0] for key in full) - since
        self._tries.append((now, tuple(limits)))
        for key in limits:
            self._times.setdefault(key, deque()).append(now)
        return 0

    def forgive(self, key: Hashable) -> None:
        """Forget the tries that were counted under this key, under their other keys too."""
        for forgiven in [one for one in self._tries if key in one[1]]:
            self._tries.remove(forgiven)
            self._drop(*forgiven)

    def _drop(self, at: float, keys: tuple[Hashable, ...]) -> None:
        for key in keys:
            self._times[key].remove(at)
            if not self._times[key]:
                del self._times[key]


class RequestLimits:
    """Middleware that reads each body itself, so that nothing behind it waits on a client.

    `per_second` is for each client address. None sets no limit, as it does for `body_seconds`.
    """

    def __init__(
        self,
        app: ASGIApp,
        max_body_bytes: int,
        per_second: int | None = None,
        body_seconds: float | None = BODY_TIMEOUT_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._app = app
        self._max_body_bytes = max_body_bytes
        self._per_second = per_second
        self._body_seconds = body_seconds
        self._rate = RateLimit(1, clock)
        self._bytes_in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += (more := len(message.get("body", b"")))
            self._bytes_in_hand += more
            if not has_room(size, self._bytes_in_hand - size):
                raise HttpError(429, "rate_limited", TOO_MANY_REQUESTS)
            return message

        try:
            await self._handle(Request(scope, counted), receive, send)
        finally:
            self._bytes_in_hand -= size

    async def _handle(self, request: Request, receive: Receive, send: Send) -> None:
        scope = request.scope
        try:
            if self._per_second and self._rate.admit({address_of(request): self._per_second}):
                raise HttpError(429, "rate_limited", TOO_MANY_REQUESTS)
            body = await read_body(request, self._max_body_bytes, self._body_seconds)
        except HttpError as error:
            headers = {"retry-after": "1"} if error.status == 429 else {"connection": "close"}
            await error.response(headers)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)
