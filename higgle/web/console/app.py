"""Put the console together. A new page adds its module to `_PAGES`."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from higgle.operations.notifications.notifier import Notifier, note_console_url
from higgle.services.json_logging import log_event
from higgle.store.database import wall_clock
from higgle.web.console.context import ConsoleSite
from higgle.web.console.pages import (
    acting,
    conversations,
    lists,
    orders,
    papers,
    queue,
    quotes,
    rfq,
    ruling,
    sign_in,
    stripe,
)
from higgle.web.console.upkeep import keeping_up
from higgle.web.console.visit import render, status_of
from higgle.web.site import require_https
from protocol.errors import InputError
from protocol.http.limits import RequestLimits
from protocol.urls import LOOPBACK_NAMES, host_of, is_loopback

MAX_BODY_BYTES = 256 * 1024

# `papers` has addresses that `acting` would take for actions, so it comes before it.
_PAGES = (sign_in, queue, lists, orders, ruling, papers, acting, conversations, quotes, rfq, stripe)
ROUTES = [route for module in _PAGES for route in module.ROUTES]


@asynccontextmanager
async def console_service(
    folder: Path, url: str, notifier: Notifier | None = None, clock: Callable[[], int] = wall_clock
) -> AsyncIterator[ASGIApp]:
    """`url` is where operators reach it."""
    require_https(url, "passwords")
    if path := urlsplit(url).path:
        raise InputError(f"--public-url: the console needs a host to itself. Drop {path}.")
    context, host = ConsoleSite(folder, url, clock, notifier), host_of(url)
    hosts = [host, *LOOPBACK_NAMES] if is_loopback(host) else [host]
    guards = (
        Middleware(TrustedHostMiddleware, hosts, www_redirect=False),
        Middleware(RequestLimits, MAX_BODY_BYTES, body_seconds=None),
    )
    with context.app(ROUTES, _explain, *guards) as app, keeping_up(folder, clock):
        note_console_url(folder, url)
        async with notifier.in_background(context.with_store) if notifier else nullcontext():
            yield app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif getattr(request.state, "session", None) is None:
        # The message may name a path on this computer, which is not for strangers.
        log_event("failed", logging.ERROR, problem=str(error))
        status, message = 500, "The console cannot do this now. Its log says why."
    else:
        status, message = status_of(error), str(error)
    return render(request, "error.html", status, code=status, message=message)
