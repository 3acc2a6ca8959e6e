"""A seller's requests for a person, in the queue that buyers use. Each binds one exact offer."""

import secrets

from msgspec.structs import replace

from protocol.rulebook import SUPPLIER
from protocol.terms import Terms
from settlement.approvals import has_lapsed, status_at
from settlement.deal import DEFAULT_LIFETIME_SECONDS, Deal
from settlement.ledger import Approval, ApprovalStatus, Ledger


class Approver:
    """An offer's `Deal` has its session's id. `version` changes whenever the seller's rules do."""

    def __init__(self, ledger: Ledger, roles: tuple[str, ...], version: str) -> None:
        self._ledger = ledger
        self._roles = roles
        self._version = version

    def ask(self, offer: Deal, why: str, now: int) -> ApprovalStatus:
        """A no stands for the whole session, so that nobody is worn down a cent at a time."""
        last = self._ledger.last_approval(offer.id)
        if last is not None:
            status = status_at(last, now)
            if status in ("rejected", "expired"):
                return status
            if status != "superseded" and self._binds(last, offer) and not has_lapsed(last, now):
                return status
        self.withdraw(offer.id, now)
        request = Approval(
            f"apr_{secrets.token_hex(6)}",
            offer,
            why,
            now,
            now + DEFAULT_LIFETIME_SECONDS,
            roles=self._roles,
            policy_version=self._version,
            side=SUPPLIER,
        )
        self._ledger.save_approval(request)
        return "pending"

    def asked_about(self, session_id: str) -> Terms | None:
        last = self._ledger.last_approval(session_id)
        return last.deal.terms if last and last.status in ("pending", "approved") else None

    def withdraw(self, session_id: str, now: int) -> None:
        """Take the session's request off the queue, if it still waits."""
        last = self._ledger.last_approval(session_id)
        if last is not None and status_at(last, now) == "pending":
            self._ledger.save_approval(replace(last, status="superseded"))

    def _binds(self, approval: Approval, offer: Deal) -> bool:
        return approval.deal == offer and approval.policy_version == self._version
