"""What an order waits for: work that higgle does by itself, and what a person should look at."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from protocol.a2cn import timestamp
from protocol.money import format_money
from protocol.rulebook import BUYER
from settlement.orders.life import Action
from settlement.orders.order import Order
from settlement.orders.payment_terms import is_prepaid
from settlement.orders.reports import has_news

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 3600


class Wait(Struct, frozen=True):
    """`ways_out` are in the order in which to try them. "resume" lets higgle carry on."""

    kind: Literal["payment", "order"]
    since: int
    why: str
    ways_out: tuple[Action | Literal["resume"], ...]


def work_at(order: Order) -> int | None:
    """When higgle next has something to do for it with no person."""
    is_stuck = order.trouble is not None and not order.written_off
    if order.side is not BUYER:
        if is_stuck or (order.is_verified and _awaits_refund(order)):
            return 0
        return order.lapses_at if order.is_open and order.is_unpaid else None
    if is_stuck or order.request or has_news(order) or has_money_to_move(order, -1):
        return 0
    return order.payable_at


def has_money_to_move(order: Order, now: int) -> bool:
    return order.needs_rail(now) or _awaits_refund(order)


def _awaits_refund(order: Order) -> bool:
    return order.granted_minor > order.refunded_minor and not order.written_off


def retry_at(order: Order) -> int:
    """The longer that it has been in trouble, the less often it is tried."""
    if order.trouble is not None:
        began = order.trouble.since
    elif order.request is not None and order.side is BUYER:
        began = order.request.note.at
    else:
        return 0
    pause = min(max(order.tried_at - began, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
    return order.tried_at + pause


def waits(order: Order) -> Iterator[Wait]:
    """Those that have begun and those that are to come, the most pressing first."""
    if order.written_off:
        return
    if (trouble := order.trouble) and trouble.kind != "supplier":
        last: Action = "cancel" if trouble.kind == "payment" and order.is_open else "write-off"
        yield Wait("payment", trouble.since, trouble.detail, ("resume", last))
    yield from _of_buyer(order) if order.side is BUYER else _of_supplier(order)


def _of_buyer(order: Order) -> Iterator[Wait]:
    supplier, terms = order.deal.opening.supplier.name, order.deal.terms.payment_terms
    if note := order.dispute:
        why = note.reason if note.theirs else f"{note.by} disputed it: {note.reason}"
        yield Wait("order", note.at, why, ("resolve", "cancel", "refund", "write-off"))
    if (due_at := order.payable_at) is not None:
        yield Wait("payment", due_at, "A payment is due.", ("resume", "dispute"))
    elif order.underway_minor:
        why = "The rail has yet to say whether a payment went through."
        yield Wait("payment", order.tried_at or order.placed_at, why, ("resume", "write-off"))
    if trouble := order.trouble:
        yield Wait("order", trouble.since, trouble.detail, ("resume", "resolve"))
    if request := order.request:
        why = f"{supplier} has yet to answer a request for {_asked(order)} back."
        yield Wait("order", request.note.at, why, ("resume", "resolve", "write-off"))
    elif _awaits_refund(order):
        why = f"{supplier} has agreed to a refund, which has yet to arrive."
        yield Wait("payment", order.tried_at or order.placed_at, why, ("resume",))
    if order.owed_minor and order.credit_days is None and not is_prepaid(terms):
        why = f"higgle cannot tell when the terms `{terms}` fall due, so a person must pay."
        yield Wait("payment", order.placed_at, why, ("pay", "cancel"))
    if order.is_open and (order.deliveries or order.is_unpaid):
        what = "The rest of the goods were" if order.deliveries else "The goods were"
        why = f"{what} to arrive by {timestamp(order.expected_at)[:10]}."
        yield Wait("order", order.expected_at, why, ("receive", "cancel"))


def _of_supplier(order: Order) -> Iterator[Wait]:
    buyer = order.deal.opening.buyer.name
    if request := order.request:
        why = f"{buyer} asks for {_asked(order)} back. {request.note.reason}".strip()
        yield Wait("order", request.note.at, why, ("refund", "resolve"))
    if note := order.dispute:
        why = f"{buyer} disputes it: {note.reason}" if note.theirs else note.reason
        yield Wait("order", note.at, why, ("resolve", "refund", "write-off"))
    if (due_at := order.payable_at) is not None:
        why = f"{buyer} has not paid what is due."
        if order.is_open and order.lapses_at is not None:
            why += f" Undelivered stock comes back at {timestamp(order.lapses_at)}."
        yield Wait("payment", due_at, why, ("cancel", "write-off"))
    elif order.is_open and order.is_unpaid and order.lapses_at is not None:
        why = f"Record what was delivered, or it is back in stock at {timestamp(order.lapses_at)}."
        yield Wait("order", order.expected_at, why, ("receive", "cancel"))


def _asked(order: Order) -> str:
    total = order.request.total_minor if order.request else 0
    return format_money(total - order.granted_minor, order.deal.paid_in)
