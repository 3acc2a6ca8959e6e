"""An order, for a person to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from higgle.cli.award import labelled
from higgle.cli.options import state_flag
from higgle.cli.output import say, say_fields, say_json, say_table
from higgle.operations.orders.fields import details
from higgle.operations.waiting.work import commands_for
from higgle.store.result import describe, money
from higgle.store.store import Store
from protocol.rulebook import BUYER
from settlement.orders.order import Order
from settlement.orders.waits import begun

COLUMNS = ("deal", "ordered", "with", "for", "received", "total", "net paid", "status", "due")


def row_of(one: Mapping[str, Any]) -> tuple[str, ...]:
    paid = money(one["paid"] - one["refunded"], one["currency"])
    return (
        one["deal_id"],
        one["ordered_at"][:10],
        one["supplier" if one["side"] is BUYER else "buyer"],
        one["what"],
        f"{one['received']:,}",
        money(one["total"], one["currency"]),
        paid,
        describe(one["status"]),
        (one["due_at"] or "")[:10] if one["owed"] else "",
    )


def say_order(store: Store, order: Order, json: bool) -> None:
    one = details(store, order)
    if json:
        say_json(one)
        return
    say(f"{'Order' if order.side is BUYER else 'Sale'} {order.id} is {describe(one['status'])}.")
    say()
    lines = [
        (
            n["item"],
            f"{n['quantity']:,}",
            f"{n['received']:,}",
            money(n["unit_price"], one["currency"]),
        )
        for n in one["lines"]
    ]
    say_table([("item", "ordered", "received", "unit price"), *lines], right=(1, 2, 3))
    say()
    say_fields([*_fields(order, one), *_next(store, order)])


def _fields(order: Order, one: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    def amount(name: str) -> str:
        in_usdc = f" ({one[f'{name}_usdc']:,} USDC)" if one["exchange_rate"] else ""
        return money(one[name], one["currency"]) + in_usdc

    yield ("Supplier", one["supplier"]) if order.side is BUYER else ("Buyer", one["buyer"])
    terms = one["payment_terms"].replace("_", " ")
    yield "Ordered", f"{one['ordered_at'][:10]}, {terms}, to arrive by {one['expected_at'][:10]}"
    yield "Total", amount("total")
    deliveries = [
        f"{sum(n['quantities'].values()):,} on {n['at'][:10]}, says {n['by']}"
        for n in one["deliveries"]
    ]
    yield from labelled("Received", deliveries)
    if order.paid_minor:
        whose = "an operator's" if order.is_by_hand else "the buyer's"
        word = "" if order.is_verified else f", on {whose} word"
        yield "Paid", f"{amount('paid')}, on {one['paid_at'][:10]}{word}"
    elif order.is_untracked:
        yield "Paid", "not known: it was sold before this store kept orders"
    transfers = [
        f"{n['amount']:,} USDC, {n['status']}: {n['reference']}"
        for n in one["transfers"]
        if n["reference"]
    ]
    yield from labelled("Transfers", transfers)
    if order.refunded_minor:
        yield "Refunded", amount("refunded")
    if one["owed"]:
        yield "Owed", amount("owed") + _when(order, one)
    for label, key in (("Written off", "written_off"), ("Closed", "closed")):
        if note := one[key]:
            yield label, f"{note['at'][:10]}, by {note['by']}. {note['reason']}".strip()
            break
    yield from labelled("Waiting", one["waits_for"])


def _when(order: Order, one: Mapping[str, Any]) -> str:
    if order.payable_at is not None:
        return f", due on {one['due_at'][:10]}"
    return ", once it is received" if order.credit_days is not None and not order.dispute else ""


def _next(store: Store, order: Order) -> Iterator[tuple[str, str]]:
    now, flag = store.clock(), state_flag(store.folder)
    wait = next(iter(begun(order, now)), None)
    commands = commands_for(order, wait, now) if wait else []
    if not commands and order.is_open:
        commands = [f"higgle orders receive {order.id}"]
    return labelled("Next", [command + flag for command in commands])
