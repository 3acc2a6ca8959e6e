"""One deal, with all that a person needs in order to rule on it."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.store import conversations
from higgle.store.purchases import is_held_up, read_log, read_payment
from higgle.store.store import Store, StoredPurchase
from higgle.web.console import chart, record_rows
from higgle.web.console.negotiations import read_negotiations
from higgle.web.console.visit import Visit
from protocol.a2cn import message_of
from protocol.errors import InputError
from settlement.approvals import has_ruled, status_at


def show(visit: Visit) -> Response:
    purchase = purchase_at(visit)
    # Terms, digest and transcript must all be of one moment.
    with visit.store.database.snapshot():
        values = _standing(visit, purchase) | _bargaining(visit.store, purchase)
    buyer, currency = purchase.scenario.buyer, purchase.scenario.currency
    return visit.render("deal.html", purchase=purchase, buyer=buyer, currency=currency, **values)


def purchase_at(visit: Visit) -> StoredPurchase:
    try:
        return visit.store.purchase(visit.id)
    except InputError as error:
        raise HTTPException(404, "There is no such deal in this console's store.") from error


def _standing(visit: Visit, purchase: StoredPurchase) -> dict[str, object]:
    store, operator = visit.store, visit.operator
    reservation, approval = (
        store.ledger.reservation(purchase.id),
        store.ledger.last_approval(purchase.id),
    )
    if reservation is not None and reservation.approval_id is None:
        approval = None
    source = approval or reservation
    return {
        "deal": source.deal if source else None,
        "conditions": conversations.conditions(
            store, purchase.id, source.deal.opening.supplier.name
        )
        if source
        else (),
        "is_reserved": reservation is not None,
        "approval": approval,
        "approval_status": status_at(approval, store.clock()) if approval else None,
        "role": operator.role_for(approval) if approval else None,
        "has_ruled": approval is not None and has_ruled(approval, operator.name),
        "payment": read_payment(store, purchase.id),
        "attempts": store.ledger.attempts(purchase.id),
    }


def _bargaining(store: Store, purchase: StoredPurchase) -> dict[str, object]:
    """From the buyer's journal alone: what a supplier kept to itself is not the buyer's to see."""
    buyer = purchase.scenario.buyer
    log = read_log(store, purchase, both_sides=False)
    negotiations, matched = read_negotiations(log), log.matched
    paths = [path for one in negotiations for path in (one.asks, one.bids)]
    offer = next((one.last_offer for one in negotiations if one.is_winner), None)
    return {
        "log": log,
        "is_held_up": is_held_up(store, purchase.id, log.finished.cause),
        "negotiations": negotiations,
        "reservations": store.ledger.reservations(purchase.id),
        "chart": chart.fit(paths, buyer.reservation_price_minor),
        "record_rows": record_rows.compare(matched.ours, matched.theirs) if matched else [],
        "offer": offer,
        "signed_offer": record_rows.flatten(message_of(offer)) if offer and offer.proof else [],
    }
