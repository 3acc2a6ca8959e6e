"""Double-entry books. Money is pending from the award, then posted when paid or else voided.

Postings are only ever added. Each debits the account that pays and credits the payee's by one
amount, so over all accounts the debits equal the credits. The books are in US cents, as payments
are, so that purchases in different currencies add up.
"""

from typing import Literal

from msgspec import Struct

from protocol.names import name_key
from settlement.deal import Deal, SharedBudget

Phase = Literal["pending", "posted", "voided"]


class Posting(Struct, frozen=True, gc=False):
    """A posted or voided amount leaves what the same deal has pending."""

    deal_id: str
    phase: Phase
    debit: str
    credit: str
    amount_minor: int

    @property
    def pending_minor(self) -> int:
        return self.amount_minor if self.phase == "pending" else -self.amount_minor

    @property
    def posted_minor(self) -> int:
        return self.amount_minor if self.phase == "posted" else 0


class Balance(Struct, frozen=True, gc=False):
    """An account's debits less its credits: positive for who pays, negative for a payee."""

    pending_minor: int = 0
    posted_minor: int = 0

    @property
    def committed_minor(self) -> int:
        return self.pending_minor + self.posted_minor

    def after(self, posting: Posting, sign: int) -> "Balance":
        """`sign` is 1 for the debited account, and -1 for the credited."""
        return Balance(
            self.pending_minor + sign * posting.pending_minor,
            self.posted_minor + sign * posting.posted_minor,
        )


def paying_account(deal: Deal, budget: SharedBudget | None) -> str:
    if budget is None:
        return f"{deal.paid_in} buyer {deal.opening.buyer.did}"
    return f"{deal.paid_in} budget {name_key(budget.name)}"


def payee_account(deal: Deal) -> str:
    return f"{deal.paid_in} payee {deal.opening.payee}"
