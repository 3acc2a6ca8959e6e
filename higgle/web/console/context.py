"""What one running console shares among its requests."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from higgle.operations.notifications.notifier import Notifier
from higgle.web.console.operators import Operator, Operators, authenticate
from higgle.web.console.signed_in import Sessions, SignInLimit
from higgle.web.site import Site

# Each password hash takes 64 MiB.
_HASHES_AT_ONCE = 2


class ConsoleSite(Site):
    def __init__(
        self, folder: Path, url: str, clock: Callable[[], int], notifier: Notifier | None
    ) -> None:
        super().__init__(folder, clock)
        self.url = url
        self.notifier = notifier
        self.sessions = Sessions(lambda name: self.operators.find(name), clock)
        self.sign_in_limit = SignInLimit(clock)
        self._hashing = CapacityLimiter(_HASHES_AT_ONCE)
        self._secure = url.startswith("https:")

    @property
    def operators(self) -> Operators:
        return Operators(self.loops_store)

    async def authenticate(self, name: str, password: str) -> Operator | None:
        operator = self.operators.find(name)
        return await to_thread.run_sync(authenticate, operator, password, limiter=self._hashing)

    def cookie(self, request: Request, kind: str) -> str:
        return request.cookies.get(self._cookie_name(kind), "")

    def set_cookie(self, response: Response, kind: str, value: str) -> None:
        """An empty value deletes it. Lax lets a link to a deal open it; no GET changes anything."""
        response.set_cookie(
            self._cookie_name(kind),
            value,
            max_age=None if value else 0,
            secure=self._secure,
            httponly=True,
            samesite="lax",
        )

    def _cookie_name(self, kind: str) -> str:
        # Browsers share cookies among a host's ports, and each port may be another console.
        name = f"higgle-{kind}-{sha256(self.url.encode()).hexdigest()[:8]}"
        return f"__Host-{name}" if self._secure else name


def context_of(request: Request) -> ConsoleSite:
    context: ConsoleSite = request.app.state.site
    return context
