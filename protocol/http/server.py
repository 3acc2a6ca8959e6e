"""The server that runs every app, as a service or inside another program's event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from protocol.http.endpoint import Endpoint

SHUTDOWN_GRACE_SECONDS = 10
# Longer than a client keeps an idle connection, so that none is closed under a request.
_KEEP_ALIVE_SECONDS = 30
_FLUSH_SECONDS = 0.5


class Server(uvicorn.Server):
    """uvicorn, leaving the log and the signals to the program that hosts it."""

    def __init__(
        self, app: ASGIApp, endpoint: Endpoint, max_connections: int | None = None
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            limit_concurrency=max_connections,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
            ssl_certfile=endpoint.tls_cert,
            ssl_keyfile=endpoint.tls_key,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it is done, and skip the host's clean-up."""
        yield

    async def close(self) -> None:
        """Shut down, without uvicorn's tenth of a second's wait when nothing is in hand."""
        state = self.server_state
        for listening in self.servers:
            listening.close()
        for connection in list(state.connections):
            connection.shutdown()
        await asyncio.sleep(0)
        if state.connections or state.tasks:
            await self.shutdown()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        hanging_up = asyncio.create_task(self._hang_up())
        try:
            await super().shutdown(sockets)
        finally:
            hanging_up.cancel()

    async def _hang_up(self) -> None:
        """Closing a TLS connection waits for the peer's farewell, which an idle one never sends."""
        state = self.server_state
        while state.tasks:
            await asyncio.wait(state.tasks)
        await asyncio.sleep(_FLUSH_SECONDS)
        for connection in list(state.connections):
            connection.transport.abort()


@asynccontextmanager
async def serve(app: ASGIApp) -> AsyncIterator[str]:
    """Serve the app on a free loopback port, in the running event loop, and yield its base URL."""
    endpoint = Endpoint()
    server = Server(app, endpoint)
    with endpoint.listen() as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started:
                if task.done():
                    task.result()
                await asyncio.sleep(0)
            yield endpoint.url(listener)
        finally:
            # uvicorn polls for its exit flag ten times a second; cancellation is immediate.
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            if server.started:
                await server.close()
