"""Who is signed in, and who may try to. Both live in memory, so a restart signs everyone out."""

import math
import secrets
from collections.abc import Callable

from msgspec import Struct

from higgle.web.console.operators import MAX_NAME_CHARACTERS, Operator
from protocol.http.limits import RateLimit
from protocol.names import name_key
from protocol.text import clean

IDLE_SECONDS = 3600
LIFETIME_SECONDS = 12 * 3600

WINDOW_SECONDS = 15 * 60
# The tightest limit is on the pair, so that one stranger cannot lock an operator out.
MAX_FOR_NAME_FROM_ADDRESS = 5
MAX_FROM_ADDRESS = 20
MAX_FOR_NAME = 50
MAX_IN_ALL = 5000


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

    def __init__(self, find: Callable[[str], Operator | None], clock: Callable[[], int]) -> None:
        self._find = find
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
        if session.is_over(now) or self._find(session.operator.name) != session.operator:
            self.end(token)
            return None
        if active:
            session.active_at = now
        return session

    def end(self, token: str) -> None:
        self._open.pop(token, None)


class SignInLimit:
    """A try at a password counts as failed from its start, so many sent at once gain nothing."""

    def __init__(self, clock: Callable[[], int]) -> None:
        self._rate = RateLimit(WINDOW_SECONDS, clock)

    def admit(self, name: str, address: str) -> int:
        """Count a try and return 0, or return the seconds until one is allowed."""
        wait = self._rate.admit(
            {
                (_key(name), address): MAX_FOR_NAME_FROM_ADDRESS,
                (None, address): MAX_FROM_ADDRESS,
                (_key(name), None): MAX_FOR_NAME,
                (None, None): MAX_IN_ALL,
            }
        )
        return math.ceil(wait)

    def forgive(self, name: str, address: str) -> None:
        """After a right password. Tries at other names from this address still count."""
        self._rate.forgive((_key(name), address))


def _key(name: str) -> str:
    return name_key(clean(name, MAX_NAME_CHARACTERS))
