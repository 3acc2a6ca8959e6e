"""Carry on every purchase that was cut short, or that waited for a person."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from higgle.operations import purchases
from higgle.store.database import StoreError
from higgle.store.purchases import summarise
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase
from higgle.world.checks import check
from higgle.world.routing import routes_of
from protocol.errors import HiggleError
from settlement.approvals import expire_overdue

_log = logging.getLogger(__name__)


async def resume_all(store: Store, purchase_ids: Sequence[str] | None = None) -> list[Result]:
    """Unless named, a purchase that another process is working on is left to it."""
    expire_overdue(store.ledger, store.clock())
    if purchase_ids is None:
        purchase_ids = [id for id in store.unfinished() if not store.is_running(id)]
    found = [store.purchase(id) for id in purchase_ids]
    if found:
        routes_of(store)
    return [await _carry_on(store, purchase) for purchase in found]


async def _carry_on(store: Store, purchase: StoredPurchase) -> Result:
    """One purchase's trouble must not hold up the rest."""
    result, approval = summarise(store, purchase), store.ledger.last_approval(purchase.id)
    if result.outcome == "awaiting_approval" and approval and approval.status == "pending":
        return result
    try:
        if not result.deals:
            # A plugin's file that is missing today must not cost the purchase its negotiations.
            check(purchase.scenario)
        return await purchases.run_purchase(store, purchase)
    except StoreError:
        raise
    except HiggleError as error:
        return replace(result, outcome="failed", cause="interrupted", detail=str(error))
    except Exception as error:
        _log.exception("Could not carry on %s.", purchase.id)
        return replace(result, outcome="failed", cause="interrupted", detail=repr(error))
