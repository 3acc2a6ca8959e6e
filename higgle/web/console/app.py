"""Put the console together. A new page adds its module to `_PAGES`, and maybe a link."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from higgle.services.logs import log_event
from higgle.store.database import wall_clock
from higgle.store.store import Store
from higgle.web.console.context import Context, Link
from higgle.web.console.headers import StrictHeaders
from higgle.web.console.pages import (
    audit,
    changes,
    conversations,
    deal,
    payments,
    queue,
    quotes,
    rfq,
    ruling,
    sale,
    sign_in,
    stripe,
)
from higgle.web.console.rendering import render
from higgle.web.console.webhooks import Receiver, Webhooks
from protocol.errors import HiggleError, InputError
from protocol.urls import host_of, is_loopback

MAX_BODY_BYTES = 256 * 1024

_PAGES = (
    sign_in,
    queue,
    deal,
    ruling,
    sale,
    conversations,
    quotes,
    rfq,
    payments,
    audit,
    changes,
    stripe,
)
ROUTES = [route for module in _PAGES for route in module.ROUTES]
_NAVIGATION = (
    Link("/", "Queue"),
    Link("/conversations", "Conversations"),
    Link("/quotes", "Quotes"),
    Link("/history", "History"),
    Link("/payments", "Payments"),
    Link("/audit", "Audit"),
)
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_STATIC = Path(__file__).with_name("static")


@asynccontextmanager
async def console_service(
    folder: Path, url: str, receiver: Receiver | None = None, clock: Callable[[], int] = wall_clock
) -> AsyncIterator[ASGIApp]:
    """`url` is where operators reach it."""
    _check_own_url(url)
    context = Context(folder, url, clock, _NAVIGATION)
    async with AsyncExitStack() as stack:
        # While one connection stays open, SQLite does not rebuild its log for each request's.
        stack.enter_context(Store(folder, clock))
        if receiver is not None:
            # A proxy named in the environment cannot reach this computer's loopback.
            client = httpx.AsyncClient(trust_env=not is_loopback(receiver.url.host))
            announcer = Webhooks(context, receiver, await stack.enter_async_context(client))
            task = asyncio.create_task(announcer.run())
            stack.push_async_callback(asyncio.wait, [task])
            stack.callback(task.cancel)
        yield _build(context)


def _build(context: Context) -> ASGIApp:
    app = Starlette(
        routes=[*ROUTES, Mount("/static", StaticFiles(directory=_STATIC))],
        exception_handlers={HTTPException: _explain, HiggleError: _explain},
        max_body_size=MAX_BODY_BYTES,
    )
    app.state.context = context
    host = host_of(context.url)
    hosts = [host, *_LOOPBACK_HOSTS] if is_loopback(host) else [host]
    return StrictHeaders(TrustedHostMiddleware(app, hosts, www_redirect=False))


def _check_own_url(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(host_of(url)):
        raise InputError(
            f"At {url}, passwords would cross the network in clear. Give --tls-cert and "
            "--tls-key, or put an HTTPS proxy in front and name it with --public-url."
        )
    if parts.path:
        raise InputError(f"--public-url: the console needs a host to itself. Drop {parts.path}.")


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif getattr(request.state, "session", None) is None:
        # The message may name a path on this computer, which is not for strangers.
        log_event("failed", logging.ERROR, problem=str(error))
        status, message = 500, "The console cannot do this now. Its log says why."
    else:
        status, message = 400 if isinstance(error, InputError) else 500, str(error)
    return render(request, "error.html", status, code=status, message=message)
