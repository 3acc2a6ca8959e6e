"""Approve or reject a deal, and carry it on."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations import purchases, rulings
from higgle.web.console.pages import deal
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, action, redirect
from protocol.errors import HiggleError
from protocol.text import clean
from settlement.approvals import RulingRefused, has_ruled
from settlement.ledger import Approval

_CHANGED = (
    "The terms changed after you opened the page, so your ruling was not recorded. "
    "These are the current terms."
)


def decide(visit: Visit) -> Response:
    """The form goes to the deal's own address, so that a refusal is shown on a live page."""
    deal_id, choice = deal.order_of(visit).id, visit.form.get("choice")
    if choice not in ("approve", "reject", "resume"):
        raise HTTPException(400, "The form does not say whether to approve or to reject.")
    if choice == "reject" and not clean(visit.form.get("reason", "")):
        return deal.show(visit, 400, "To reject a deal, give a reason.")
    try:
        if choice == "resume" or _rule(visit, deal_id, approve=choice == "approve"):
            asyncio.run(purchases.resume(visit.store, deal_id))
    except RulingRefused as refusal:
        status = 403 if refusal.cause == "role" else 409
        return deal.show(visit, status, _CHANGED if refusal.cause == "changed" else str(refusal))
    except HiggleError as error:
        return deal.show(visit, 500, str(error))
    return redirect(f"/deals/{deal_id}")


def record_ruling(visit: Visit, approval: Approval, subject: str, *, approve: bool) -> Approval:
    """Raises `RulingRefused` if it is not stored. The digest is the one that the page showed."""
    operator = visit.operator
    ruled = rulings.rule(
        visit.store,
        approval.id,
        approve=approve,
        by=operator.name,
        role=operator.role_for(approval) or operator.role,
        reason=visit.form.get("reason", ""),
        digest=visit.form.get("digest", ""),
    )
    if not has_ruled(ruled, operator.name):
        decided = f"{ruled.decided_by} had already {ruled.status} this {subject}"
        raise RulingRefused("closed", f"{decided}, so your ruling was not recorded.")
    return ruled


def _rule(visit: Visit, deal_id: str, *, approve: bool) -> bool:
    """Whether that decides it."""
    approval = visit.store.ledger.last_approval(deal_id)
    if approval is None:
        raise RulingRefused("closed", "This deal never needed a person's ruling.")
    return record_ruling(visit, approval, "deal", approve=approve).status != "pending"


ROUTES = [action("/deals/{id}", decide, Role.APPROVER)]
