"""Carry on every purchase that was cut short or waited for a person, and every order with work."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from higgle.operations import purchases
from higgle.operations.orders.upkeep import Upkeep
from higgle.store.database import StoreError
from higgle.store.purchases import summarise
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase
from higgle.world.checks import check
from higgle.world.routing import routes_of
from protocol.errors import HiggleError
from protocol.rulebook import BUYER
from settlement.approvals import expire_overdue
from settlement.deal import purchase_id_of
from settlement.orders.order import Order
from settlement.orders.waits import begun

_log = logging.getLogger(__name__)


async def resume_all(
    store: Store, purchase_ids: Sequence[str] | None = None
) -> tuple[list[Result], list[Order]]:
    """The purchases that it worked on, and on a supplier's store the sales.

    Unless it is named, a purchase that another process is working on is left to it.
    """
    expire_overdue(store.ledger, store.clock())
    is_named = purchase_ids is not None
    if purchase_ids is None:
        purchase_ids = [id for id in store.unfinished() if not store.is_running(id)]
    found = {one.id: one for one in map(store.purchase, purchase_ids)}
    if found or store.orders.with_work(patiently=False):
        routes_of(store)
    results = {id: await _carry_on(store, purchase) for id, purchase in found.items()}
    upkeep = Upkeep(store)
    if is_named:
        asked = [order.id for id in found for order in store.orders.of_purchase(id)]
    else:
        asked = await upkeep.behind_the_rail()
    # One that has just failed to pay has had its try.
    failed = {id for id, result in results.items() if result.outcome == "failed"}
    asked = [id for id in asked if purchase_id_of(id) not in failed]
    tended = await upkeep.tend_each(asked, thoroughly=True)
    if not is_named:
        tended += await upkeep.tend_all(but_for=failed)
    for id in dict.fromkeys(one.deal.purchase_id for one in tended if one.side is BUYER):
        results[id] = _with_trouble(store, summarise(store, store.purchase(id)))
    return list(results.values()), [one for one in tended if one.side is not BUYER]


def _with_trouble(store: Store, result: Result) -> Result:
    for order in store.orders.of_purchase(result.purchase_id):
        if stoppage := order.stoppage:
            return replace(result, outcome="failed", cause="payment", detail=stoppage.detail)
        if waits := begun(order, store.clock()):
            result = replace(result, detail=waits[0].why)
    return result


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
