"""What an action would do, in sentences, read off the order as it would be afterwards."""

from collections.abc import Iterator

from msgspec.structs import replace

from higgle.web.console.orders import OrderRow
from higgle.web.rendering import describe_day
from negotiation.text.describe import describe_goods
from protocol.currencies import USD
from protocol.money import format_money
from settlement.orders.order import Order
from supplier_agents.order_book import taken_from_stock

FINAL = "This cannot be undone."


def consequences(row: OrderRow, after: Order) -> list[str]:
    before = row.order
    of_quarrels = _of_writing_off if after.written_off else _of_quarrels
    said = [*_of_goods(row, after), *of_quarrels(row, after), *_of_money(row, after)]
    said += _of_money_by_hand(row, after) if after.is_by_hand else ()
    is_final = (
        (after.deliveries, after.closed) != (before.deliveries, before.closed)
        or after.written_off
        or after.granted_minor > before.granted_minor
        or after.paid_minor > before.paid_minor
        or (not row.is_sale and after.due_minor(row.now))
    )
    return [*said, FINAL] if is_final else said


def _of_goods(row: OrderRow, after: Order) -> Iterator[str]:
    before, verb = row.order, "delivered" if row.is_sale else "received"
    if len(after.deliveries) > len(before.deliveries):
        worth = row.amount(after.received_minor - before.received_minor)
        goods = _goods(after, after.deliveries[-1].quantities)
        yield f"Recorded as {verb}: {goods}, worth {worth}."
        if after.is_open:
            yield f"Still to come: {_goods(after, after.outstanding)}."
    if before.deliveries and not after.deliveries:
        yield f"Recorded as sent back, and never paid for: {_goods(before, before.received)}."
    if before.is_open and after.closed and any(after.outstanding):
        yield f"No longer to be delivered: {_goods(after, after.outstanding)}."
    goes_back = [taken_from_stock(one)[1] for one in (before, after)]
    was_taken = sum(before.received) + (0 if goes_back[0] else sum(before.outstanding))
    if row.is_sale and goes_back[1] and (back := was_taken - sum(after.received)) > 0:
        yield f"Back in stock: {back:,}."


def _of_writing_off(row: OrderRow, after: Order) -> Iterator[str]:
    yield "Nothing more is paid, asked for or expected."
    if owed := row.order.balance.payable_minor:
        yield f"{row.amount(owed)} for goods that were delivered stays unpaid."
    if kept := after.paid_minor - after.refunded_minor:
        yield f"{row.amount(kept)} stays paid."


def _of_quarrels(row: OrderRow, after: Order) -> Iterator[str]:
    before, other = row.order, row.other
    if after.dispute and not before.dispute:
        unpaid = max(after.worth_minor - after.paid_minor, 0)
        yield f"{other} is told that you dispute the order."
        if unpaid:
            yield f"The unpaid {row.amount(unpaid)} is held back until the dispute ends."
        if kept := after.paid_minor - after.refunded_minor:
            yield f"{row.amount(kept)} is already paid. To have it back, ask for a refund as well."
    if before.dispute and not after.dispute:
        yield "The dispute ends."
    if before.request and not after.request and after.granted_minor == before.granted_minor:
        asked = row.amount(before.request.total_minor - before.granted_minor)
        yield f"The request for {asked} back is {'declined' if row.is_sale else 'dropped'}."
    if before.paused and not after.paused and not after.closed:
        yield "Payment goes on."
    if len(after.to_check) < len(before.to_check):
        yield f"Marked as checked: {before.to_check[0].reason}"
    if before.trouble and not after.trouble:
        yield f"higgle stops trying to tell {other} how the order stands. Tell them yourself."


def _of_money(row: OrderRow, after: Order) -> Iterator[str]:
    before, other, now = row.order, row.other, row.now
    if (granted := after.granted_minor - before.granted_minor) and not after.is_by_hand:
        when = "now" if after.is_verified else "when its agent next asks"
        yield f"{row.amount(granted)} is refunded to {other} {when}."
    if after.request and after.request != before.request:
        asked = row.amount(after.request.total_minor - after.granted_minor)
        yield f"{other} is asked for {asked} back."
    if (due := after.due_minor(now)) and row.is_sale:
        yield f"{row.amount(due)} is due from {other} now."
    elif due:
        yield f"{row.amount(due)} is paid to {other} now."
    level = after.paid_minor + due
    for at, total in sorted(after.schedule()):
        if total > level:
            who = "" if row.is_sale else ", and higgle pays it then"
            yield f"{row.amount(total - level)} falls due on {describe_day(at)}{who}."
            if rest := after.due_minor(2**63) - (total - after.paid_minor):
                yield f"Another {row.amount(rest)} falls due later."
            break
    freed = before.balance.committed_minor - after.balance.committed_minor
    if freed > 0 and not row.is_sale:
        yield f"{format_money(freed, USD)} of budget is freed."
    if before.underway_minor and (after.written_off or after.closed != before.closed):
        yield (
            f"A transfer of {row.amount(before.underway_minor)} has begun. It is stopped if the "
            "rail can stop it, and counts as paid if it has gone through."
        )


def _of_money_by_hand(row: OrderRow, after: Order) -> Iterator[str]:
    if paid := after.paid_minor - row.order.paid_minor:
        yield f"{row.amount(paid)} is recorded as paid by {row.other}."
    if granted := after.granted_minor - row.order.granted_minor:
        yield f"{row.amount(granted)} is recorded as refunded. Send it to {row.other} yourself."


def _goods(order: Order, quantities: tuple[int, ...]) -> str:
    pairs = zip(order.deal.terms.lines, quantities, strict=True)
    lines = [replace(line, quantity=quantity) for line, quantity in pairs if quantity]
    goods = describe_goods(lines, named=True)
    return f"{sum(quantities):,} units on {goods}" if lines[1:] else goods
