"""When a deal needs a person, and how that person's ruling is taken."""

import secrets
from functools import lru_cache

from msgspec.structs import replace

from protocol.errors import HiggleError, InputError
from protocol.money import format_money
from protocol.names import name_key
from protocol.signing import hash_json
from protocol.text import clean
from settlement.deal import Deal, Limits
from settlement.ledger import Approval, ApprovalStatus, Ledger, Ruling
from settlement.policy import DEFAULT_LIFETIME_SECONDS, ApprovalPolicy

APPROVAL_LIFETIME_SECONDS = DEFAULT_LIFETIME_SECONDS
REFUSED = ("rejected", "expired")

# A ruling made in a request's last moments must still leave time to act on it.
_GRACE_SECONDS = 15 * 60
_MAX_NAME_CHARACTERS = 200


class RulingRefused(HiggleError):
    """Nothing was stored. `cause` is `changed`, `role` or `closed`."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def policy_version(limits: Limits) -> str:
    """Changes whenever a rule of approval does. The hard cap is no part of it."""
    return _version(limits.approval_threshold_minor, limits.approval_window_seconds, limits.policy)


@lru_cache(maxsize=256)
def _version(threshold_minor: int, window_seconds: int, policy: ApprovalPolicy) -> str:
    rules = [threshold_minor, policy.second_threshold_minor, window_seconds, policy.roles]
    return hash_json([*rules, policy.lifetime_seconds])[:12]


def request_if_needed(
    ledger: Ledger, deal: Deal, limits: Limits, now: int, why_again: str = ""
) -> Approval | None:
    policy = limits.policy
    for needed, threshold in (
        (2, policy.second_threshold_minor),
        (1, limits.approval_threshold_minor),
    ):
        if threshold is not None and (why := _why(ledger, deal, limits, now, needed, threshold)):
            approval = Approval(
                f"apr_{secrets.token_hex(6)}",
                deal,
                f"{why} {why_again}".strip(),
                now,
                now + policy.lifetime_seconds,
                needed=needed,
                roles=policy.roles,
                policy_version=policy_version(limits),
            )
            ledger.save_approval(approval)
            return approval
    return None


def _why(
    ledger: Ledger, deal: Deal, limits: Limits, now: int, needed: int, threshold_minor: int
) -> str | None:
    """Recent spend that fewer people saw counts too, so that splitting an order evades nothing."""
    opening, total, earlier = deal.opening, deal.terms.total_minor, 0
    if limits.approval_window_seconds:
        after = now - limits.approval_window_seconds
        earlier = ledger.unapproved_spend_minor(opening.buyer.did, opening.item, after, needed)
    if total + earlier <= threshold_minor:
        return None
    why = f"The total of {format_money(total, opening.currency)}"
    if total <= threshold_minor:
        why += (
            f", with {format_money(earlier, opening.currency)} spent on this item without"
            f" {'approval' if needed == 1 else 'a second approval'}"
            f" in the last {limits.approval_window_seconds // 3600} hours,"
        )
    threshold = format_money(threshold_minor, opening.currency)
    if needed == 1:
        return f"{why} is over the approval threshold of {threshold}."
    return f"{why} is over the second approval threshold of {threshold}, so it needs two people."


def status_at(approval: Approval, now: int) -> ApprovalStatus:
    """Silence is a refusal: a request that nobody answered in time has expired."""
    if approval.status == "pending" and now > approval.expires_at:
        return "expired"
    return approval.status


def last_status(ledger: Ledger, deal_id: str, now: int) -> ApprovalStatus | None:
    """Of the purchase's last request, if it made one."""
    approval = ledger.last_approval(deal_id)
    return status_at(approval, now) if approval else None


def has_lapsed(approval: Approval, now: int) -> bool:
    """Whether it was approved, but too long ago to commit to the deal on its strength."""
    if approval.status != "approved":
        return False
    return now > max(approval.expires_at, (approval.decided_at or 0) + _GRACE_SECONDS)


def expire_overdue(ledger: Ledger, now: int) -> None:
    """Free the money that is held for requests that nobody answered."""
    with ledger.transaction():
        for approval in ledger.overdue(now):
            ledger.save_approval(replace(approval, status="expired"))
            ledger.release(approval.deal.id)


def find(ledger: Ledger, approval_id: str) -> Approval:
    approval = ledger.approval(approval_id)
    if approval is None:
        raise InputError(f"There is no approval {approval_id!r}. See `higgle approvals list`.")
    return approval


def rule(
    ledger: Ledger,
    approval_id: str,
    *,
    approve: bool,
    by: str,
    reason: str,
    now: int,
    role: str = "",
    digest: str | None = None,
) -> Approval:
    """Record one person's ruling on the `digest` that they saw. Repeating it changes nothing.

    The request stays pending until enough different people approve. One rejection ends it.
    """
    by, role = clean(by, _MAX_NAME_CHARACTERS), clean(role, _MAX_NAME_CHARACTERS)
    if not by:
        raise InputError("A ruling needs the name of the person who makes it.")
    outcome: ApprovalStatus = "approved" if approve else "rejected"
    with ledger.transaction():
        approval = find(ledger, approval_id)
        _check_ruler(approval, role, digest)
        status = status_at(approval, now)
        if status not in ("pending", outcome):
            problem = f"Approval {approval_id} is {status}, and cannot now be {outcome}."
            raise RulingRefused("closed", problem)
        if status == outcome or (approve and has_ruled(approval, by)):
            return approval
        rulings = (*approval.rulings, Ruling(approve, by, role, clean(reason), now))
        decided = not approve or len(rulings) >= approval.needed
        approval = replace(approval, status=outcome if decided else "pending", rulings=rulings)
        ledger.save_approval(approval)
        if not approve:
            ledger.release(approval.deal.id)
    return approval


def has_ruled(approval: Approval, name: str) -> bool:
    return any(name_key(one.by) == name_key(name) for one in approval.rulings)


def may_rule(approval: Approval, role: str) -> bool:
    return not approval.roles or name_key(role) in map(name_key, approval.roles)


def _check_ruler(approval: Approval, role: str, digest: str | None) -> None:
    if digest is not None and digest != approval.digest:
        raise RulingRefused(
            "changed",
            f"The terms that you saw are not those of approval {approval.id}. Look at it again.",
        )
    if not may_rule(approval, role):
        given = f"the role given is {role}" if role else "no role was given"
        roles = " or ".join(approval.roles)
        raise RulingRefused("role", f"Approval {approval.id} needs the role {roles}, and {given}.")
