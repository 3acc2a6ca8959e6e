"""The deals that wait for a person, and those that once did."""

from starlette.responses import Response

from higgle.web.console.visit import PAGE_ROWS, Visit, page
from settlement.approvals import status_at


def queue(visit: Visit) -> Response:
    ledger, now = visit.store.ledger, visit.store.clock()
    found = ledger.waiting(now, after=visit.query("after"), limit=PAGE_ROWS + 1)
    approvals, more = visit.paged(found, "after", lambda approval: approval.id)
    count = ledger.waiting_count(now)
    return visit.render("queue.html", approvals=approvals, more=more, count=count)


def history(visit: Visit) -> Response:
    found = visit.store.ledger.approvals(before=visit.query("before"), limit=PAGE_ROWS + 1)
    approvals, more = visit.paged(found, "before", lambda approval: approval.id)
    return visit.render("history.html", approvals=approvals, more=more, status_at=status_at)


ROUTES = [page("/", queue), page("/history", history)]
