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
    "cancelled": State(lambda order, now: order.is_void, ("receive", *_ONCE_OVER)),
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
    is_for_its_buyer = action == "dispute" or (action == "pay" and not order.is_by_hand)
    if order.side is not BUYER and is_for_its_buyer:
        return f"is a sale, and only its buyer can {action} it."
    if action not in LIFE[state := status(order, now)].actions:
        advice = " `higgle orders resolve` ends the dispute." if state == "disputed" else ""
        return f"is {state.replace('_', ' ')}.{advice}"
    is_possible, problem = _CONDITIONS[action]
    return None if is_possible(order, now) else problem


def check(order: Order, action: Action, now: int) -> None:
    if (problem := obstacle(order, action, now)) is not None:
        raise NotNow(f"Nothing was done: {order.id} {problem}")


def _may_receive(order: Order, now: int) -> bool:
    """Goods that have come must be recorded, even if the other side has ended the order."""
    is_ours_to_end = order.side is BUYER and order.closed is not None and not order.closed.theirs
    return any(order.outstanding) and not is_ours_to_end


def _may_cancel(order: Order, now: int) -> bool:
    if order.unrated_minor:
        return False
    if order.dispute and not order.paid_minor:
        return True
    return order.is_open and (bool(order.deliveries) or order.is_unpaid)


def _is_in_doubt(order: Order, now: int) -> bool:
    if order.written_off:
        return order.underway_minor > 0
    if order.side is not BUYER and (order.due_minor(now) or order.unrated_minor):
        return True
    waits = (order.dispute, order.paused, order.request, order.trouble)
    return any((*waits, order.underway_minor, order.overpaid_minor))


_CONDITIONS: dict[Action, tuple[Callable[[Order, int], object], str]] = {
    "receive": (_may_receive, "has nothing more to arrive."),
    "pay": (lambda order, now: order.owed_minor, "has nothing owing."),
    "dispute": (lambda order, now: True, ""),
    "resolve": (lambda order, now: to_resolve(order), "has nothing to resolve."),
    "refund": (
        lambda order, now: order.paid_minor > order.granted_minor,
        "has no payment that is left to refund.",
    ),
    "cancel": (
        _may_cancel,
        "is paid or delivered, so it cannot be cancelled. What is paid can be refunded.",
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
    if order.closed is not None:
        # What it asked back as it was closed has now arrived, in part or whole.
        is_stale = order.request is not None and order.request.note == order.closed
        return close(replace(order, request=None), order.closed) if is_stale else order
    return close(order, note) if final and order.is_open else order


def advance(order: Order, note: Note) -> Order:
    """Make what is owed due now. For a sale that is paid by hand, record that it has been."""
    check(order, "pay", note.at)
    level = order.paid_minor + order.owed_minor
    if order.is_by_hand:
        return replace(order, paid_minor=level, paid_at=note.at)
    return replace(
        order,
        paused=None,
        advanced_minor=level,
        advanced_at=min(order.payable_at or note.at, note.at),
    )


def dispute(order: Order, note: Note) -> Order:
    check(order, "dispute", note.at)
    return replace(order, dispute=note)


def to_resolve(order: Order) -> Literal["pause", "dispute", "request", "check", "report"] | None:
    """The one thing that resolving would end, so that nobody declines a refund by the way."""
    if order.paused:
        return "pause"
    if order.dispute or order.request:
        return "dispute" if order.dispute else "request"
    if order.to_check:
        return "check"
    return "report" if order.trouble and order.trouble.kind == "supplier" else None


def resolve(order: Order, note: Note, report_digest: str) -> Order:
    """A buyer drops its request for a refund, and a supplier declines it.

    `report_digest` is that of a buyer's report, which is given up if it could not be delivered.
    """
    check(order, "resolve", note.at)
    match to_resolve(order):
        case "pause":
            return replace(order, paused=None)
        case "dispute":
            return replace(order, dispute=None)
        case "request":
            return _answered(order).without_request()
        case "check":
            return replace(order, to_check=order.to_check[1:])
    return replace(order, trouble=None, told=report_digest)


def refund(order: Order, amount_minor: int | None, note: Note) -> Order:
    """A buyer asks for it, and a supplier grants it.

    By default it is what was asked for, or paid for goods that have not arrived, or else all.
    """
    check(order, "refund", note.at)
    most, short = (
        order.paid_minor - order.granted_minor,
        replace(order, closed=order.closed or note),
    )
    if amount_minor is not None and not 0 < amount_minor <= most:
        limit = format_money(most, order.deal.paid_in)
        raise InputError(f"A refund of {order.id} must be above zero, and {limit} at most.")
    is_credit = amount_minor is not None and not order.overpaid_minor
    if amount_minor is None and order.request:
        amount_minor = min(order.request.total_minor - order.granted_minor, most)
        is_credit = order.request.is_credit
    elif amount_minor is None and order.deliveries and short.overpaid_minor:
        order, amount_minor = short, short.overpaid_minor
    amount_minor = amount_minor or most
    if is_credit:
        credited = min(order.credited_minor, order.granted_minor) + amount_minor
        order = replace(order, credited_minor=credited)
    total = order.granted_minor + amount_minor
    if order.side is BUYER:
        return _asking(order, total, note, is_credit)
    return grant(replace(_answered(order), request=None), total, note)


def _answered(order: Order) -> Order:
    if order.request is None or order.side is BUYER:
        return order
    return replace(order, answered=order.request.id)


def grant(order: Order, total_minor: int, note: Note) -> Order:
    """The supplier agrees to refund this much in all. Refunding everything ends the order."""
    if (total_minor := min(total_minor, order.paid_minor)) <= order.granted_minor:
        return order
    if order.is_by_hand:
        amount = format_money(total_minor, order.deal.paid_in)
        by_hand = f"Its refunds come to {amount}. Pay that back yourself, since higgle cannot."
        order = replace(order, refunded_minor=total_minor).with_check(by_hand, note.at)
    order = replace(order, granted_minor=total_minor)
    if total_minor < order.paid_minor:
        return order
    closed = order.closed or (note if order.is_open else None)
    is_about_more = order.paid_minor < order.received_minor
    return replace(order, closed=closed, dispute=order.dispute if is_about_more else None)


def cancel(order: Order, note: Note) -> Order:
    """What has arrived is still owed for, unless it is in dispute: then it is sent back."""
    check(order, "cancel", note.at)
    if order.dispute and not order.paid_minor:
        order = replace(order, deliveries=(), dispute=None)
    return close(order, note)


def close(order: Order, note: Note) -> Order:
    """Expect no more goods, and have back what was paid for them."""
    order = replace(order, closed=note, paused=None)
    if not order.overpaid_minor:
        return order
    total = order.granted_minor + order.overpaid_minor
    return _asking(order, total, note) if order.side is BUYER else grant(order, total, note)


def written_off(order: Order, note: Note) -> Order:
    """Nothing more is paid, asked for or expected."""
    order = replace(order, dispute=None, paused=None, request=None, to_check=(), trouble=None)
    return replace(order, written_off=note, closed=order.closed or note)


def _asking(order: Order, total_minor: int, note: Note, is_credit: bool = False) -> Order:
    id = f"{note.at}-{order.revision}"
    return replace(order, request=RefundRequest(id, total_minor, note, is_credit))
