"""The quote desk: its quotes, and the hand-offs that only their own role can rule on."""

import asyncio
from collections.abc import Coroutine
from decimal import Decimal
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.console.roles import Role
from higgle.console.visit import PAGE_ROWS, Visit, action, page, redirect
from higgle.quotes import wording
from higgle.quotes.book import Book
from higgle.quotes.reading import read_discount
from higgle.quotes.runs import Runner
from protocol.errors import InputError
from protocol.text import clean
from supplier_agents.quote_desk.letter import letter, subject
from supplier_agents.quote_desk.quote import OPEN, OWNERS, SALES, WORKING, Quote, Rfq, Status
from supplier_agents.quote_desk.rulings import Refused, Ruling, holds

_STEPS_SHOWN = 200


def quotes(visit: Visit) -> Response:
    mine = [status for status, role in OWNERS.items() if holds(visit.operator.roles, role)]
    views: dict[str, list[Status]] = {"open": list(OPEN), "mine": mine, "all": list(Status)}
    view = visit.query("show") or "open"
    if view not in views:
        raise HTTPException(400, f"In this address, `show` must be one of {', '.join(views)}.")
    found = Book(visit.store).page(views[view], visit.query("before"), PAGE_ROWS + 1)
    shown, more = visit.paged(found, "before", lambda quote: quote.id)
    return visit.render(
        "quotes.html", quotes=shown, more=more, view=view, wording=wording, sells=sells(visit)
    )


def show(visit: Visit, status: int = 200, problem: str = "") -> Response:
    quote = quote_of(visit)
    return visit.render(
        "quote.html",
        status,
        quote=quote,
        problem=problem,
        typed=visit.form,
        wording=wording,
        subject=subject(quote),
        letter=letter(quote),
        steps=visit.store.audit.page(subject=quote.id, limit=_STEPS_SHOWN),
        may_rule=holds(visit.operator.roles, quote.owner),
        may_counter=sells(visit) and quote.status not in OPEN and quote.sent and quote.rfq.email,
        may_resume=_is_of_the_desk(visit) and quote.status in WORKING,
    )


def act(visit: Visit) -> Response:
    quote = quote_of(visit)
    try:
        asyncio.run(_chosen(visit, quote))
    except InputError as error:
        return show(visit, status_of(error), str(error))
    return redirect(f"/quotes/{quote.id}")


def _chosen(visit: Visit, quote: Quote) -> Coroutine[Any, Any, Quote]:
    runner, choice = Runner(visit.store), visit.form.get("choice", "")
    if choice == "resume":
        if not _is_of_the_desk(visit):
            raise Refused("role", "Only someone with a role at the desk can resume a quote.")
        return runner.resume(quote.id)
    if choice == "counter":
        check_sells(visit)
        return runner.counter(quote.id, _discount(visit), visit.operator.name)
    discount = _discount(visit) if choice in ("override", "reprice") else None
    return runner.rule(quote.id, ruling_of(visit, choice, discount=discount))


def ruling_of(
    visit: Visit, choice: str, *, discount: Decimal | None = None, rfq: Rfq | None = None
) -> Ruling:
    """It binds the revision that the operator's page showed."""
    seen = visit.form.get("revision", "")
    return Ruling(
        choice=choice,
        by=visit.operator.name,
        roles=visit.operator.roles,
        reason=clean(visit.form.get("reason", "")),
        revision=int(seen) if seen.isdecimal() and len(seen) < 10 else 0,
        discount=discount,
        rfq=rfq,
    )


def quote_of(visit: Visit) -> Quote:
    if (quote := Book(visit.store).find(visit.request.path_params["id"])) is None:
        raise HTTPException(404, "There is no such quote.")
    return quote


def sells(visit: Visit) -> bool:
    return any(holds(visit.operator.roles, role) for role in SALES)


def check_sells(visit: Visit) -> None:
    if not sells(visit):
        raise HTTPException(403, f"This needs the role {' or '.join(SALES)}.")


def status_of(error: InputError) -> int:
    return (
        {"role": 403, "changed": 409}.get(error.cause, 400) if isinstance(error, Refused) else 400
    )


def as_percent(typed: str) -> str:
    """The fields are labelled in per cent, so 0.5 is half of one."""
    return typed.strip().removesuffix("%") + "%"


def _discount(visit: Visit) -> Decimal:
    if not (typed := visit.form.get("discount", "").strip()):
        raise InputError("Give the discount, in per cent.")
    return read_discount(as_percent(typed), "Discount")


def _is_of_the_desk(visit: Visit) -> bool:
    return any(holds(visit.operator.roles, role) for role in OWNERS.values())


ROUTES = [
    page("/quotes", quotes),
    page("/quotes/{id}", show),
    # The desk's roles are checked for each quote, and give no right to approve a payment.
    action("/quotes/{id}", act, Role.VIEWER),
]
