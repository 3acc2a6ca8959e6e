"""The form for a request for a quote, new or corrected."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.web.console.pages import quotes
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, action, page, redirect, status_of
from higgle.world.desk.desk_runner import DeskRunner
from protocol.errors import InputError
from scenarios.document import Node
from scenarios.problems import refuse
from scenarios.quotes.desk import EXAMPLE_DESK, desk_file, read_desk
from scenarios.quotes.rfq import read_rfq
from scenarios.quotes.values import in_percent
from scenarios.reader import FileValue
from settlement.rulings import RulingRefused
from supplier_agents.quote_desk.desk import DeskPolicy, spoken
from supplier_agents.quote_desk.quote import Quote, Rfq
from supplier_agents.quote_desk.rulings import choices, holds, rule

# Two fields a line, within the console's limit of 100 fields a form.
_MAX_LINES = 40
_LEAST_LINES = 3
_TEXTS = ("customer", "email", "payment_terms")
_NAMES_OFFERED = 2000


def new(visit: Visit) -> Response:
    quotes.check_sells(visit)
    desk = read_desk(desk_file(visit.store.folder))
    return _fill_in(visit, desk, None)


def correct(visit: Visit) -> Response:
    quote = quotes.quote_of(visit)
    if "correct" not in choices(quote):
        raise HTTPException(409, "This quote does not wait for a correction.")
    if not holds(visit.operator.roles, quote.owner):
        raise HTTPException(403, f"Only the {quote.owner} can correct a request.")
    if len(quote.rfq.lines) > _MAX_LINES:
        raise HTTPException(400, f"The form holds {_MAX_LINES} lines. Use `higgle quotes rule`.")
    return _fill_in(visit, quote.desk, quote)


def _send(visit: Visit, desk: DeskPolicy, quote: Quote | None) -> Quote:
    """Submit the form's request, or correct the `quote` to it."""
    runner, rfq = DeskRunner(visit.store), _read(visit.form, desk)
    if quote is None:
        return asyncio.run(runner.submit(desk, rfq, visit.operator.name))
    ruling = quotes.ruling_of(visit, "correct")
    return asyncio.run(runner.carry_on(quote.id, partial(rule, ruling=ruling, rfq=rfq)))


def _fill_in(visit: Visit, desk: DeskPolicy, quote: Quote | None) -> Response:
    """Send a request that is complete. Otherwise show the form, with its faults or more lines."""
    status, problem = 200, ""
    if visit.form and "more" not in visit.form:
        try:
            return redirect(f"/quotes/{_send(visit, desk, quote).id}")
        except (InputError, RulingRefused) as error:
            status, problem = status_of(error), str(error)
    typed = visit.form or (_typed(quote) if quote else {})
    rows = sum(name.startswith("quantity_") for name in typed) + _LEAST_LINES * ("more" in typed)
    is_example = quote is None and desk_file(visit.store.folder) == EXAMPLE_DESK
    return visit.render(
        "rfq.html",
        status,
        desk=desk,
        is_example=is_example,
        names=_names_offered(desk),
        spoken=spoken,
        typed=typed,
        special_terms=typed.get("special_terms", "").splitlines(),
        rows=min(max(rows, _LEAST_LINES), _MAX_LINES),
        has_room=rows < _MAX_LINES,
        quote=quote,
        problems=problem.splitlines(),
    )


def _names_offered(desk: DeskPolicy) -> dict[str, str]:
    """What to type for each item, and what to show beside it. A shared name would be ambiguous."""
    items = [one for one in desk.book if not one.unavailable][:_NAMES_OFFERED]
    uses = Counter(one.name for one in items)
    return {
        (one.part_number if uses[one.name] > 1 else "") or one.name: ", per ".join(
            filter(None, (one.label, one.packing))
        )
        for one in items
    }


def _typed(quote: Quote) -> dict[str, str]:
    rfq = quote.rfq
    typed = {name: getattr(rfq, name) for name in _TEXTS} | rfq.details
    typed["revision"] = str(quote.revision)
    typed["special_terms"] = "\n".join(rfq.special_terms)
    typed["discount"] = "" if rfq.discount is None else in_percent(rfq.discount)
    for number, line in enumerate(rfq.lines, 1):
        typed[f"{quote.desk.words.item}_{number}"] = line.part_number or line.item
        typed[f"quantity_{number}"] = f"{line.quantity} {line.unit_written}".rstrip()
    return typed


def _read(form: Mapping[str, str], desk: DeskPolicy) -> Rfq:
    """Through the reader of files, so that both take the same. A fault names its field."""

    def field(name: str, label: str) -> Node:
        return Node(form.get(name, "").strip(), label, overridden=True)

    fields = {name: field(name, spoken(name).capitalize()) for name in (*_TEXTS, *desk.details)}
    if not fields["payment_terms"].value:
        del fields["payment_terms"]
    problems = []
    try:
        if (discount := quotes.typed_discount(form)) is not None:
            fields["discount"] = Node(in_percent(discount), "Discount", overridden=True)
    except InputError as error:
        problems.append(str(error))
    lines = []
    for row in range(1, _MAX_LINES + 1):
        keys = desk.words.item, "quantity"
        line = {key: field(f"{key}_{row}", f"Line {row}, {spoken(key)}") for key in keys}
        if any(node.value for node in line.values()):
            lines.append(Node(line, f"Line {row}", overridden=True))
    terms = filter(str.strip, form.get("special_terms", "").splitlines())
    special = [Node(term, "Special terms", overridden=True) for term in terms]
    fields["special_terms"] = Node(special, "Special terms", overridden=True)
    fields["lines"] = Node(lines, "Lines", overridden=True)
    try:
        read = read_rfq(FileValue(Node(fields, "The form")), desk)
    except InputError as error:
        raise InputError("\n".join([str(error), *problems])) from error
    refuse(problems)
    return read


ROUTES = [
    page("/rfq", new),
    action("/rfq", new, Role.VIEWER),
    page("/quotes/{id}/correct", correct),
    action("/quotes/{id}/correct", correct, Role.VIEWER),
]
