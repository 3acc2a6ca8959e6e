"""Who is signed in. Sessions live in memory, so a restart signs everyone out."""

import secrets
from collections.abc import Callable

from msgspec import Struct

from higgle.web.console.operators import Operator, Operators

IDLE_SECONDS = 3600
LIFETIME_SECONDS = 12 * 3600


class SignIn(Struct):
    """`token` goes in the cookie, and `csrf` in every form."""

    token: str
    csrf: str
    operator: Operator
    started_at: int
    active_at: int

    def is_over(self, now: int) -> bool:
        return now - self.active_at > IDLE_SECONDS or now - self.started_at > LIFETIME_SECONDS


class Sessions:
    """Use it from the event loop's thread only."""

    def __init__(self, operators: Operators, clock: Callable[[], int]) -> None:
        self._operators = operators
        self._clock = clock
        self._open: dict[str, SignIn] = {}

    def start(self, operator: Operator) -> SignIn:
        now = self._clock()
        self._open = {token: one for token, one in self._open.items() if not one.is_over(now)}
        session = SignIn(secrets.token_urlsafe(32), secrets.token_urlsafe(32), operator, now, now)
        self._open[session.token] = session
        return session

    def find(self, token: str, *, active: bool) -> SignIn | None:
        """`active` means that a person asked: a page that refreshes itself keeps nobody in."""
        session, now = self._open.get(token), self._clock()
        if session is None:
            return None
        # Removal, a new password and a new role each end the operator's sessions.
        if session.is_over(now) or self._operators.find(session.operator.name) != session.operator:
            self.end(token)
            return None
        if active:
            session.active_at = now
        return session

    def end(self, token: str) -> None:
        self._open.pop(token, None)
