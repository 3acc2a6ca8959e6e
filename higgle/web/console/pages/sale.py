"""An offer that a supplier's agent may not make alone, and a person's ruling on it."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations import purchases
from higgle.store.purchases import suppliers_journal
from higgle.web.console.pages.ruling import record_ruling
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, action, page, redirect
from negotiation.journal import Moved
from protocol.errors import HiggleError
from protocol.rulebook import SUPPLIER
from protocol.text import clean
from settlement.approvals import RulingRefused, status_at
from settlement.ledger import Approval


def show_sale(visit: Visit, status: int = 200, problem: str = "") -> Response:
    """From the supplier's journal alone: the buyer's limits are not the seller's to see."""
    store, approval = visit.store, _approval_of(visit)
    events = suppliers_journal(store, approval.deal.opening)
    return visit.render(
        "sale.html",
        status,
        problem=problem,
        reason=visit.form.get("reason", ""),
        approval=approval,
        approval_status=status_at(approval, store.clock()),
        role=visit.operator.role_for(approval),
        moves=[event for event in events if isinstance(event, Moved)],
    )


def decide_sale(visit: Visit) -> Response:
    store, approval, choice = visit.store, _approval_of(visit), visit.form.get("choice")
    if choice not in ("approve", "reject"):
        raise HTTPException(400, "The form does not say whether to approve or to reject.")
    if choice == "reject" and not clean(visit.form.get("reason", "")):
        return show_sale(visit, 400, "To reject an offer, give a reason.")
    try:
        record_ruling(visit, approval, "offer", approve=choice == "approve")
        if (purchase_id := store.purchase_of(approval)) is not None:
            asyncio.run(purchases.resume(store, purchase_id))
    except RulingRefused as refusal:
        return show_sale(visit, 403 if refusal.cause == "role" else 409, str(refusal))
    except HiggleError as error:
        return show_sale(visit, 500, str(error))
    return redirect(f"/sales/{approval.id}")


def _approval_of(visit: Visit) -> Approval:
    approval = visit.store.ledger.approval(visit.request.path_params["id"])
    if approval is None or approval.side is not SUPPLIER:
        raise HTTPException(404, "There is no such offer in this console's store.")
    return approval


ROUTES = [page("/sales/{id}", show_sale), action("/sales/{id}", decide_sale, Role.APPROVER)]
