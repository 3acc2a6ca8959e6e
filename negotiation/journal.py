"""What a party writes down. It journals an event before it acts on it, so a restart is a replay.

A buyer keeps one stream for each purchase, and a supplier one for each session. The streams are
private: they name vetoes and causes that the other side never learns.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from msgspec import Struct

from negotiation.llm.call import Call
from negotiation.view import Wording
from protocol.acts import Act
from protocol.terms import Opening

Outcome = Literal["settled", "awaiting_approval", "no_deal", "handed_off", "failed"]

# The cause of a purchase that another copy of its store paid for, and that this one cannot close.
ALREADY_PAID = "already_paid"


class _Event(Struct, frozen=True, gc=False, tag_field="event", tag=str.lower):
    pass


class Opened(_Event, frozen=True):
    """`url` is where the buyer reached the supplier."""

    opening: Opening
    url: str = ""


class Moved(_Event, frozen=True):
    """An act that this party sent, or received and checked.

    Of its own moves it keeps the private `why`, and the `reason` that its stock sentence gives.
    """

    session_id: str
    round: int
    act: Act
    why: str = ""
    reason: Wording = ""


class Called(_Event, frozen=True):
    """This party's negotiator asked a model."""

    session_id: str
    call: Call


class Guarded(_Event, frozen=True):
    """One of this party's guards changed or stopped something."""

    session_id: str
    round: int
    guard: str
    detail: str


class Breached(_Event, frozen=True):
    session_id: str
    breach: str
    trust: float


class Agreed(_Event, frozen=True):
    """The buyer's negotiator is content with this session's firm offer."""

    session_id: str
    why: str = ""


class Ended(_Event, frozen=True):
    """This session will bring no deal. `failed` means that a negotiator could not decide."""

    session_id: str
    cause: str
    detail: str = ""
    failed: bool = False


class Declined(_Event, frozen=True):
    """A shortlisted supplier did not open a session."""

    supplier: str
    cause: str


class Awarded(_Event, frozen=True):
    session_id: str


class Matched(_Event, frozen=True):
    """The two records were compared."""

    match: bool
    ours: dict[str, object]
    theirs: dict[str, object]


class Finished(_Event, frozen=True):
    """Where the purchase stands. Only `settled` and `no_deal` are final."""

    outcome: Outcome
    cause: str = ""
    detail: str = ""


Event = (
    Opened
    | Moved
    | Called
    | Guarded
    | Breached
    | Agreed
    | Ended
    | Declined
    | Awarded
    | Matched
    | Finished
)


class Journal(Protocol):
    def append(self, stream: str, event: Event) -> None: ...

    def writer(self, stream: str) -> Callable[[Event], None]:
        """`append`, for one stream."""

    def read(self, stream: str) -> Sequence[Event]: ...


class MemoryJournal:
    def __init__(self) -> None:
        self._streams: defaultdict[str, list[Event]] = defaultdict(list)

    def append(self, stream: str, event: Event) -> None:
        self._streams[stream].append(event)

    def writer(self, stream: str) -> Callable[[Event], None]:
        return self._streams[stream].append

    def clear(self) -> None:
        self._streams.clear()

    def read(self, stream: str) -> Sequence[Event]:
        return self._streams.get(stream, ())
