"""What the audit trail says of a change to an order: who made it, and a sentence."""

from collections.abc import Iterator

from protocol.money import format_money
from protocol.rulebook import BUYER
from settlement.orders.order import Order

_HIGGLE = "higgle"
_MOST_LINES = 5


def changes(before: Order | None, order: Order, by: str = _HIGGLE) -> Iterator[tuple[str, str]]:
    """`by` is named for what the order itself keeps no name for."""
    if before is None:
        terms = order.deal.terms.payment_terms
        yield _HIGGLE, f"{order.id} is ordered, on the terms {terms}."
        before = Order(order.deal, "", 0, advanced_minor=order.advanced_minor)
    for delivery in order.deliveries[len(before.deliveries) :]:
        lines = zip(order.deal.terms.lines, delivery.quantities, strict=True)
        goods = [f"{quantity:,} of {line.item}" for line, quantity in lines if quantity]
        said = f"{len(goods):,} lines" if goods[_MOST_LINES:] else ", ".join(goods)
        yield delivery.by, f"Received for {order.id}: {said}."
    if before.deliveries and not order.deliveries:
        yield by, f"The goods of {order.id} are sent back."
    for name, what in (
        ("dispute", "disputed"),
        ("paused", "not to be paid meanwhile"),
        ("closed", "closed"),
        ("written_off", "written off"),
    ):
        if (note := getattr(order, name)) and note != getattr(before, name):
            yield note.by, f"{order.id} is {what}. {note.reason}".strip()
    if before.dispute and not order.dispute:
        yield by, f"The dispute over {order.id} is ended."
    for note in set(before.to_check) ^ set(order.to_check):
        is_new = note in order.to_check
        yield (_HIGGLE, f"{order.id}: {note.reason}") if is_new else (by, f"Checked: {note.reason}")
    yield from _of_money(before, order, by)
    if order.trouble and order.trouble.detail != (before.trouble and before.trouble.detail):
        yield _HIGGLE, f"{order.id} is held up. {order.trouble.detail}"
    elif before.trouble and not order.trouble:
        yield by, f"{order.id} is no longer held up."


def _of_money(before: Order, order: Order, by: str) -> Iterator[tuple[str, str]]:
    def money(amount_minor: int) -> str:
        return format_money(amount_minor, order.deal.paid_in)

    if order.advanced_minor > before.advanced_minor and order.side is BUYER:
        yield by, f"{order.id} is to be paid now, up to {money(order.advanced_minor)} in all."
    if (request := order.request) and request != before.request:
        asked = f"A refund of {money(request.total_minor)} in all is asked for {order.id}."
        yield request.note.by, f"{asked} {request.note.reason}".strip()
    if order.granted_minor > before.granted_minor:
        yield by, f"A refund of {money(order.granted_minor)} in all is granted for {order.id}."
    elif before.request and not order.request:
        yield by, f"The request for a refund of {order.id} is closed."
    # A buyer's books tell of its own payments.
    now = (order.paid_minor, order.refunded_minor)
    if order.side is not BUYER and now != (before.paid_minor, before.refunded_minor):
        actor = by if order.is_by_hand else _HIGGLE
        yield actor, f"Paid for {order.id}: {money(now[0])}. Refunded: {money(now[1])}."
