"""When a deal needs a person, and how that person's ruling is taken."""

import secrets

from msgspec.structs import replace

from protocol.errors import HiggleError, InputError
from protocol.money import format_money
from settlement.deal import Deal, Limits
from settlement.ledger import Approval, ApprovalStatus, Ledger

APPROVAL_LIFETIME_SECONDS = 72 * 3600


def request_if_needed(ledger: Ledger, deal: Deal, limits: Limits, now: int) -> Approval | None:
    """Recent unapproved spend on the item counts too, so that splitting an order evades nothing."""
    opening, total, earlier = deal.opening, deal.terms.total_minor, 0
    if limits.approval_window_seconds:
        after = now - limits.approval_window_seconds
        earlier = ledger.unapproved_spend_minor(opening.buyer.did, opening.item, after)
    if total + earlier <= limits.approval_threshold_minor:
        return None
    why = f"The total of {format_money(total, opening.currency)}"
    if total <= limits.approval_threshold_minor:
        why += (
            f", with {format_money(earlier, opening.currency)} spent on this item without approval"
            f" in the last {limits.approval_window_seconds // 3600} hours,"
        )
    threshold = format_money(limits.approval_threshold_minor, opening.currency)
    why += f" is over the approval threshold of {threshold}."
    approval = Approval(
        f"apr_{secrets.token_hex(5)}", deal, why, now, now + APPROVAL_LIFETIME_SECONDS
    )
    ledger.save_approval(approval)
    return approval


def status_at(approval: Approval, now: int) -> ApprovalStatus:
    """Silence is a refusal: a request that nobody answered in time has expired."""
    if approval.status == "pending" and now > approval.expires_at:
        return "expired"
    return approval.status


def find(ledger: Ledger, approval_id: str) -> Approval:
    approval = ledger.approval(approval_id)
    if approval is None:
        raise InputError(f"There is no approval {approval_id!r}. See `higgle approvals list`.")
    return approval


def rule(
    ledger: Ledger, approval_id: str, *, approve: bool, by: str, reason: str, now: int
) -> Approval:
    """Record a ruling. The first one stands, and repeating it changes nothing."""
    ruling: ApprovalStatus = "approved" if approve else "rejected"
    with ledger.transaction():
        approval = find(ledger, approval_id)
        status = status_at(approval, now)
        if status == "pending":
            approval = replace(
                approval, status=ruling, decided_by=by, decided_at=now, reason=reason
            )
            ledger.save_approval(approval)
        elif status != ruling:
            raise HiggleError(f"Approval {approval_id} is {status}, and cannot now be {ruling}.")
    return approval
