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
from protocol.talk import Thread
from protocol.terms import Line, Opening

Outcome = Literal["settled", "ordered", "awaiting_approval", "no_deal", "handed_off", "failed"]
# The outcomes of a purchase that bought something: all is paid, or a payment is not yet due.
BOUGHT = ("settled", "ordered")
FINAL = (*BOUGHT, "no_deal")

# The cause of a purchase that another copy of its store paid for, and that this one cannot close.
ALREADY_PAID = "already_paid"
# The cause of a purchase that is settled, though one of its deals fell through.
PARTLY_BOUGHT = "partly_bought"
# The cause of a session that a later one with the same supplier took the place of.
SUPERSEDED = "superseded"
# The cause of an agreed offer for a part, when nothing made up the rest of the order.
NO_AWARD = "no_award"
# The cause of a session or a purchase, when the buyer's negotiator took a dearer offer, or none.
NOT_CHOSEN = "not_chosen"


class _Event(Struct, frozen=True, gc=False, tag_field="event", tag=str.lower):
    pass


class Opened(_Event, frozen=True):
    """`url` is where the buyer reached the supplier."""

    opening: Opening
    url: str = ""


class Moved(_Event, frozen=True):
    """An act that this party sent, or received and checked.

    Of its own moves it keeps the private `why`, the `reason` that it gives, and the `draft` that a
    negotiator or a model wrote, whether or not that was sent.
    """

    session_id: str
    round: int
    act: Act
    why: str = ""
    reason: Wording = ""
    draft: str = ""


class Spoke(_Event, frozen=True):
    """An interpreter's exchange with a plain agent.

    `conditions` are the agent's sentences that no term of the deal can hold. `order` says how far
    the order has come: it is noted as `sent` before it goes, with nothing heard.
    """

    session_id: str
    said: str
    heard: str
    thread: Thread
    conditions: tuple[str, ...] = ()
    order: Literal["", "sent", "placed"] = ""


class Called(_Event, frozen=True):
    """This party's negotiator asked a model."""

    session_id: str
    call: Call


class Consulted(_Event, frozen=True):
    """The buyer's negotiator asked a model whom to shortlist, or which offer to take."""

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
    """A supplier opened no session: it said no, or its listing rules it out."""

    supplier: str
    cause: str
    did: str = ""
    detail: str = ""


class Request(Struct, frozen=True, gc=False):
    """What one supplier is asked for.

    `expected_minor` is the landed cost at its earlier prices, and `room_minor` what the budget
    leaves for these lines, where the award is over it. With room alone, no more will do.
    """

    supplier: str
    did: str
    lines: tuple[Line, ...]
    expected_minor: int | None = None
    room_minor: int | None = None


class Requested(_Event, frozen=True):
    """Suppliers are about to be asked for parts of the order: at first, or `again` for an award."""

    requests: tuple[Request, ...]
    again: bool = False


class Allotted(_Event, frozen=True):
    """The sessions that share the order, with any that are closed already.

    `gap` is the share by which a cheaper award may exist, if the solver's time ran out.
    `constraint_costs` is what each constraint is estimated to have added.
    """

    session_ids: tuple[str, ...]
    gap: float = 0.0
    constraint_costs: dict[str, int] = {}


class Awarded(_Event, frozen=True):
    session_id: str


class Matched(_Event, frozen=True):
    """The two records were compared."""

    match: bool
    ours: dict[str, object]
    theirs: dict[str, object]


class Finished(_Event, frozen=True):
    """Where the purchase stands. Only the outcomes in `FINAL` are for good."""

    outcome: Outcome
    cause: str = ""
    detail: str = ""


Event = (
    Opened
    | Moved
    | Spoke
    | Called
    | Consulted
    | Guarded
    | Breached
    | Agreed
    | Ended
    | Declined
    | Requested
    | Allotted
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

    def forget(self, *streams: str) -> None:
        for stream in streams:
            self._streams.pop(stream, None)

    def read(self, stream: str) -> Sequence[Event]:
        return self._streams.get(stream, ())
