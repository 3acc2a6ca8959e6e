"""Serve an ASGI app on a free loopback port, inside the running event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import httpx
import uvicorn
from starlette.types import ASGIApp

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
    return httpx.AsyncClient(
        timeout=timeout_seconds, trust_env=False, limits=httpx.Limits(max_connections=16)
    )
