"""What a buyer can ask of a supplier, whatever carries the messages."""

from typing import Protocol

from protocol.a2cn import Message
from protocol.acts import Act
from protocol.fulfilment import Report
from protocol.record import Record
from protocol.terms import Enquiry, Opening

# The code of a `PeerError` which says that a person has yet to answer: send the same act later.
PENDING = "pending"
# The same, when it is the supplier's catalogue that has yet to answer.
UNAVAILABLE = "unavailable"
# The same, when it is the broker between the two that is down. No peer sends this code.
BROKER_DOWN = "broker_down"
# An interpreter's, for an order that a plain agent has had, and has neither taken nor refused.
UNSURE = "unsure"
# The codes that say nothing of what the supplier would have answered.
OUTAGES = frozenset(
    {"unreachable", "timeout", "internal_error", "busy", "rate_limited", UNAVAILABLE, BROKER_DOWN}
)
# How a supplier turns down an enquiry when it does know its stock.
CANNOT_SUPPLY = ("not_sold", "out_of_stock")


class Channel(Protocol):
    """A supplier implements this itself, so in memory the supplier is the channel.

    Every call raises `PeerError` when it fails, and is safe to repeat.
    """

    async def open(self, enquiry: Enquiry) -> Opening: ...

    async def send(self, session_id: str, act: Act) -> Act | None:
        """The supplier's answer. None acknowledges a binding acceptance or a withdrawal."""

    async def record(self, session_id: str) -> Record:
        """The record that the supplier derived for a committed session."""


class RemoteChannel(Channel, Protocol):
    """The way to a supplier that somebody else runs, which may keep its own book of orders."""

    async def report(self, report: Report) -> Message:
        """The supplier's signed statement, in answer to the buyer's report on an order."""
