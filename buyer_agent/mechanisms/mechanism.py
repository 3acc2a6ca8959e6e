"""What every way of reaching a price provides."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct

from buyer_agent.needs import Steps
from buyer_agent.negotiation import Negotiation
from negotiation.view import NegotiatorFailure

BIDDERS = "negotiation.strategies.bidders"


class Mechanism(Struct, frozen=True):
    """Brings open negotiations to agreed offers. The award, the gate and payment then follow.

    The range of costs is common knowledge. `reserve_minor` is per unit and landed, and unlike the
    buyer's limit it is public.
    """

    # An auction is run by code, by price alone and in whole cents, among suppliers that we host.
    is_auction: ClassVar[bool] = False
    publishes_reserve: ClassVar[bool] = False

    low_minor: int = 0
    high_minor: int = 0
    reserve_minor: int | None = None

    def reach(self, negotiations: Sequence[Negotiation]) -> Steps[NegotiatorFailure | None]:
        """Go on until nothing is left to do but wait, or return the failure that stops everything.

        It is run again after a restart and when a winner falls out, so read each step off the
        sessions.
        """
        raise NotImplementedError

    def bidder(self, bidders: int) -> tuple[str, dict[str, float]] | None:
        """The negotiator, with its options, that bids in the place of a built-in haggler."""
        return None
