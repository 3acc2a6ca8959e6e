"""The way into every page: a signed-in operator, a role, and for a form its CSRF token."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from higgle.store.store import Store
from higgle.web.console.context import context_of
from higgle.web.console.forms import read_form
from higgle.web.console.operators import Operator
from higgle.web.console.rendering import render
from higgle.web.console.roles import Role
from higgle.web.console.sessions import SignIn

_T = TypeVar("_T")

PAGE_ROWS = 50
SESSION_COOKIE = "session"
# The script sends this header when it, and not a person, asks for a page.
_REFRESH_HEADER = "x-refresh"
_MAX_DIGITS = 15


class Visit(Struct, frozen=True):
    """One request by a signed-in operator. `form` is empty for a GET.

    `revision` is the store's before anything was read, so that a live page misses no change.
    """

    request: Request
    operator: Operator
    store: Store
    form: Mapping[str, str]
    revision: int

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        now = self.store.clock()
        return render(self.request, template, status, now=now, revision=self.revision, **values)

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def paged(
        self, found: Sequence[_T], name: str, key: Callable[[_T], object]
    ) -> tuple[Sequence[_T], str | None]:
        """Of `PAGE_ROWS + 1` rows, those to show and the link to the rest, if there is more."""
        if len(found) <= PAGE_ROWS:
            return found, None
        url = self.request.url.include_query_params(**{name: key(found[PAGE_ROWS - 1])})
        return found[:PAGE_ROWS], f"?{url.query}"

    def number(self, name: str) -> int | None:
        """A whole number from the query, such as where a list goes on."""
        text = self.query(name)
        if text is None:
            return None
        if not (text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS):
            raise HTTPException(400, f"In this address, `{name}` must be a whole number.")
        return int(text)


Handler = Callable[[Visit], Response]
"""It runs on a thread of its own, so it may block."""


def page(path: str, handler: Handler, role: Role = Role.VIEWER) -> Route:
    return _route("GET", path, handler, role)


def action(path: str, handler: Handler, role: Role) -> Route:
    return _route("POST", path, handler, role)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


def session_of(request: Request) -> SignIn | None:
    context = context_of(request)
    token, active = context.cookie(request, SESSION_COOKIE), _REFRESH_HEADER not in request.headers
    request.state.session = session = context.sessions.find(token, active=active)
    return session


def _route(method: str, path: str, handler: Handler, role: Role) -> Route:
    async def endpoint(request: Request) -> Response:
        session = session_of(request)
        if session is None:
            return _ask_to_sign_in(request)
        operator = session.operator
        form = await read_form(request, session.csrf) if method == "POST" else {}
        if not operator.role.covers(role):
            raise HTTPException(403, f"This needs the {role} role, and yours is {operator.role}.")
        return await context_of(request).with_store(
            lambda store: handler(Visit(request, operator, store, form, store.revision()))
        )

    return Route(path, endpoint, methods=[method], name=handler.__name__)


def _ask_to_sign_in(request: Request) -> Response:
    if _REFRESH_HEADER in request.headers:
        return Response(status_code=401)
    if request.method == "POST":
        raise HTTPException(401, "You are signed out, so nothing was done. Sign in, and try again.")
    path = request.url.path
    return redirect("/sign-in" if path == "/" else f"/sign-in?{urlencode({'next': path})}")
