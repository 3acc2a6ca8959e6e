"""Run an app as a service: listen, say where, log each request, and stop cleanly."""

import asyncio
import json
import logging
import signal
import sys
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, ExitStack, suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from higgle.services.json_logging import log_as_json, log_event
from protocol.http.endpoint import Endpoint
from protocol.http.replies import json_response
from protocol.http.server import Server

Service = Callable[[str], AbstractAsyncContextManager[ASGIApp]]
"""Given its URL, a service sets up and yields its app. It cleans up after the last request."""

HEALTH_PATH = "/health"
MAX_CONNECTIONS = 1000


class ServiceRunner:
    """One service's process. From the moment that it is made, the log is in JSON."""

    def __init__(self, name: str, endpoint: Endpoint, log_level: str, in_json: bool) -> None:
        self._name = name
        self._endpoint = endpoint
        self._in_json = in_json
        # Taken now: a service may send standard output elsewhere, for what a plugin prints.
        self._stdout = sys.stdout
        log_as_json(name, log_level)

    def run(self, service: Service, *, has_health: bool = False, **facts: str) -> None:
        """Serve until SIGINT or SIGTERM. `facts` are announced with the URL."""
        with suppress(KeyboardInterrupt):
            asyncio.run(self._serve(service, has_health, facts))

    async def _serve(self, service: Service, has_health: bool, facts: dict[str, str]) -> None:
        endpoint = self._endpoint
        with endpoint.listen() as listener:
            url, port = endpoint.url(listener), listener.getsockname()[1]
            async with service(url) as app:
                server = Server(_logged(app, has_health), endpoint, MAX_CONNECTIONS)
                with ExitStack() as handlers:
                    # Set before the announcement, so that whoever reads it may stop us at once.
                    for stop in (signal.SIGINT, signal.SIGTERM):
                        before = signal.signal(stop, server.handle_exit)
                        handlers.callback(signal.signal, stop, before)
                    if not (endpoint.is_loopback or endpoint.tls_cert):
                        log_event("listening beyond loopback without TLS", logging.WARNING)
                    log_event("listening", url=url, host=endpoint.host, port=port)
                    self._announce(url, facts)
                    await server.serve([listener])
        log_event("stopped")

    def _announce(self, url: str, facts: dict[str, str]) -> None:
        """Print one line, so that a script can read it while the service runs on."""
        document = json.dumps({"service": self._name, "url": url, **facts})
        line = document if self._in_json else f"The {self._name} is listening on {url}"
        print(line, file=self._stdout, flush=True)


def _logged(app: ASGIApp, has_health: bool) -> ASGIApp:
    """The app with each request logged, and with a health check if it has none of its own."""

    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        is_health, status, began = scope["path"] == HEALTH_PATH, 500, time.perf_counter()

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        answer = json_response({"status": "ok"}) if is_health and not has_health else app
        try:
            await answer(scope, receive, sending)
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

    return logged
