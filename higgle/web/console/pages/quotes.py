"""The quote desk: its quotes, and the hand-offs that only their own role can rule on."""

import asyncio
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations import quotes as wording
from higgle.store.quotes import StoredQuotes
from higgle.web.console.roles import Role
from higgle.web.console.visit import PAGE_ROWS, Visit, form_page, page
from higgle.world.desk.desk_runner import DeskRunner
from protocol.errors import InputError
from scenarios.quotes.values import discount_at, read_percent_field, read_reason
from settlement.rulings import Ruling, RulingRefused
from supplier_agents.quote_desk.endings import ANSWERS, answer
from supplier_agents.quote_desk.letter import digest, letter
from supplier_agents.quote_desk.quote import (
    ISSUED,
    OPEN,
    OWNERS,
    SALES,
    WORKING,
    Change,
    Quote,
    Status,
)
from supplier_agents.quote_desk.rulings import WITH_DISCOUNT, counter, goods_asked, holds, rule

_STEPS_SHOWN = 200


def quotes(visit: Visit) -> Response:
    mine = [status for status, role in OWNERS.items() if holds(visit.operator.roles, role)]
    views: dict[str, list[Status]] = {"open": list(OPEN), "mine": mine, "all": list(Status)}
    views |= {status.value: [status] for status in ISSUED}
    view = visit.choice("show", views) or "open"
    found = StoredQuotes(visit.store).page(views[view], visit.query("before"), PAGE_ROWS + 1)
    shown, more = visit.paged(found, "before", lambda quote: quote.id)
    return visit.render(
        "quotes.html",
        quotes=shown,
        more=more,
        view=view,
        issued=ISSUED,
        wording=wording,
        sells=sells(visit),
        goods_asked=goods_asked,
    )


def show(visit: Visit) -> Response:
    quote = quote_of(visit)
    return visit.render(
        "quote.html",
        quote=quote,
        wording=wording,
        with_discounts=WITH_DISCOUNT,
        digest=digest(quote),
        heading=wording.heading(quote, visit.store.folder),
        letter=letter(quote),
        steps=visit.store.audit.page(subject=quote.id, limit=_STEPS_SHOWN),
        steps_shown=_STEPS_SHOWN,
        may_rule=holds(visit.operator.roles, quote.owner),
        may_counter=sells(visit) and quote.status is Status.SENT and quote.rfq.email,
        answers=wording.labelled_answers(quote) if sells(visit) else {},
        may_resume=_is_of_the_desk(visit) and quote.status in WORKING,
    )


def act(visit: Visit) -> None:
    asyncio.run(DeskRunner(visit.store).carry_on(quote_of(visit).id, _chosen(visit)))


def _chosen(visit: Visit) -> Callable[[Quote], Change] | None:
    """What the form asks for. To resume a quote changes nothing in it."""
    choice = visit.form.get("choice", "")
    if choice == "resume":
        if not _is_of_the_desk(visit):
            raise RulingRefused("role", "Only someone with a role at the desk can resume a quote.")
        return None
    if choice in ANSWERS:
        check_sells(visit)
        ruling = ruling_of(visit, choice, "note")
        return lambda quote: answer(quote, ruling, visit.store.clock())
    if choice != "counter":
        return partial(rule, ruling=ruling_of(visit, choice), discount=typed_discount(visit.form))
    check_sells(visit)
    if (asked := typed_discount(visit.form)) is None:
        raise InputError("Give the discount that the customer asks.")
    return partial(counter, discount=asked, by=visit.operator.name, revision=_revision_seen(visit))


def ruling_of(visit: Visit, choice: str, reason_field: str = "reason") -> Ruling:
    """It binds the revision and the letter that the operator's page showed."""
    operator, reason = visit.operator, read_reason(visit.form.get(reason_field, ""))
    seen = visit.form.get("digest"), _revision_seen(visit)
    return Ruling(choice, operator.name, operator.roles, reason, *seen)


def quote_of(visit: Visit) -> Quote:
    if (quote := StoredQuotes(visit.store).find(visit.id)) is None:
        raise HTTPException(404, "There is no such quote.")
    return quote


def sells(visit: Visit) -> bool:
    return any(holds(visit.operator.roles, role) for role in SALES)


def check_sells(visit: Visit) -> None:
    if not sells(visit):
        raise HTTPException(403, f"This needs the role {' or '.join(SALES)}.")


def typed_discount(form: Mapping[str, str]) -> Decimal | None:
    typed = form.get("discount", "").strip()
    return discount_at(typed, "Discount", read_percent_field) if typed else None


def _revision_seen(visit: Visit) -> int:
    seen = visit.form.get("revision", "")
    return int(seen) if seen.isdecimal() and len(seen) < 10 else 0


def _is_of_the_desk(visit: Visit) -> bool:
    return any(holds(visit.operator.roles, role) for role in OWNERS.values())


ROUTES = [
    page("/quotes", quotes),
    # The desk's roles are checked for each quote, and give no right to approve a payment.
    *form_page("/quotes/{id}", show, act, Role.VIEWER),
]
