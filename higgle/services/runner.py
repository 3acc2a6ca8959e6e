"""The one way to run a service: listen, say where, log each request, and stop cleanly."""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress

import uvicorn
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from higgle.services.endpoint import Endpoint
from higgle.services.logs import log_event

Service = Callable[[str], AbstractAsyncContextManager[ASGIApp]]
"""Given its URL, a service sets up and yields its app. It cleans up after the last request."""

HEALTH_PATH = "/health"
MAX_CONNECTIONS = 1000
SHUTDOWN_GRACE_SECONDS = 10
# Longer than a client keeps an idle connection, so that none is closed under a request.
_KEEP_ALIVE_SECONDS = 30
_FLUSH_SECONDS = 0.5


class _Observed:
    """Logs each request, and answers the health check for an app that has none."""

    def __init__(self, app: ASGIApp, adds_health: bool) -> None:
        self._app = app
        self._adds_health = adds_health

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_health, status, began = scope["path"] == HEALTH_PATH, 500, time.perf_counter()

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        app = JSONResponse({"status": "ok"}) if is_health and self._adds_health else self._app
        try:
            await app(scope, receive, sending)
        finally:
            # No query, header or body: any of them may hold a token or a price.
            log_event(
                "request",
                logging.DEBUG if is_health else logging.INFO,
                method=scope["method"],
                path=scope["path"][:200],
                status=status,
                duration_ms=round((time.perf_counter() - began) * 1000, 1),
            )


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn raises the signal again when it is done, which would skip our own clean-up."""
        stops = (signal.SIGINT, signal.SIGTERM)
        before = [signal.signal(stop, self.handle_exit) for stop in stops]
        try:
            yield
        finally:
            for stop, handler in zip(stops, before, strict=True):
                signal.signal(stop, handler)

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


def run_service(
    service: Service,
    endpoint: Endpoint,
    announce: Callable[[str], None],
    *,
    adds_health: bool = True,
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the URL once requests are taken."""
    endpoint.check()
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(service, endpoint, announce, adds_health))


async def _serve(
    service: Service, endpoint: Endpoint, announce: Callable[[str], None], adds_health: bool
) -> None:
    with endpoint.listen() as listener:
        port = listener.getsockname()[1]
        url = endpoint.url(port)
        async with service(url) as app:
            server = _Server(_config(_Observed(app, adds_health), endpoint))
            # Taken before the announcement, so that whoever reads it may stop us at once.
            with server.capture_signals():
                if not (endpoint.is_loopback or endpoint.tls_cert):
                    log_event("listening beyond loopback without TLS", logging.WARNING)
                log_event("listening", url=url, host=endpoint.host, port=port)
                announce(url)
                await server.serve([listener])
    log_event("stopped")


def _config(app: ASGIApp, endpoint: Endpoint) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        ssl_certfile=endpoint.tls_cert,
        ssl_keyfile=endpoint.tls_key,
    )
