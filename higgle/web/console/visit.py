"""The way into every page: a signed-in operator, a role, and for a form its CSRF token."""

from collections.abc import Callable, Collection, Mapping, Sequence
from secrets import compare_digest
from typing import ClassVar, Generic, TypeVar
from urllib.parse import urlencode, urlsplit

from msgspec import Struct
from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from higgle.store.store import Store
from higgle.web.console.context import context_of
from higgle.web.console.operators import Operator
from higgle.web.console.roles import Role
from higgle.web.console.signed_in import SignIn
from higgle.web.rendering import render_page
from protocol.errors import HiggleError, InputError
from protocol.options import MAX_LINES
from settlement.deal import purchase_id_of
from settlement.orders.life import NotNow
from settlement.rails.rail import RailError
from settlement.rails.route import describe_rail
from settlement.rulings import RulingRefused

_T = TypeVar("_T")
_Word = TypeVar("_Word", bound=str)

PAGE_ROWS = 50
SESSION_COOKIE = "session"
# The script sends this header when it, and not a person, asks for a page.
_REFRESH_HEADER = "x-refresh"
# A delivery has a field for each line.
_MAX_FIELDS = MAX_LINES + 100
# Time alone makes an order fall due or a request expire, so live pages are redrawn this often.
_TICK_SECONDS = 30
_REFUSAL_STATUSES = {"incomplete": 400, "role": 403, "changed": 409, "closed": 409}


class Search(Struct, Generic[_Word], frozen=True):
    """What the form in `search.html` asks of a list."""

    MAX_LENGTH: ClassVar[int] = 200

    text: str
    status: _Word | None
    first: str
    last: str

    @property
    def is_set(self) -> bool:
        return bool(self.text or self.status or self.first or self.last)


class Visit(Struct, frozen=True):
    """One request by a signed-in operator. `form` is empty for a GET.

    `revision` is the store's and the clock's before any read, so that a live page misses no change.
    `problem` is why the form was not acted on, when its page is shown again with that `status`.
    """

    request: Request
    operator: Operator
    store: Store
    form: Mapping[str, str]
    revision: str
    status: int = 200
    problem: str = ""

    @property
    def id(self) -> str:
        """The `{id}` in the page's path."""
        return str(self.request.path_params["id"])

    @property
    def is_seller(self) -> bool:
        """Whether the store is a supplier's, so that its orders are sales."""
        return bool(self.request.state.is_seller)

    def render(self, template: str, status: int | None = None, /, **values: object) -> Response:
        """Every template is also given `now`, `revision`, `problem` and the form, as `typed`."""
        usual = {"problem": self.problem, "typed": self.form, "now": self.store.clock()}
        usual["is_refused"] = bool(self.form)
        usual["rail_of"] = self._rail_of
        status = status or self.status
        return render(self.request, template, status, revision=self.revision, **usual | values)

    def _rail_of(self, name: str, deal_id: str) -> str:
        return describe_rail(name, self.store.route(purchase_id_of(deal_id)))

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def choice(self, name: str, choices: Collection[_Word]) -> _Word | None:
        """One of a few words from the query, such as what a list shows."""
        text = self.query(name)
        if text is not None and text not in choices:
            problem = f"In this address, `{name}` must be one of {', '.join(choices)}."
            raise HTTPException(400, problem)
        return next((one for one in choices if one == text), None)

    def search(self, statuses: Collection[_Word]) -> Search[_Word]:
        text = (self.query("q") or "").strip()
        if len(text) > Search.MAX_LENGTH:
            raise HTTPException(400, f"Search for at most {Search.MAX_LENGTH} characters.")
        first, last = self.query("from") or "", self.query("to") or ""
        return Search(text, self.choice("status", statuses), first, last)

    def paged(
        self, found: Sequence[_T], name: str, key: Callable[[_T], object]
    ) -> tuple[Sequence[_T], str | None]:
        """Of `PAGE_ROWS + 1` rows, those to show and the link to the rest, if there is more."""
        if len(found) <= PAGE_ROWS:
            return found, None
        url = self.request.url.include_query_params(**{name: key(found[PAGE_ROWS - 1])})
        return found[:PAGE_ROWS], f"?{url.query}"


Handler = Callable[[Visit], Response]
"""It runs on a thread of its own, so it may block."""


def page(path: str, handler: Handler, role: Role = Role.VIEWER) -> Route:
    return _route("GET", path, handler, role)


def form_page(
    path: str, show: Handler, act: Callable[[Visit], Response | None], role: Role
) -> list[Route]:
    """A page whose form goes to its own address, so that a refusal is shown on a live page."""

    def submit(visit: Visit) -> Response:
        try:
            return act(visit) or redirect(_address_of(visit.request))
        except HiggleError as error:
            return show(replace(visit, status=status_of(error), problem=str(error)))

    return [page(path, show), action(path, submit, role)]


def action(path: str, handler: Handler, role: Role) -> Route:
    return _route("POST", path, handler, role)


def status_of(error: Exception) -> int:
    if isinstance(error, RulingRefused):
        return _REFUSAL_STATUSES[error.cause]
    statuses = ((InputError, 400), (NotNow, 409), (RailError, 502))
    return next((status for kind, status in statuses if isinstance(error, kind)), 500)


def render(request: Request, template: str, status: int = 200, **values: object) -> Response:
    session = getattr(request.state, "session", None)
    usual = {"path": request.url.path, "is_seller": getattr(request.state, "is_seller", False)}
    return render_page(template, status, session=session, **usual, **values)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


def session_of(request: Request) -> SignIn | None:
    context = context_of(request)
    token, active = context.cookie(request, SESSION_COOKIE), _REFRESH_HEADER not in request.headers
    request.state.session = session = context.sessions.find(token, active=active)
    return session


async def read_form(request: Request, csrf: str) -> dict[str, str]:
    """The form, if it comes from one of our own pages. `csrf` is the token of this browser."""
    if _is_from_elsewhere(request):
        raise HTTPException(403, "This form came from another site, so nothing was done.")
    async with request.form(max_files=0, max_fields=_MAX_FIELDS) as sent:
        form = {name: value for name, value in sent.items() if isinstance(value, str)}
    if not csrf or not compare_digest(form.get("csrf", "").encode(), csrf.encode()):
        raise HTTPException(
            403, "This form is out of date, so nothing was done. Reload its page, and try again."
        )
    return form


def _is_from_elsewhere(request: Request) -> bool:
    """Another port of this host counts as elsewhere: it can set our cookies."""
    if (site := request.headers.get("sec-fetch-site")) is not None:
        return site != "same-origin"
    url = context_of(request).url
    own = (url, f"{urlsplit(url).scheme}://{request.headers['host']}")
    return request.headers.get("origin", url) not in own


def _route(method: str, path: str, handler: Handler, role: Role) -> Route:
    async def endpoint(request: Request) -> Response:
        session = session_of(request)
        if session is None:
            return _ask_to_sign_in(request)
        operator = session.operator
        form = await read_form(request, session.csrf) if method == "POST" else {}
        if not operator.role.covers(role):
            raise HTTPException(403, f"This needs the {role} role, and yours is {operator.role}.")

        def handle(store: Store) -> Response:
            revision = f"{store.revision()}.{store.clock() // _TICK_SECONDS}"
            request.state.is_seller = store.orders.are_sales()
            return handler(Visit(request, operator, store, form, revision))

        return await context_of(request).with_store(handle)

    return Route(path, endpoint, methods=[method])


def _address_of(request: Request) -> str:
    url = request.url
    return f"{url.path}?{url.query}" if url.query else url.path


def _ask_to_sign_in(request: Request) -> Response:
    if _REFRESH_HEADER in request.headers:
        return Response(status_code=401)
    if request.method == "POST":
        raise HTTPException(401, "You are signed out, so nothing was done. Sign in, and try again.")
    path = _address_of(request)
    return redirect("/sign-in" if path == "/" else f"/sign-in?{urlencode({'next': path})}")
