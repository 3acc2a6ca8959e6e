"""Payments, newest first."""

from starlette.responses import Response

from higgle.store.purchases import read_payments
from higgle.web.console.visit import PAGE_ROWS, Visit, page


def payments(visit: Visit) -> Response:
    found = read_payments(visit.store, before=visit.query("before"), limit=PAGE_ROWS + 1)
    shown, more = visit.paged(found, "before", lambda payment: payment.deal_id)
    return visit.render("payments.html", payments=shown, more=more)


ROUTES = [page("/payments", payments)]
