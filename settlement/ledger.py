"""What settlement remembers: the spend that is reserved, the approvals and the payments."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal, Protocol

from msgspec import Struct

from protocol.names import name_key
from settlement.deal import Deal
from settlement.rails.rail import Receipt, Transfer

ApprovalStatus = Literal["pending", "approved", "rejected", "expired", "superseded"]


class Reservation(Struct, frozen=True):
    """Money set aside for a deal. `approval_id` is None when no person had to see it."""

    deal: Deal
    at: int
    approval_id: str | None


class Approval(Struct, frozen=True):
    """A request for a person's ruling on one exact deal."""

    id: str
    deal: Deal
    why: str
    requested_at: int
    expires_at: int
    status: ApprovalStatus = "pending"
    decided_by: str = ""
    decided_at: int | None = None
    reason: str = ""


class Attempt(Struct, frozen=True):
    """One try at one part of a payment. Each id is stored here before it is used."""

    transfer: Transfer
    rail: str
    reference: str | None = None
    receipt: Receipt | None = None


class Ledger(Protocol):
    def transaction(self) -> AbstractContextManager[object]:
        """Inside it, no other process reads or writes a half-made change."""

    def reservation(self, deal_id: str) -> Reservation | None: ...

    def reserve(self, reservation: Reservation) -> None: ...

    def release(self, deal_id: str) -> None: ...

    def unapproved_spend_minor(self, buyer_did: str, item: str, after: int) -> int: ...

    def approval(self, approval_id: str) -> Approval | None: ...

    def save_approval(self, approval: Approval) -> None: ...

    def attempts(self, deal_id: str) -> list[Attempt]:
        """Oldest first."""

    def save_attempt(self, attempt: Attempt) -> None: ...


class MemoryLedger:
    def __init__(self) -> None:
        self._reservations: dict[str, Reservation] = {}
        self._approvals: dict[str, Approval] = {}
        self._attempts: dict[str, dict[str, Attempt]] = {}

    def transaction(self) -> AbstractContextManager[object]:
        return nullcontext()

    def reservation(self, deal_id: str) -> Reservation | None:
        return self._reservations.get(deal_id)

    def reserve(self, reservation: Reservation) -> None:
        self._reservations[reservation.deal.id] = reservation

    def release(self, deal_id: str) -> None:
        self._reservations.pop(deal_id, None)

    def unapproved_spend_minor(self, buyer_did: str, item: str, after: int) -> int:
        return sum(
            held.deal.terms.total_minor
            for held in self._reservations.values()
            if held.approval_id is None
            and held.at > after
            and held.deal.opening.buyer.did == buyer_did
            and name_key(held.deal.opening.item) == name_key(item)
        )

    def approval(self, approval_id: str) -> Approval | None:
        return self._approvals.get(approval_id)

    def save_approval(self, approval: Approval) -> None:
        self._approvals[approval.id] = approval

    def attempts(self, deal_id: str) -> list[Attempt]:
        return list(self._attempts.get(deal_id, {}).values())

    def save_attempt(self, attempt: Attempt) -> None:
        self._attempts.setdefault(attempt.transfer.deal_id, {})[attempt.transfer.key] = attempt
