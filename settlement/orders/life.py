"""An order's life: its states, what a person may do in each, and what that changes.

An order is in the first state of `LIFE` whose test it meets. So the state follows from the facts
and the time, and an order falls due with no process running. Money decides before goods: an order
is `paid` while nothing is owed for it, whether or not more is to arrive.

Each action is a function from an order to the next one. None calls anybody: whoever stores the
result then pays, refunds and tells the other side, as far as the new facts ask for that.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec.structs import replace

from protocol.errors import HiggleError, InputError
from protocol.money import format_money
from protocol.rulebook import BUYER
from settlement.orders.order import Delivery, Note, Order, RefundRequest

Status = Literal[
    "ordered",
    "partly_received",
    "received",
    "due",
    "paid",
    "disputed",
    "refunded",
    "cancelled",
    "written_off",
]
Action = Literal["receive", "pay", "dispute", "resolve", "refund", "cancel", "write-off"]

STATUSES: tuple[Status, ...] = get_args(Status)
ACTIONS: tuple[Action, ...] = get_args(Action)
NEEDS_REASON: tuple[Action, ...] = ("dispute", "cancel", "write-off")
MAX_DELIVERIES = 1000


class State(NamedTuple):
    test: Callable[[Order, int], object]
    actions: tuple[Action, ...]


_ONCE_OVER: tuple[Action, ...] = ("resolve", "refund", "write-off")

LIFE: dict[Status, State] = {
    "written_off": State(lambda order, now: order.written_off, ("resolve", "write-off")),
    "disputed": State(lambda order, now: order.dispute, ("receive", "cancel", *_ONCE_OVER)),
    "refunded": State(
        lambda order, now: 0 < order.paid_minor == order.refunded_minor and not order.is_unpaid,
        ("resolve",),
    ),
    "cancelled": State(lambda order, now: order.is_void, _ONCE_OVER),
    "due": State(lambda order, now: order.due_minor(now), ACTIONS),
    "paid": State(lambda order, now: order.paid_minor >= max(order.received_minor, 1), ACTIONS),
    "received": State(lambda order, now: not any(order.outstanding), ACTIONS),
    "partly_received": State(lambda order, now: order.deliveries, ACTIONS),
    "ordered": State(lambda order, now: True, ACTIONS),
}


class NotNow(HiggleError):
    """The order's state does not allow the action. Nothing was changed."""


def status(order: Order, now: int) -> Status:
    return next(name for name, state in LIFE.items() if state.test(order, now))


def actions(order: Order, now: int) -> list[Action]:
    return [one for one in ACTIONS if obstacle(order, one, now) is None]


def obstacle(order: Order, action: Action, now: int) -> str | None:
    """Why the action cannot be taken now, as the end of a sentence about the order."""
    if order.side is not BUYER and action in ("pay", "dispute"):
        return f"is a sale, and only its buyer can {action} it."
    if action not in LIFE[state := status(order, now)].actions:
        advice = " `higgle orders resolve` ends the dispute." if state == "disputed" else ""
        return f"is {state.replace('_', ' ')}.{advice}"
    is_possible, problem = _CONDITIONS[action]
    return None if is_possible(order, now) else problem


def check(order: Order, action: Action, now: int) -> None:
    if (problem := obstacle(order, action, now)) is not None:
        raise NotNow(f"Nothing was done: {order.id} {problem}")


def _may_cancel(order: Order, now: int) -> bool:
    if order.dispute and not order.paid_minor and order.side is BUYER:
        return True
    return order.is_open and (bool(order.deliveries) or order.is_unpaid)


def _is_in_doubt(order: Order, now: int) -> bool:
    if order.written_off:
        return order.underway_minor > 0
    is_overdue = order.side is not BUYER and order.due_minor(now) > 0
    return is_overdue or any((order.dispute, order.request, order.trouble, order.underway_minor))


_CONDITIONS: dict[Action, tuple[Callable[[Order, int], object], str]] = {
    "receive": (lambda order, now: order.is_open, "has nothing more to arrive."),
    "pay": (lambda order, now: order.owed_minor, "has nothing owing."),
    "dispute": (lambda order, now: True, ""),
    "resolve": (
        lambda order, now: (
            order.dispute or order.request or (order.trouble and order.trouble.kind == "supplier")
        ),
        "has no dispute, request for a refund or unsent report.",
    ),
    "refund": (
        lambda order, now: order.paid_minor > order.granted_minor,
        "has no payment that is left to refund.",
    ),
    "cancel": (
        _may_cancel,
        "is paid or delivered, so it cannot be cancelled. It can be disputed, or refunded.",
    ),
    "write-off": (
        _is_in_doubt,
        "is not in doubt. Cancel it, or if something is wrong, dispute it first.",
    ),
}


def receive(order: Order, quantities: Sequence[int], note: Note, *, final: bool = False) -> Order:
    """With `final`, whatever is still outstanding is not to come."""
    check(order, "receive", note.at)
    for line, quantity, left in zip(
        order.deal.terms.lines, quantities, order.outstanding, strict=True
    ):
        if not 0 <= quantity <= left:
            raise InputError(
                f"Nothing was recorded: {left:,} of {line.item} are still to arrive, "
                f"so {quantity:,} cannot have."
            )
    if not any(quantities):
        raise InputError("A delivery needs a quantity above zero.")
    if len(order.deliveries) >= MAX_DELIVERIES - 1 and tuple(quantities) != order.outstanding:
        raise InputError(
            f"An order has {MAX_DELIVERIES:,} deliveries at most. Record all the rest."
        )
    delivery = Delivery(note.at, note.by, tuple(quantities))
    order = replace(order, deliveries=(*order.deliveries, delivery))
    return close(order, note) if final and order.is_open else order


def advance(order: Order, note: Note) -> Order:
    """Make what is owed due now."""
    check(order, "pay", note.at)
    level = order.paid_minor + order.owed_minor
    return replace(
        order, advanced_minor=level, advanced_at=min(order.payable_at or note.at, note.at)
    )


def dispute(order: Order, note: Note) -> Order:
    check(order, "dispute", note.at)
    return replace(order, dispute=note)


def resolve(order: Order, note: Note) -> Order:
    """End a dispute, and a request for a refund: a buyer drops its own, and a supplier declines."""
    check(order, "resolve", note.at)
    answered = order.request.id if order.request and order.side is not BUYER else order.answered
    return replace(order, dispute=None, request=None, answered=answered)


def refund(order: Order, amount_minor: int | None, note: Note) -> Order:
    """A buyer asks for it, and a supplier grants it.

    By default it is what was asked for, or paid for goods that have not arrived, or else all.
    """
    check(order, "refund", note.at)
    most = order.paid_minor - order.granted_minor
    if amount_minor is None and order.request:
        amount_minor = min(order.request.total_minor - order.granted_minor, most)
    elif amount_minor is None and order.deliveries and most > order.received_minor:
        amount_minor = most - order.received_minor
        order = replace(order, closed=order.closed or note)
    elif amount_minor is None:
        amount_minor = most
    elif not 0 < amount_minor <= most:
        limit = format_money(most, order.deal.paid_in)
        raise InputError(f"A refund of {order.id} must be above zero, and {limit} at most.")
    total = order.granted_minor + amount_minor
    if order.side is BUYER:
        return _asking(order, total, note)
    answered = order.request.id if order.request else order.answered
    return grant(replace(order, request=None, answered=answered), total, note)


def grant(order: Order, total_minor: int, note: Note) -> Order:
    """The supplier agrees to refund this much in all. Refunding everything ends the order."""
    if (total_minor := min(total_minor, order.paid_minor)) <= order.granted_minor:
        return order
    order = replace(order, granted_minor=total_minor)
    if total_minor < order.paid_minor:
        return order
    closed = order.closed or (note if order.is_open else None)
    is_about_more = order.paid_minor < order.received_minor
    return replace(order, closed=closed, dispute=order.dispute if is_about_more else None)


def cancel(order: Order, note: Note) -> Order:
    """What has arrived is still owed for, unless it is in dispute: then it is sent back."""
    check(order, "cancel", note.at)
    if order.dispute and not order.paid_minor and order.side is BUYER:
        order = replace(order, deliveries=(), dispute=None)
    return close(order, note)


def close(order: Order, note: Note) -> Order:
    """Expect no more goods, and have back what was paid for them."""
    order = replace(order, closed=note)
    if not order.overpaid_minor:
        return order
    total = order.granted_minor + order.overpaid_minor
    return _asking(order, total, note) if order.side is BUYER else grant(order, total, note)


def written_off(order: Order, note: Note) -> Order:
    """Nothing more is paid, asked for or expected."""
    closed = order.closed or note
    return replace(order, written_off=note, closed=closed, dispute=None, request=None, trouble=None)


def _asking(order: Order, total_minor: int, note: Note) -> Order:
    return replace(order, request=RefundRequest(f"{note.at}-{order.revision}", total_minor, note))
