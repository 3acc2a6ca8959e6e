"""When a deal needs a person, and how that person's ruling is taken."""

import secrets
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.money import format_money
from protocol.names import name_key
from protocol.signing import hash_json
from settlement.deal import ApprovalPolicy, Deal, Limits
from settlement.ledger import Approval, ApprovalStatus, Ledger, Vote
from settlement.rulings import Question, Ruling, admit

REFUSED = ("rejected", "expired")

_OUTCOMES: dict[str, ApprovalStatus] = {"approve": "approved", "reject": "rejected"}
# A ruling made in a request's last moments must still leave time to act on it.
_GRACE_SECONDS = 15 * 60


def policy_version(limits: Limits) -> str:
    """Changes whenever a rule of approval does. The hard cap is no part of it."""
    return _version(limits.approval_threshold_minor, limits.approval_window_seconds, limits.policy)


@lru_cache(maxsize=256)
def _version(threshold_minor: int, window_seconds: int, policy: ApprovalPolicy) -> str:
    rules = [threshold_minor, policy.second_threshold_minor, window_seconds, policy.roles]
    return hash_json([*rules, policy.lifetime_seconds])[:12]


def request_if_needed(
    ledger: Ledger,
    deals: Sequence[Deal],
    closed: Sequence[Deal],
    limits: Limits,
    now: int,
    why_again: str = "",
) -> Approval | None:
    """A threshold is for the whole purchase: these deals, and those that it has `closed`."""
    policy, whole = limits.policy, [*closed, *deals]
    unsigned = [_unsigned(deal) for deal in deals if deal.opening.is_plain]
    for needed, threshold in (
        (2, policy.second_threshold_minor),
        (1, limits.approval_threshold_minor),
    ):
        over = None if threshold is None else _why(ledger, whole, limits, now, needed, threshold)
        if over or (needed == 1 and unsigned):
            approval = Approval(
                f"apr_{secrets.token_hex(6)}",
                deals[0],
                " ".join(filter(None, [over, *unsigned, _closed_already(closed), why_again])),
                now,
                now + policy.lifetime_seconds,
                needed=needed,
                roles=policy.roles,
                policy_version=policy_version(limits),
                others=tuple(deals[1:]),
            )
            ledger.save_approval(approval)
            return approval
    return None


def _unsigned(deal: Deal) -> str:
    name = deal.opening.supplier.name
    why = f"{name} is a plain A2A agent, which signs no record, so its deal always needs a person."
    return f"{why} {no_payee(deal)}".strip()


def no_payee(deal: Deal) -> str:
    """Why a deal cannot be approved, if it cannot. A plain agent's word names no account."""
    if deal.opening.payee:
        return ""
    return (
        f"It cannot be approved, since the scenario has no payee for {deal.opening.supplier.name}. "
        "Reject it, list that supplier as `{url: URL, payee: acct_...}`, and buy again."
    )


def _closed_already(closed: Sequence[Deal]) -> str:
    if not closed:
        return ""
    total = format_money(sum([one.terms.total_minor for one in closed]), closed[0].opening.currency)
    return f"Of that, {total} is already bought."


def _why(
    ledger: Ledger,
    deals: Sequence[Deal],
    limits: Limits,
    now: int,
    needed: int,
    threshold_minor: int,
) -> str | None:
    """Recent spend that fewer people saw counts too, so that splitting an order evades nothing."""
    opening, total, earlier = deals[0].opening, sum([one.terms.total_minor for one in deals]), 0
    items = {name_key(line.item) for deal in deals for line in deal.terms.lines}
    if limits.approval_window_seconds:
        after, buyer = now - limits.approval_window_seconds, opening.buyer.did
        spent = sum([ledger.unapproved_spend_minor(buyer, item, after, needed) for item in items])
        for own in ledger.reservations(deals[0].purchase_id):
            if own.at > after and own.approvers < needed:
                spent -= own.deal.payable_minor
        earlier = deals[0].in_own_currency(spent)
    if total + earlier <= threshold_minor:
        return None
    why = f"The total of {format_money(total, opening.currency)}"
    why += f" for {len(deals)} deals" if deals[1:] else ""
    if total <= threshold_minor:
        why += (
            f", with {format_money(earlier, opening.currency)} spent on"
            f" {'this item' if len(items) == 1 else 'these items'} without"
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


def last_status(ledger: Ledger, purchase_id: str, now: int) -> ApprovalStatus | None:
    """Of the purchase's last request, if it made one."""
    approval = ledger.last_approval(purchase_id)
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
            _free(ledger, approval)


def _free(ledger: Ledger, approval: Approval) -> None:
    for deal in approval.deals:
        held = ledger.reservation(deal.id)
        if held is not None and held.approval_id == approval.id:
            ledger.release(deal.id)


def find(ledger: Ledger, approval_id: str) -> Approval:
    approval = ledger.approval(approval_id)
    if approval is None:
        raise InputError(f"There is no approval {approval_id!r}. See `higgle approvals list`.")
    return approval


def question(approval: Approval, now: int, needs_reason: bool = False) -> Question:
    status, obstacle = (
        status_at(approval, now),
        " ".join(filter(None, map(no_payee, approval.deals))),
    )
    choices = ("reject",) if obstacle else tuple(_OUTCOMES)
    return Question(
        name=approval.id,
        status=status,
        choices=choices if status == "pending" else (),
        obstacle=obstacle,
        digest=approval.digest,
        roles=approval.roles,
        approvers=tuple(vote.by for vote in approval.rulings),
        answer=next((choice for choice in _OUTCOMES if _OUTCOMES[choice] == status), None),
        needs_reason=needs_reason,
    )


def rule(
    ledger: Ledger, approval_id: str, ruling: Ruling, now: int, needs_reason: bool = False
) -> Approval:
    """Record one person's ruling. Repeating it changes nothing.

    The request stays pending until enough different people approve. One rejection ends it.
    """
    with ledger.transaction():
        approval = find(ledger, approval_id)
        if (kept := admit(question(approval, now, needs_reason), ruling)) is None:
            return approval
        approve = kept.choice == "approve"
        votes = (*approval.rulings, Vote(approve, kept.by, kept.roles[0], kept.reason, now))
        status = "pending" if approve and len(votes) < approval.needed else _OUTCOMES[kept.choice]
        approval = replace(approval, status=status, rulings=votes)
        ledger.save_approval(approval)
        if not approve:
            _free(ledger, approval)
    return approval


def has_ruled(approval: Approval, name: str) -> bool:
    return any(name_key(one.by) == name_key(name) for one in approval.rulings)
