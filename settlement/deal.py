"""A deal as settlement sees it, and the limits that it must keep."""

from typing import Protocol

from msgspec import Struct, json

from protocol.signing import hash_bytes
from protocol.terms import Opening, Terms
from settlement.policy import ApprovalPolicy


class Deal(Struct, frozen=True):
    """The winning offer of a purchase. It holds no secret, so its digest needs no key."""

    id: str
    opening: Opening
    terms: Terms

    @property
    def digest(self) -> str:
        """Covers the session, both parties, the payee, the item, the currency and every term."""
        return hash_bytes(json.encode(self, order="sorted"))


class Limits(Protocol):
    """The buyer's mandate, which settlement cannot import."""

    @property
    def approval_threshold_minor(self) -> int: ...

    @property
    def approval_window_seconds(self) -> int: ...

    @property
    def policy(self) -> ApprovalPolicy: ...

    def veto(self, terms: Terms) -> str | None:
        """The name of the limit that these terms break, or None."""
