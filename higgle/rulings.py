"""Take a person's ruling on a stored deal. `market.resume` then acts on it."""

import os

from higgle.store.store import Store
from settlement import approvals
from settlement.ledger import Approval
from settlement.rails.connect import check_key, check_url


def rule(
    store: Store,
    approval_id: str,
    *,
    approve: bool,
    by: str,
    role: str = "",
    reason: str = "",
    digest: str | None = None,
) -> Approval:
    """An unusable Stripe key is refused first, or the ruling could not be acted on."""
    if key := os.environ.get("STRIPE_SECRET_KEY"):
        check_key(key)
    if url := os.environ.get("HIGGLE_STRIPE_URL"):
        check_url(url)
    return approvals.rule(
        store.ledger,
        approval_id,
        approve=approve,
        by=by,
        role=role,
        reason=reason,
        digest=digest,
        now=store.clock(),
    )
