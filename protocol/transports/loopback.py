"""Serve an ASGI app on a free loopback port, inside the running event loop."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache

import httpx
import uvicorn
from starlette.types import ASGIApp

from protocol.errors import InputError

_HOST = "127.0.0.1"


class _GuestServer(uvicorn.Server):
    """A server that leaves Ctrl-C to the program that hosts it."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        # uvicorn polls for its exit flag ten times a second; cancellation is immediate.
        await asyncio.Event().wait()


@asynccontextmanager
async def serve(app: ASGIApp) -> AsyncIterator[str]:
    """Yield the app's base URL. Requests wait in the socket's backlog until it is up."""
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
    server = _GuestServer(config)
    # asyncio turns Nagle's algorithm off only on sockets that say they are TCP.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind((_HOST, 0))
        listener.listen()
        task = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started:
                if task.done():
                    task.result()
                await asyncio.sleep(0)
            yield f"http://{_HOST}:{listener.getsockname()[1]}"
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            if server.started:
                await server.shutdown()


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
