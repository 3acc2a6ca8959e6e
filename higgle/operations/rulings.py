"""Take a person's ruling on a stored deal. `purchases.resume` then acts on it."""

from higgle.store.store import Store
from higgle.world.routing import routes_of
from settlement import approvals
from settlement.ledger import Approval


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
    routes_of(store)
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
