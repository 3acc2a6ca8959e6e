"""Take a person's ruling on a stored deal. `purchases.resume` then acts on it."""

from higgle.store.store import Store
from higgle.world.routing import routes_of
from settlement import approvals
from settlement.ledger import Approval
from settlement.rulings import Ruling


def rule(store: Store, approval_id: str, ruling: Ruling, needs_reason: bool = False) -> Approval:
    """An unusable Stripe key is refused first, or the ruling could not be acted on."""
    routes_of(store)
    return approvals.rule(store.ledger, approval_id, ruling, store.clock(), needs_reason)
