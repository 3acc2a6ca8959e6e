"""What a purchase came to, for a person to read."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

import typer

from higgle.cli.models import usage_lines
from higgle.cli.options import state_flag
from higgle.cli.output import say, say_fields, say_json
from higgle.store.purchases import is_held_up
from higgle.store.result import Payment, Result, describe, money
from higgle.store.store import Store
from higgle.world.seating import has_people
from negotiation.journal import ALREADY_PAID
from negotiation.writer import describe_options
from protocol.channel import OUTAGES
from protocol.currencies import USD
from protocol.exchange import convert_total, describe_rate
from protocol.money import minor_per_unit, to_decimal
from protocol.rulebook import BUYER
from settlement.rails.route import Route, describe_rail

_HEADLINES = {
    "settled": "Settled.",
    "awaiting_approval": "Awaiting approval.",
    "no_deal": "No deal.",
    "handed_off": "Handed to a person.",
    "failed": "Failed.",
}


def finish(store: Store, result: Result, json: bool) -> None:
    """Print the result, and exit with 1 if the purchase failed."""
    if json:
        say_json(result)
    else:
        waits = is_held_up(store, result.purchase_id, result.cause)
        say(f"{'Waiting.' if waits else _HEADLINES[result.outcome]} {result.detail}")
        say_fields(_fields(store, result))
    if result.outcome == "failed":
        raise typer.Exit(1)


def _fields(store: Store, result: Result) -> Iterator[tuple[str, str]]:
    if result.unit_price and result.list_price and result.supplier:
        currency, saving = result.currency, 1 - result.unit_price / result.list_price
        against = f"{abs(saving):.1%} {'under' if saving >= 0 else 'over'} the list price"
        shipping = f", with {money(result.shipping, currency)} shipping" if result.shipping else ""
        yield "Winner", result.supplier
        price = f"{money(result.unit_price, currency)} each"
        yield "Price", f"{price}, {against} of {money(result.list_price, currency)}"
        yield from _labelled("Also", _lines(result))
        if result.terms and (result.lines or any(line.terms for line in result.transcript)):
            yield "Terms", describe_options(result.terms)
        yield from _labelled("Provided", list(result.conditions))
        goods = "the order" if result.lines else f"{result.quantity:,}"
        yield "Total", f"{money(result.total, currency)} for {goods}{shipping}"
    if result.deals and result.exchange_rate is not None:
        yield "Exchange", _exchange(result, result.exchange_rate)
    yield from _labelled("Others" if result.supplier else "Suppliers", _others(result))
    yield from _labelled("Guards", list(_guards(store, result)) or ["none had to act"])
    yield from _labelled("Models", usage_lines(result.models))
    if result.records_match is not None:
        verdict = "both sides match" if result.records_match else "THE TWO SIDES DIFFER"
        yield "Records", f"{verdict}: {result.record_hash}"
    if result.payment is not None:
        yield from _labelled("Payment", _payment(result.payment, store.route(result.purchase_id)))
    yield "Deal" if result.deal_id else "Purchase", f"{result.purchase_id} (seed {result.seed})"
    if result.repeats is not None:
        yield "Repeat", f"the same order as {result.repeats}, which is already paid"
    if result.papers or result.deals:
        command = f"higgle orders papers {result.purchase_id}{state_flag(store.folder)}"
        yield from _labelled("Papers", list(result.papers) or [command])
    for step in _next_steps(store, result):
        yield "Next", step


def _next_steps(store: Store, result: Result) -> Iterator[str]:
    state = state_flag(store.folder)
    needs_person = False
    if result.outcome == "handed_off" and result.cause not in OUTAGES:
        scenario = store.purchase(result.purchase_id).scenario
        if has_people(scenario):
            needs_person = True
            yield f"higgle chat{state}, or to send a link: higgle conversations link{state}"
        if any(one.negotiator.kind == "desk" for one in scenario.suppliers):
            needs_person = True
            yield f"rule on the quote in `higgle quotes list{state}`, then higgle resume{state}"
    approval = store.ledger.approval(result.approval_id) if result.approval_id else None
    if approval is not None and approval.status == "pending" and result.outcome != "settled":
        yield f"higgle approvals approve {approval.id}{state}"
    elif result.cause == ALREADY_PAID:
        yield f"higgle orders cancel {result.purchase_id} --reason TEXT{state}"
    elif store.is_unfinished(result.purchase_id) and not needs_person:
        yield f"higgle resume {result.purchase_id}{state}"


def _labelled(label: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        yield "" if index else label, line


def _lines(result: Result) -> list[str]:
    return [
        f"{one.quantity:,} of {one.item}, at {money(one.unit_price, result.currency)} each"
        for one in result.lines
    ]


def _others(result: Result) -> list[str]:
    lines = []
    for ending in result.negotiations:
        if ending.supplier != result.supplier:
            price = money(ending.last_price, result.currency)
            asked = f", last asked {price}" if price else ""
            detail = f". {ending.detail}" if ending.detail not in ("", result.detail) else ""
            lines.append(f"{ending.supplier}: {describe(ending.cause)}{asked}{detail}")
    return lines


def _guards(store: Store, result: Result) -> Iterator[str]:
    actions = Counter((one.guard, one.side, one.supplier, one.detail) for one in result.guards)
    for (guard, side, supplier, detail), count in actions.items():
        name = guard.replace("_", " ")
        whose = f"{name}, with {supplier}" if side is BUYER else f"{supplier}'s {name}"
        yield f"{whose}: {detail}" + (f" ({count} times)" if count > 1 else "")
    approval = store.ledger.approval(result.approval_id) if result.approval_id else None
    if approval is not None:
        by = f" by {approval.decided_by}" if approval.decided_by else ""
        seller = approval.deal.opening.supplier.name
        name = "approval threshold" if approval.side is BUYER else f"{seller}'s authority"
        yield f"{name}: {approval.id} is {approval.status}{by}"


def _exchange(result: Result, rate: Decimal) -> str:
    """Each deal is converted by itself, as it is paid."""
    currency = result.currency
    totals = (int(deal.total * minor_per_unit(currency)) for deal in result.deals)
    cents = sum(convert_total(total, currency, USD, {currency: rate}) for total in totals)
    return f"{to_decimal(cents, USD):,} USDC, at {describe_rate(currency, rate)}"


def _payment(payment: Payment, route: Route | None) -> list[str]:
    parts = f" in {payment.parts} parts" if payment.parts > 1 else ""
    status = "" if payment.status == "paid" else f" so far ({describe(payment.status)})"
    return [
        f"{payment.paid:,} USDC paid{parts}{status}: {', '.join(payment.references[:3])}"
        + (", ..." if len(payment.references) > 3 else ""),
        f"through {describe_rail(payment.rail, route)}",
    ]
