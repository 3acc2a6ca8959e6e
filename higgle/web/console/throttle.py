"""A limit on guessing passwords."""

from collections import deque
from collections.abc import Callable

from msgspec import Struct

from higgle.web.console.operators import MAX_NAME_CHARACTERS
from protocol.names import name_key
from protocol.text import clean

WINDOW_SECONDS = 15 * 60
# The tightest limit is on the pair, so that one stranger cannot lock an operator out.
MAX_FOR_NAME_FROM_ADDRESS = 5
MAX_FROM_ADDRESS = 20
MAX_FOR_NAME = 50
MAX_IN_ALL = 5000


class _Try(Struct, frozen=True):
    at: int
    name: str
    address: str


class Throttle:
    """A try counts as failed from its start, so that many sent at once gain nothing."""

    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self._tries: deque[_Try] = deque()

    def admit(self, name: str, address: str) -> int:
        """Count a try and return 0, or return the seconds until one is allowed."""
        now, name = self._clock(), _key(name)
        while self._tries and self._tries[0].at <= now - WINDOW_SECONDS:
            self._tries.popleft()
        for_name = [one for one in self._tries if one.name == name]
        limits = (
            ([one for one in for_name if one.address == address], MAX_FOR_NAME_FROM_ADDRESS),
            ([one for one in self._tries if one.address == address], MAX_FROM_ADDRESS),
            (for_name, MAX_FOR_NAME),
            (self._tries, MAX_IN_ALL),
        )
        blocking = [tries[-most].at for tries, most in limits if len(tries) >= most]
        if blocking:
            return max(blocking) + WINDOW_SECONDS - now
        self._tries.append(_Try(now, name, address))
        return 0

    def forgive(self, name: str, address: str) -> None:
        """After a right password. Tries at other names from this address still count."""
        pair = (_key(name), address)
        self._tries = deque(one for one in self._tries if (one.name, one.address) != pair)


def _key(name: str) -> str:
    return name_key(clean(name, MAX_NAME_CHARACTERS))
