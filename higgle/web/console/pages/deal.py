"""One purchase, with all that a person needs in order to rule on its deals."""

from collections.abc import Sequence

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations.orders.in_doubt import ways_to_end
from higgle.store import explanation
from higgle.store.approval_search import approvals_of
from higgle.store.comparison import compare, unbought
from higgle.store.log import PurchaseLog
from higgle.store.purchases import is_held_up, read_log
from higgle.store.store import Store, StoredPurchase
from higgle.web.console import chart
from higgle.web.console.deals import read_deal
from higgle.web.console.negotiations import read_negotiations
from higgle.web.console.orders import OrderRow
from higgle.web.console.setbacks import describe_loss, read_request
from higgle.web.console.visit import Visit
from negotiation.client_seat import AWAITING_CLIENT
from negotiation.journal import ALREADY_PAID, PARTLY_BOUGHT
from protocol.errors import InputError
from protocol.terms import Line
from scenarios.schema import Scenario
from settlement.approvals import REFUSED, has_lapsed, has_ruled, status_at
from settlement.ledger import Approval, Reservation
from settlement.orders.payment_terms import is_prepaid

# A longer order's lines are folded away, and its documents leave them out until they are asked for.
_MOST_LINES_OPEN = 30
# As many as there are colours.
_MOST_PATHS = 6
_NOT_OURS_TO_MOVE = (ALREADY_PAID, AWAITING_CLIENT.cause)


def show(visit: Visit) -> Response:
    purchase = purchase_at(visit)
    scenario = purchase.scenario
    # Terms, digest and transcript must all be of one moment.
    with visit.store.database.snapshot():
        # From the buyer's journal alone: what a supplier kept to itself is not the buyer's to see.
        log = read_log(visit.store, purchase, both_sides=False)
        values = _standing(visit, purchase, log)
    return visit.render(
        "deal.html",
        purchase=purchase,
        buyer=scenario.buyer,
        currency=scenario.currency,
        order={line.item: line for line in scenario.order},
        log=log,
        shows_all=len(scenario.order) <= _MOST_LINES_OPEN or bool(visit.choice("lines", ["all"])),
        **values,
        **_award(scenario, log),
        **_bargaining(scenario, log),
    )


def purchase_at(visit: Visit) -> StoredPurchase:
    try:
        return visit.store.purchase(visit.id)
    except InputError as error:
        raise HTTPException(404, "There is no such deal in this console's store.") from error


def _standing(visit: Visit, purchase: StoredPurchase, log: PurchaseLog) -> dict[str, object]:
    """`deals` are those of a request that waits, and `bought` any that were closed before it."""
    store, operator = visit.store, visit.operator
    held, approval = store.ledger.reservations(purchase.id), store.ledger.last_approval(purchase.id)
    is_partly_bought = log.finished.cause == PARTLY_BOUGHT
    if held and not is_partly_bought and not any(one.approval_id for one in held):
        approval = None
    status = status_at(approval, store.clock()) if approval else None
    deals, bought = [one.deal for one in held], []
    if approval and (approval.status == "pending" or not held):
        deals, bought = list(approval.deals), [one for one in deals if one not in approval.deals]
    rows = [read_deal(store, log, deal) for deal in (*deals, *bought)]
    orders = [OrderRow(one, store.clock()) for one in store.orders.of_purchase(purchase.id)]
    return {
        "deals": rows[: len(deals)],
        "bought": rows[len(deals) :],
        "digest": approval.digest if approval else " ".join([deal.digest for deal in deals]),
        "next_step": _next_step(store, purchase, log, approval, held),
        "is_held_up": is_held_up(store, purchase.id, log.finished.cause),
        "approval": approval,
        "approval_status": status,
        "role": operator.role_for(approval) if approval else None,
        "has_ruled": approval is not None and has_ruled(approval, operator.name),
        "orders": orders,
        "order_state": _order_state(orders, len(rows)),
        "stoppages": {one.order.id: one.stoppage for one in orders if one.stoppage},
        "pays_at_once": all(is_prepaid(deal.terms.payment_terms) for deal in deals),
        "ways_out": ways_to_end(store, purchase.id, log),
        **_requests(store, purchase, log, approval),
    }


def _next_step(
    store: Store,
    purchase: StoredPurchase,
    log: PurchaseLog,
    approval: Approval | None,
    held: Sequence[Reservation],
) -> str | None:
    """What carrying the purchase on would do, so that its button promises nothing else."""
    if not store.is_unfinished(purchase.id) or log.finished.cause in _NOT_OURS_TO_MOVE:
        return None
    bound = [id for id, one in log.sessions.items() if one.is_bound and one.cause == "won"]
    closed = [one.deal for one in held if one.deal.opening.session_id in bound]
    orders = [store.orders.get(deal.id) for deal in closed]
    if approval and all(one and not one.needs_rail(store.clock()) for one in orders):
        if status_at(approval, store.clock()) in REFUSED:
            return "close"
        if has_lapsed(approval, store.clock()) and len(closed) < len(held):
            return "ask_again"
    return "resume"


def _requests(
    store: Store, purchase: StoredPurchase, log: PurchaseLog, shown: Approval | None
) -> dict[str, object]:
    """The request that is `shown`, the purchase's others, and those of sellers that we host."""
    rows = {
        approval.id: read_request(store, approval, log)
        for id in (purchase.id, *log.sessions)
        for approval in approvals_of(store.database, id)
    }
    request = rows.pop(shown.id) if shown else None
    others = sorted(rows.values(), key=lambda one: one.approval.requested_at)
    lost = [one for one in log.sessions.values() if one.was_awarded and one.cause != "won"]
    causes = [(one.supplier, describe_loss(store, one)) for one in lost]
    return {"asked": request, "other_requests": others, "lost_deals": causes}


def _order_state(orders: Sequence[OrderRow], deals: int) -> str | None:
    """One word for all of a purchase's orders. Trouble with any of them comes first."""
    states = [one.state for one in orders]
    if troubled := [one.state for one in orders if one.stoppage or one.state == "disputed"]:
        return troubled[0]
    if len(states) == deals and len(set(states)) == 1:
        return states[0]
    if "paid" in states:
        return "partly_paid"
    return "ordered" if states and len(states) == deals else None


def _award(scenario: Scenario, log: PurchaseLog) -> dict[str, object]:
    if not log.winners:
        return {"awarded": {}, "savings": [], "limits": [], "unbought": ()}
    order, currency = [Line(one.item, one.quantity) for one in scenario.order], scenario.currency
    award = compare(log, order, currency)
    return {
        "awarded": {(line.supplier, line.item): line for line in award.lines},
        "savings": list(explanation.savings(award, currency)),
        "limits": list(explanation.limits(award, currency)),
        "unbought": unbought(log, order),
    }


def _bargaining(scenario: Scenario, log: PurchaseLog) -> dict[str, object]:
    buyer, negotiations = scenario.buyer, read_negotiations(log, scenario)
    drawn = negotiations[:_MOST_PATHS] if buyer.lines else negotiations
    level = chart.WHOLE if buyer.lines else buyer.reservation_price_minor
    return {
        "negotiations": negotiations,
        "names_goods": bool(buyer.lines) or buyer.max_suppliers > 1,
        "drawn": drawn,
        "level": level,
        "chart": chart.fit([path for one in drawn for path in (one.asks, one.bids)], level),
    }
