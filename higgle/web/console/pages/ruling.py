"""Approve or reject a buyer's deal, or an offer that a seller's agent may not make alone."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations import purchases, rulings
from higgle.store.log import read_sale
from higgle.store.purchases import suppliers_journal
from higgle.web.console.pages import deal
from higgle.web.console.roles import Role
from higgle.web.console.setbacks import read_request
from higgle.web.console.visit import Visit, form_page
from protocol.rulebook import SUPPLIER
from settlement.approvals import has_ruled, status_at
from settlement.ledger import Approval
from settlement.rulings import Ruling, RulingRefused

_CHANGED = (
    "The terms changed after you opened the page, so your ruling was not recorded. "
    "These are the current terms."
)


def decide_deal(visit: Visit) -> None:
    deal_id = deal.purchase_at(visit).id
    if visit.form.get("choice") != "resume":
        if (approval := visit.store.ledger.last_approval(deal_id)) is None:
            raise RulingRefused("closed", "This deal never needed a person's ruling.")
        if _record(visit, approval, "deal").status == "pending":
            return
    asyncio.run(purchases.resume(visit.store, deal_id))


def show_sale(visit: Visit) -> Response:
    """From the supplier's journal alone: the buyer's limits are not the seller's to see."""
    store, approval = visit.store, _sale_of(visit)
    sale = read_sale(suppliers_journal(store, approval.deal.opening))
    return visit.render(
        "sale.html",
        approval=approval,
        approval_status=status_at(approval, store.clock()),
        role=visit.operator.role_for(approval),
        asked=read_request(store, approval),
        purchase_id=store.purchase_of(approval),
        moves=sale.moves if sale else [],
    )


def decide_sale(visit: Visit) -> None:
    approval = _sale_of(visit)
    _record(visit, approval, "offer")
    if (purchase_id := visit.store.purchase_of(approval)) is not None:
        asyncio.run(purchases.resume(visit.store, purchase_id))


def _sale_of(visit: Visit) -> Approval:
    approval = visit.store.ledger.approval(visit.id)
    if approval is None or approval.side is not SUPPLIER:
        raise HTTPException(404, "There is no such offer in this console's store.")
    return approval


def _record(visit: Visit, approval: Approval, subject: str) -> Approval:
    """Raises `RulingRefused` if it is not stored. The digest is the one that the page showed."""
    operator = visit.operator
    choice, reason, digest = (visit.form.get(key, "") for key in ("choice", "reason", "digest"))
    ruling = Ruling(choice, operator.name, operator.roles, reason, digest)
    try:
        ruled = rulings.rule(visit.store, approval.id, ruling, needs_reason=True)
    except RulingRefused as refusal:
        if refusal.cause == "changed":
            raise RulingRefused("changed", _CHANGED) from refusal
        raise
    if not has_ruled(ruled, operator.name):
        decided = f"{ruled.decided_by} had already {ruled.status} this {subject}"
        raise RulingRefused("closed", f"{decided}, so your ruling was not recorded.")
    return ruled


ROUTES = [
    *form_page("/deals/{id}", deal.show, decide_deal, Role.APPROVER),
    *form_page("/sales/{id}", show_sale, decide_sale, Role.APPROVER),
]
