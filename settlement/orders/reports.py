"""The buyer's half of keeping an order alike on both sides: what it says, and what it takes."""

from msgspec import json
from msgspec.structs import replace

from protocol.fulfilment import MAX_REASON_CHARACTERS, RefundAsked, Report, Statement
from protocol.rulebook import BUYER
from protocol.signing import hash_bytes
from protocol.text import clean
from settlement.orders import life
from settlement.orders.order import Note, Order


def report_of(order: Order) -> Report:
    """The reasons for a dispute and a refund are for the supplier. That for closing is not."""
    request, rate = order.request, order.deal.exchange_rate
    why = _said(request.note) if request and request.note != order.closed else ""
    return Report(
        order.deal.opening.session_id,
        received=order.received if order.deliveries else (),
        paid_minor=order.paid_minor,
        refunded_minor=order.refunded_minor,
        exchange_rate=f"{rate:f}" if rate and order.paid_minor else None,
        dispute=_said(order.dispute) if order.dispute else None,
        closed="The buyer expects nothing more." if order.closed else None,
        refund=RefundAsked(request.id, request.total_minor, why, request.is_credit)
        if request
        else None,
    )


def digest_of(report: Report) -> str:
    """Empty for a report that has nothing to say."""
    return "" if report == Report(report.session_id) else hash_bytes(json.encode(report))


def has_news(order: Order) -> bool:
    return order.side is BUYER and digest_of(report_of(order)) != order.told


def after_statement(order: Order, told: Report, statement: Statement, now: int) -> Order:
    """The order once the supplier has answered that report."""
    name = order.deal.opening.supplier.name
    order = life.grant(order, statement.granted_minor, Note(now, name, "Refunded.", theirs=True))
    if (request := order.request) and request.total_minor <= order.granted_minor:
        order = replace(order, request=None)
    elif request and request.id == statement.answered:
        order = order.without_request()
        order = order.with_check(f"{name} has declined a refund, in whole or in part.", now)
    if statement.closed is not None and order.is_open:
        order = life.close(order, Note(now, name, clean(statement.closed), theirs=True))
    return replace(order, told=digest_of(told))


def _said(note: Note) -> str:
    return note.reason[:MAX_REASON_CHARACTERS]
