"""The pages that only list: the history and the audit trail."""

from typing import get_args

from starlette.responses import PlainTextResponse, Response

from higgle.store.approval_search import search_approvals
from higgle.store.audit import Kind
from higgle.web.console.setbacks import read_request
from higgle.web.console.visit import PAGE_ROWS, Visit, page
from higgle.web.site import number_in
from settlement.ledger import ApprovalStatus

_KINDS: tuple[Kind, ...] = get_args(Kind)
_STATUSES: dict[ApprovalStatus, str] = {
    "pending": "Waiting",
    "approved": "Approved",
    "rejected": "Rejected",
    "expired": "Expired",
    "superseded": "Withdrawn",
}


def history(visit: Visit) -> Response:
    store, search = visit.store, visit.search(_STATUSES)
    found = search_approvals(
        store.database,
        search.text,
        search.status,
        before=visit.query("before"),
        limit=PAGE_ROWS + 1,
    )
    approvals, more = visit.paged(found, "before", lambda approval: approval.id)
    rows = [read_request(store, approval) for approval in approvals]
    return visit.render("history.html", rows=rows, more=more, search=search, statuses=_STATUSES)


def audit(visit: Visit) -> Response:
    deal_id, kind = visit.query("deal"), visit.choice("kind", _KINDS)
    found = visit.store.audit.page(
        before=number_in(visit.request, "before"), limit=PAGE_ROWS + 1, subject=deal_id, kind=kind
    )
    entries, more = visit.paged(found, "before", lambda entry: entry.number)
    return visit.render(
        "audit.html", entries=entries, more=more, deal_id=deal_id, kind=kind, kinds=_KINDS
    )


def verify(visit: Visit) -> Response:
    """It reads the whole trail, so its page has nothing live."""
    head, problems = visit.store.audit.head(), list(visit.store.audit.problems())
    return visit.render(
        "audit_verify.html", head=head, problems=problems[:PAGE_ROWS], count=len(problems)
    )


def changes(visit: Visit) -> Response:
    """What open pages poll. Unlike a stream, it holds none of a browser's six connections."""
    return PlainTextResponse(visit.revision)


ROUTES = [
    page("/history", history),
    page("/audit", audit),
    page("/audit/verify", verify),
    page("/changes", changes),
]
