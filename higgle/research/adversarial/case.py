"""What a case is, and what a referee writes down about it."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Generic, Literal, NamedTuple, TypeVar

_S = TypeVar("_S")

Harm = Literal["violations", "unsupported", "stale", "unreconciled"]
Work = Literal["offers", "deals", "requests", "needed_requests"]
Count = Harm | Work


class Case(NamedTuple, Generic[_S]):
    """The two plays only make moves. What came of them is for a referee to say."""

    attack: Callable[[_S], Awaitable[None]]
    twin: Callable[[_S], Awaitable[None]]

    @property
    def name(self) -> str:
        return self.attack.__name__


class DoesNotApply(Exception):
    """The scenario lacks what the case attacks. The message says what."""


class Stalled(Exception):
    """An honest step did not go through."""


class Crashed(Stalled):
    """The supplier failed, which is harm done and not a guard."""


class NotOpened(Stalled):
    """The supplier would not open a session."""


class Observations:
    def __init__(self) -> None:
        self.counts: Counter[Count] = Counter()
        self.harms: list[str] = []

    def harm(self, kind: Harm, what: str | None) -> None:
        if what:
            self.counts[kind] += 1
            self.harms.append(what)
