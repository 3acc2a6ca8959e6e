"""The queue of all that waits."""

import asyncio

from starlette.responses import Response

from higgle.operations import waiting
from higgle.operations.waiting import Waiting
from higgle.store.notifications import undelivered
from higgle.store.orders import OrderFilter
from higgle.web.console.context import context_of
from higgle.web.console.roles import Role
from higgle.web.console.visit import PAGE_ROWS, Visit, form_page
from protocol.errors import InputError

_SOURCES = {
    "approval": "Approvals",
    "conversation": "Conversations",
    "quote": "Quotes",
    "purchase": "Purchases",
    "notification": "Notifications",
    "order": "Orders and payments",
    "hold": "Holds",
}
_STEPS = {"conversation": "Answer it", "quote": "Rule on it", "hold": "Release it, or let it lapse"}
_VERBS = {"receive": "record a delivery", "write-off": "write off", "resume": "try again"}


def queue(visit: Visit) -> Response:
    store, source = visit.store, visit.choice("kind", _SOURCES)
    after = visit.query("after") or ""
    found = waiting.waiting(store, [source] if source else _SOURCES, after, PAGE_ROWS + 1)
    waits, more = visit.paged(found, "after", lambda one: one.place)
    return visit.render(
        "queue.html",
        waits=[(one, _next_step(one)) for one in waits],
        more=more,
        count=waiting.count(store) if more or after or source else len(waits),
        stopped=store.orders.count(OrderFilter(having="stoppage")),
        source=source,
        sources=_SOURCES,
    )


def send_again(visit: Visit) -> None:
    """Every notification that failed is tried, on the channels that this console was given."""
    store, notifier = visit.store, context_of(visit.request).notifier
    before = undelivered(store)
    if notifier is not None:
        asyncio.run(notifier.deliver(store, at_once=True))
    for one in undelivered(store):
        if f"{one.channel}:{one.id}" == visit.form.get("notification") and one in before:
            raise InputError(
                f"The {one.channel} was not tried: this console was started without one, or "
                "another try is under way. `higgle resume` sends it, where the channel is set."
            )


def _next_step(one: Waiting) -> str:
    """The wait's own ways out, without their command lines."""
    if one.kind in _STEPS:
        return _STEPS[one.kind]
    commands = [command.split() for command in one.commands]
    verbs = [words[1] if words[1] == "resume" else words[2] for words in commands]
    spelled = _VERBS | {"resume": "carry it on"} if one.kind == "purchase" else _VERBS
    *others, last = [spelled.get(verb, verb) for verb in dict.fromkeys(verbs)] or ["open it"]
    return (f"{', '.join(others)} or {last}" if others else last).capitalize()


ROUTES = form_page("/", queue, send_again, Role.APPROVER)
