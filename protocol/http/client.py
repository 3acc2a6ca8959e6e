"""HTTP clients that take nothing on trust: no redirect, no compression, and bounded replies."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

import httpx
from msgspec import Struct

from protocol.errors import InputError, PeerError
from protocol.text import clean

_T = TypeVar("_T")

# A small compressed body can unpack to any size, so none is asked for or unpacked.
UNCOMPRESSED = {"accept-encoding": "identity"}


def http_client(timeout_seconds: float = 30) -> httpx.AsyncClient:
    """A client that ignores proxy settings, follows no redirect and keeps few connections."""
    # The pool scans every connection it keeps, so it keeps few. It never queues a request, or slow
    # suppliers could make a quick one time out.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=16)
    return httpx.AsyncClient(timeout=timeout_seconds, trust_env=False, limits=limits, verify=_tls())


@cache
def _tls() -> ssl.SSLContext:
    """It trusts SSL_CERT_FILE if that is set. Reading the certificates is slow, so it is shared."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE must name a file of PEM certificates: {error}") from error


class Peer(Struct, frozen=True):
    """A server that somebody else runs. Each of its faults is a `PeerError` that names it."""

    name: str
    max_reply_bytes: int
    oversized_code: str = "oversized"
    if_slow: str = ""

    async def fetch(
        self,
        http: httpx.AsyncClient,
        method: str,
        url: str,
        headers: dict[str, str],
        **options: Any,
    ) -> httpx.Response:
        """A reply of any status, with its body read. `options` are those of an httpx request."""
        try:
            async with http.stream(
                method, url, headers=headers | UNCOMPRESSED, follow_redirects=False, **options
            ) as response:
                self.screen(response)
                await response.aread()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self.explain(error) from error
        return response

    def screen(self, response: httpx.Response) -> None:
        """Refuse a reply by its headers, and bound its body, which must not have been read."""
        if response.is_redirect:
            raise self.error("redirect", "sent a redirect. Give its final URL instead.")
        if response.headers.get("content-encoding", "identity") != "identity":
            raise self.error("malformed", "compressed its reply, though asked not to.")
        if isinstance(response.stream, httpx.AsyncByteStream):
            response.stream = _BoundedStream(response.stream, self)

    @asynccontextmanager
    async def deadline(self, seconds: float) -> AsyncIterator[None]:
        """httpx times each read apart, so a reply that trickles in needs a deadline of its own."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError as error:
            raise self.explain(error) from error

    def explain(self, error: BaseException) -> PeerError:
        """The error for a request that got no reply."""
        if isinstance(error, TimeoutError | httpx.TimeoutException):
            return self.error("timeout", f"did not answer in time. {self.if_slow}".strip())
        cause = clean(str(error), 200) or type(error).__name__
        return self.error(
            "unreachable", f"cannot be reached ({cause}). Check the URL, and that it is running."
        )

    def error(self, code: str, problem: str) -> PeerError:
        return PeerError(code, f"{self.name} {problem}")


class _BoundedStream(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, peer: Peer) -> None:
        self._stream = stream
        self._peer = peer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        peer, size = self._peer, 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > peer.max_reply_bytes:
                raise peer.error(peer.oversized_code, f"sent over {peer.max_reply_bytes:,} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def retry(
    call: Callable[[], Awaitable[_T]], codes: Collection[str], pauses_seconds: Sequence[float]
) -> _T:
    """Make the call again after each pause, for as long as it fails with one of the codes."""
    for pause in pauses_seconds:
        try:
            return await call()
        except PeerError as error:
            if error.code not in codes:
                raise
        await asyncio.sleep(pause)
    return await call()
