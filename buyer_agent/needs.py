"""What a purchase can wait for. Each need is a batch, and is met by one answer for each member.

An error that a member meets is its answer, so one supplier's trouble holds up no other.
"""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec import Struct

from directory.listing import Listing
from negotiation.hooks import Errand
from negotiation.view import Offer, View
from protocol.terms import Enquiry
from settlement.gate import Clearance
from settlement.payer import Payer

if TYPE_CHECKING:
    from buyer_agent.negotiation import Negotiation


class Search(Struct, frozen=True):
    """The listings of the items, or `NoSuchItem` if there are none, or a `PeerError`.

    A listing with no DID is of a supplier that cannot be called until a search names it.
    """

    items: Sequence[str]
    currency: str
    suppliers: Sequence[str] = ()


class Pick(Struct, frozen=True):
    """What that method of the buyer's negotiator picks from the options, or a `NegotiatorFailure`.

    From one that has no such method, the answer is `NotImplemented`.
    """

    method: Literal["shortlist", "choose"]
    options: list[Listing] | list[Offer]
    errand: Callable[[], Errand]


class Open(Struct, frozen=True):
    """For each enquiry, the supplier's `Opening` or a `PeerError`."""

    enquiries: Sequence[tuple[Listing, Enquiry]]


class Decide(Struct, frozen=True):
    """For each view, the buyer's `Decision`, a `Wait` or a `NegotiatorFailure`."""

    negotiations: Sequence["Negotiation"]
    views: Sequence[View]


class Send(Struct, frozen=True):
    """For each negotiation's last act, the supplier's `Act`, None or a `PeerError`."""

    negotiations: Sequence["Negotiation"]


class Fetch(Struct, frozen=True):
    """The supplier's `Record` of a committed session, or a `PeerError`."""

    negotiation: "Negotiation"


class Trace(Struct, frozen=True):
    """What `Payer.unrecorded` finds on the rail, or a `RailError`."""

    payer: Payer
    purchase_id: str


class Pay(Struct, frozen=True):
    """What `Payer.pay` returns, or a `RailError`."""

    payer: Payer
    clearance: Clearance


Need = Search | Pick | Open | Decide | Send | Fetch | Trace | Pay

_T = TypeVar("_T")
# Work that yields each need, is sent its answers, and at last returns a result.
Steps = Generator[Need, Sequence[Any], _T]
