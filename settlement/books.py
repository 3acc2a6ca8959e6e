"""Double-entry books. Money is pending from the award, then posted when paid or else voided.

Postings are only ever added. Each debits the account that pays and credits the payee's by one
amount, so over all accounts the debits equal the credits.
"""

from typing import Literal

from msgspec import Struct

from protocol.names import name_key
from protocol.terms import Opening
from settlement.deal import SharedBudget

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


def paying_account(opening: Opening, budget: SharedBudget | None) -> str:
    if budget is None:
        return f"{opening.currency} buyer {opening.buyer.did}"
    return f"{opening.currency} budget {name_key(budget.name)}"


def payee_account(opening: Opening) -> str:
    return f"{opening.currency} payee {opening.payee}"
