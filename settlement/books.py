"""Double-entry books. A deal's money is pending, then payable, then posted, or else voided.

Postings are only ever added. Each debits the account that pays and credits the payee's by one
amount, so over all accounts the debits equal the credits. The books are in US cents, as payments
are, so that purchases in different currencies add up.
"""

from typing import Literal

from msgspec import Struct

from protocol.names import name_key
from settlement.deal import Deal, SharedBudget

Phase = Literal["pending", "voided", "payable", "waived", "posted", "discharged", "refunded"]

# What one cent of each adds to the pending, the payable and the posted amounts.
_EFFECTS: dict[Phase, tuple[int, int, int]] = {
    "pending": (1, 0, 0),  # Awarded.
    "voided": (-1, 0, 0),  # Never to be delivered.
    "payable": (-1, 1, 0),  # Delivered before it was paid for.
    "waived": (0, -1, 0),  # Sent back, or written off.
    "posted": (-1, 0, 1),  # Paid before it was delivered.
    "discharged": (0, -1, 1),  # Paid after it was delivered.
    "refunded": (0, 0, -1),
}


class Posting(Struct, frozen=True, gc=False):
    deal_id: str
    phase: Phase
    debit: str
    credit: str
    amount_minor: int


class Balance(Struct, frozen=True, gc=False):
    """An account's debits less its credits: positive for who pays, negative for a payee."""

    pending_minor: int = 0
    posted_minor: int = 0
    payable_minor: int = 0

    @property
    def committed_minor(self) -> int:
        return self.pending_minor + self.payable_minor + self.posted_minor

    def after(self, posting: Posting, sign: int) -> "Balance":
        """`sign` is 1 for the debited account, and -1 for the credited."""
        (pending, payable, posted), amount = _EFFECTS[posting.phase], sign * posting.amount_minor
        return Balance(
            self.pending_minor + pending * amount,
            self.posted_minor + posted * amount,
            self.payable_minor + payable * amount,
        )


def entries_between(
    before: Balance, after: Balance, refunded_minor: int
) -> list[tuple[Phase, int]]:
    """The phases and amounts that take one deal from one balance to another."""
    paid = after.posted_minor - before.posted_minor + refunded_minor
    rise = after.payable_minor - before.payable_minor
    discharged = min(paid, max(-rise, 0))
    posted, accrued = paid - discharged, rise + discharged
    held = after.pending_minor - before.pending_minor + posted + max(accrued, 0)
    amounts: list[tuple[Phase, int]] = [
        ("pending", held),
        ("payable", accrued),
        ("discharged", discharged),
        ("posted", posted),
        ("waived", -accrued),
        ("voided", -held),
        ("refunded", refunded_minor),
    ]
    return [one for one in amounts if one[1] > 0]


def paying_account(deal: Deal, budget: SharedBudget | None) -> str:
    if budget is None:
        return f"{deal.paid_in} buyer {deal.opening.buyer.did}"
    return f"{deal.paid_in} budget {name_key(budget.name)}"


def payee_account(deal: Deal) -> str:
    return f"{deal.paid_in} payee {deal.opening.payee}"
