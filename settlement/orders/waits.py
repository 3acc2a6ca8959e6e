"""What an order waits for: work that higgle does by itself, and what a person should look at."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from protocol.a2cn import timestamp
from protocol.currencies import USD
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
    ways_out: tuple[Action | Literal["resume", "write-off --without-rail"], ...]


def work_at(order: Order) -> int | None:
    """When higgle next has something to do for it with no person."""
    is_stuck = order.trouble is not None
    if order.side is not BUYER:
        if is_stuck or (order.is_verified and _awaits_refund(order)):
            return 0
        return order.lapses_at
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


def begun(order: Order, now: int) -> list[Wait]:
    return [one for one in waits(order) if one.since <= now]


def waits(order: Order) -> Iterator[Wait]:
    """Those that have begun and those that are to come, the most pressing first."""
    if order.written_off:
        if order.needs_rail(order.placed_at):
            yield _unconfirmed(order)
        for note in order.to_check:
            yield Wait("payment", note.at, note.reason, ("write-off", "resolve"))
        return
    if paused := order.paused:
        why = f"{paused.by} tried to end it, and the rail could not follow. Nothing more is paid."
        yield Wait(
            "order", paused.at, why, ("cancel", "write-off", "write-off --without-rail", "resolve")
        )
    if trouble := order.stoppage:
        last: Action = "cancel" if trouble.kind == "payment" and order.is_open else "write-off"
        yield Wait(
            "payment", trouble.since, trouble.detail, ("resume", last, "write-off --without-rail")
        )
    yield from _for_a_person(order)
    yield from _of_buyer(order) if order.side is BUYER else _of_supplier(order)


def _for_a_person(order: Order) -> Iterator[Wait]:
    """In the order in which they are resolved."""
    if note := order.dispute:
        why = f"{note.by} disputes it: {note.reason}"
        yield Wait("order", note.at, why, ("resolve", "cancel", "refund", "write-off"))
    if (request := order.request) and order.side is BUYER:
        supplier = order.deal.opening.supplier.name
        why = f"{supplier} has yet to answer a request for {_asked(order)} back."
        yield Wait("order", request.note.at, why, ("resume", "resolve", "write-off"))
    elif request:
        why = f"{request.note.by} asks for {_asked(order)} back. {request.note.reason}".strip()
        yield Wait("order", request.note.at, why, ("refund", "resolve"))
    for note in order.to_check:
        yield Wait("order", note.at, note.reason, ("resolve", "refund"))


def _of_buyer(order: Order) -> Iterator[Wait]:
    supplier, terms = order.deal.opening.supplier.name, order.deal.terms.payment_terms
    if (due_at := order.payable_at) is not None:
        yield Wait("payment", due_at, "A payment is due.", ("resume", "dispute"))
    elif order.underway_minor:
        yield _unconfirmed(order)
    if (trouble := order.trouble) and trouble.kind == "supplier":
        yield Wait("order", trouble.since, trouble.detail, ("resume", "resolve"))
    if _awaits_refund(order):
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
    buyer, since = order.deal.opening.buyer.name, order.paid_at or order.placed_at
    lapse = (
        ""
        if order.lapses_at is None
        else f" Undelivered stock comes back at {timestamp(order.lapses_at)}."
    )
    if order.unrated_minor:
        why = (
            f"{buyer} has paid {format_money(order.unrated_minor, USD)}, and not said at what rate."
        )
        yield Wait("payment", since, why, ("receive", "write-off"))
    elif order.is_by_hand and (due_at := order.payable_at) is not None:
        why = f"{buyer} pays outside higgle. Record it once it has.{lapse}"
        yield Wait("payment", due_at, why, ("pay", "cancel", "write-off"))
    elif (due_at := order.payable_at) is not None:
        yield Wait(
            "payment", due_at, f"{buyer} has not paid what is due.{lapse}", ("cancel", "write-off")
        )
    if order.overpaid_minor and order.request is None and not order.answered:
        surplus = format_money(order.overpaid_minor, order.deal.paid_in)
        why = f"It has ended, and {buyer} has paid {surplus} more than is recorded as delivered."
        yield Wait("payment", since, why, ("receive", "refund", "write-off"))
    if order.is_open and order.is_unpaid and not (order.advanced_minor or order.is_untracked):
        why = f"The goods were to arrive by {timestamp(order.expected_at)[:10]}.{lapse}"
        yield Wait("order", order.expected_at, why, ("receive", "cancel"))


def _unconfirmed(order: Order) -> Wait:
    why = "The rail has yet to say whether a payment went through."
    return Wait("payment", order.placed_at, why, ("resume", "write-off --without-rail"))


def _asked(order: Order) -> str:
    total = order.request.total_minor if order.request else 0
    return format_money(total - order.granted_minor, order.deal.paid_in)
