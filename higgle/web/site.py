"""What the console and the chat share: the store, the static files and the security headers."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from anyio import to_thread
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from higgle.store.store import Store
from protocol.errors import HiggleError, InputError
from protocol.urls import host_of, is_loopback

_T = TypeVar("_T")
_Ts = TypeVarTuple("_Ts")

_MAX_DIGITS = 15
_STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Site:
    """The pages of one state folder."""

    # While the app is served, for reads so short that the event loop may make them itself.
    loops_store: Store

    def __init__(self, folder: Path, clock: Callable[[], int]) -> None:
        self.folder = folder
        self.clock = clock
        # Opening a store costs more than most requests do, so each is kept for the next.
        self._idle: list[Store] = []

    @contextmanager
    def app(
        self,
        routes: Sequence[Route],
        explain: Callable[[Request, Exception], Awaitable[Response]],
        *guards: Middleware,
    ) -> Iterator[ASGIApp]:
        """The app to serve. `explain` answers a request that was refused, or that failed."""
        app = Starlette(
            routes=[*routes, Mount("/static", StaticFiles(directory=_STATIC))],
            middleware=guards,
            exception_handlers={HTTPException: explain, HiggleError: explain},
        )
        app.state.site = self
        with Store(self.folder, self.clock) as self.loops_store:
            try:
                yield _with_strict_headers(app)
            finally:
                while self._idle:
                    self._idle.pop().database.close()

    async def with_store(self, work: Callable[[Store, *_Ts], _T], *arguments: *_Ts) -> _T:
        """On a thread, with a connection of its own, so that a slow payment holds nobody up."""
        return await to_thread.run_sync(self._work_on_store, work, *arguments)

    def _work_on_store(self, work: Callable[[Store, *_Ts], _T], *arguments: *_Ts) -> _T:
        try:
            store = self._idle.pop()
        except IndexError:
            store = Store(self.folder, self.clock)
        try:
            store.database.check_format()
            return work(store, *arguments)
        finally:
            self._idle.append(store)


def number_in(request: Request, name: str) -> int | None:
    """A whole number from the query, such as where a list goes on."""
    if not (text := request.query_params.get(name)):
        return None
    if not (text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS):
        raise HTTPException(400, f"In this address, `{name}` must be a whole number.")
    return int(text)


def require_https(url: str, secrets: str) -> None:
    """Refuse an address at which these secrets could be read on their way."""
    scheme = url.partition("://")[0].lower()
    if scheme != "https" and not (scheme == "http" and is_loopback(host_of(url))):
        raise InputError(
            f"At {url}, {secrets} would cross the network in clear. Use an https:// address: "
            "serve with --tls-cert and --tls-key, or behind an HTTPS proxy with --public-url."
        )


def _with_strict_headers(app: ASGIApp) -> ASGIApp:
    """The app, telling a browser in every reply how little a page may do."""

    async def strict(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_strictly(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Only static files have a tag. No page may outlive a sign-out in a cache.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        await app(scope, receive, send_strictly)

    return strict
