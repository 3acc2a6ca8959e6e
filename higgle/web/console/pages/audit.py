"""The audit trail, and a check of its chain."""

from typing import get_args

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.store.audit import Kind
from higgle.web.console.visit import PAGE_ROWS, Visit, page

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}


def trail(visit: Visit) -> Response:
    deal_id, kind = visit.query("deal"), visit.query("kind")
    if kind is not None and kind not in _KINDS:
        raise HTTPException(400, f"In this address, `kind` must be one of {', '.join(_KINDS)}.")
    found = visit.store.audit.page(
        before=visit.number("before"),
        limit=PAGE_ROWS + 1,
        subject=deal_id,
        kind=_KINDS[kind] if kind else None,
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


ROUTES = [page("/audit", trail), page("/audit/verify", verify)]
