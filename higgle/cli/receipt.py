"""What a purchase came to, for a person to read."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal

import typer

from higgle.cli.award import explanation, labelled, last_ask, losers, say_awarded
from higgle.cli.models import usage_lines
from higgle.cli.options import state_flag
from higgle.cli.output import say, say_fields, say_json
from higgle.store.purchases import is_held_up
from higgle.store.result import AwardedLine, DealResult, Payment, Result, describe, money
from higgle.store.store import Store
from higgle.world.seating import has_people
from negotiation.journal import ALREADY_PAID, BOUGHT, PARTLY_BOUGHT
from negotiation.text.describe import describe_goods, describe_options
from protocol.channel import OUTAGES
from protocol.currencies import USD
from protocol.exchange import convert_total, describe_rate
from protocol.money import minor_per_unit, to_decimal
from protocol.rulebook import BUYER
from settlement.approvals import no_payee
from settlement.rails.route import Route, describe_rail

_MOST_LINES = 20
_HEADLINES = {
    "settled": "Settled.",
    "ordered": "Ordered.",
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
        if result.award and (result.award.lines[1:] or result.unbought):
            _say_lines(store, result, result.award.lines)
        waits = is_held_up(store, result.purchase_id, result.cause)
        headline = "Partly bought." if result.cause == PARTLY_BOUGHT else _HEADLINES[result.outcome]
        say(f"{'Waiting.' if waits else headline} {result.detail}")
        say_fields(_fields(store, result))
    if result.outcome == "failed":
        raise typer.Exit(1)


def _say_lines(store: Store, result: Result, lines: Sequence[AwardedLine]) -> None:
    largest = sorted(lines, key=lambda one: -one.quantity * one.unit_price)[:_MOST_LINES]
    say_awarded(largest if len(lines) > _MOST_LINES else lines, result.currency)
    if len(lines) > _MOST_LINES:
        command = f"higgle replay {result.purchase_id} --award{state_flag(store.folder)}"
        say(f"and {len(lines) - _MOST_LINES:,} smaller ones. For all of them: {command}")
    say()


def _fields(store: Store, result: Result) -> Iterator[tuple[str, str]]:
    order = (result.po_number, f"needed by {result.need_by}" if result.need_by else None)
    if any(order):
        yield "Order", ", ".join(filter(None, order))
    if result.award is not None:
        lines = result.award.lines
        is_one_line = len(lines) == 1 and not result.unbought
        yield from _one_line(result, lines[0]) if is_one_line else _deals(result)
    if result.deals and result.exchange_rate is not None:
        yield "Exchange", _exchange(result, result.exchange_rate)
    yield from explanation(result)
    yield from labelled("Others" if result.deals else "Suppliers", _others(result))
    yield from labelled("Guards", list(_guards(store, result)) or ["none had to act"])
    yield from labelled("Models", usage_lines(result.models))
    if result.records_match is not None:
        yield "Records", _records(result)
    yield from labelled("Unsigned", [_unsigned(one) for one in result.deals if not one.signed])
    if result.payment is not None:
        yield from labelled("Payment", _payment(result.payment, store.route(result.purchase_id)))
    kind = "Deal" if result.deal_id == result.purchase_id else "Purchase"
    yield kind, f"{result.purchase_id} (seed {result.seed})"
    if result.repeats is not None:
        yield "Repeat", f"the same order as {result.repeats}, which is already bought"
    if result.papers or result.deals:
        command = f"higgle orders papers {result.purchase_id}{state_flag(store.folder)}"
        yield from labelled("Papers", list(result.papers) or [command])
    yield from labelled("Next", [*_next_steps(store, result), *_deliveries(store, result)])


def _deliveries(store: Store, result: Result) -> Iterator[str]:
    for order in store.orders.of_purchase(result.purchase_id):
        if result.outcome == "ordered" and order.is_unpaid and order.is_open:
            command = f"higgle orders receive {order.id}{state_flag(store.folder)}"
            yield f"when the goods arrive: {command}"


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
    if approval is not None and approval.status == "pending" and result.outcome not in BOUGHT:
        if approval.others or approval.deal.terms.lines[1:]:
            yield f"higgle approvals show {approval.id}{state}"
        ruling = "reject" if any(map(no_payee, approval.deals)) else "approve"
        yield f"higgle approvals {ruling} {approval.id}{state}"
    elif result.cause == ALREADY_PAID:
        yield f"higgle orders write-off {result.purchase_id} --reason TEXT{state}"
    elif store.is_unfinished(result.purchase_id) and not needs_person:
        yield f"higgle resume {result.purchase_id}{state}"


def _one_line(result: Result, line: AwardedLine) -> Iterator[tuple[str, str]]:
    currency, saving = result.currency, 1 - line.unit_price / line.list_price
    against = f"{abs(saving):.1%} {'under' if saving >= 0 else 'over'} the list price"
    yield "Winner", line.supplier
    price = f"{money(line.unit_price, currency)} each"
    yield "Price", f"{price}, {against} of {money(line.list_price, currency)}"
    if result.terms and any(move.terms for move in result.transcript):
        yield "Terms", describe_options(result.terms)
    yield from labelled("Provided", result.conditions)
    yield "Total", f"{money(result.total, currency)} for {line.quantity:,}{_shipping(result)}"


def _deals(result: Result) -> Iterator[tuple[str, str]]:
    deals, currency = result.deals, result.currency
    common = dict(
        pair for pair in deals[0].terms.items() if all(pair in one.terms.items() for one in deals)
    )
    winners = [_deal(one, result, common) for one in deals]
    yield from labelled("Winners" if deals[1:] else "Winner", winners)
    if common:
        yield "Terms", describe_options(common)
    conditions = [f"{deal.supplier}: {one}" for deal in deals for one in deal.conditions]
    yield from labelled("Provided", conditions)
    goods = describe_goods([line for deal in deals for line in deal.lines])
    yield "Total", f"{money(result.total, currency)} for {goods}{_shipping(result)}"
    unbought = [f"{one.quantity:,} of {one.item}" for one in result.unbought]
    if len(unbought) > _MOST_LINES:
        rest = f"and {len(unbought) - _MOST_LINES:,} more, which `higgle replay --award` lists"
        unbought[_MOST_LINES:] = [rest]
    yield from labelled("Unbought", unbought)


def _deal(deal: DealResult, result: Result, common: Container[str]) -> str:
    total = f"{money(deal.total, result.currency)} for {describe_goods(deal.lines)}"
    status = deal.payment.status if deal.payment else "not paid"
    # Where all are paid, or none, the rest of the receipt says so.
    is_mixed = result.deals[1:] and result.payment and result.payment.status != "paid"
    standing = f" ({describe(status)})" if is_mixed else ""
    own = describe_options({name: deal.terms[name] for name in deal.terms if name not in common})
    return f"{deal.supplier}: {', '.join(filter(None, [total, own]))}{standing}"


def _shipping(result: Result) -> str:
    return f", with {money(result.shipping, result.currency)} shipping" if result.shipping else ""


def _unsigned(deal: DealResult) -> str:
    payee = f"Its payee, {deal.payee}, is from your scenario" if deal.payee else "It has no payee"
    return (
        f"{deal.supplier} signs no record, and confirmed the terms only in words, so a person must "
        f"approve the deal. {payee}."
    )


def _records(result: Result) -> str:
    if not result.deals[1:]:
        verdict = "both sides match" if result.records_match else "THE TWO SIDES DIFFER"
        return f"{verdict}: {result.record_hash}"
    if differing := [one.supplier for one in result.deals if one.records_match is False]:
        return f"THE TWO SIDES DIFFER in the deal with {' and with '.join(differing)}"
    return f"both sides match in each of the {len(result.deals)} deals"


def _others(result: Result) -> Iterator[str]:
    for ending in losers(result.negotiations, {deal.supplier for deal in result.deals}):
        asked = f", last asked {last_ask(ending, result)}" if ending.last_price else ""
        detail = f". {ending.detail}" if ending.detail not in ("", result.detail) else ""
        yield f"{ending.supplier}: {describe(ending.cause)}{asked}{detail}"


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
        ours = (
            "approval" if any(n.opening.is_plain for n in approval.deals) else "approval threshold"
        )
        name = ours if approval.side is BUYER else f"{seller}'s authority"
        yield f"{name}: {approval.id} is {approval.status}{by}"


def _exchange(result: Result, rate: Decimal) -> str:
    """Each deal is converted by itself, as it is paid."""
    currency = result.currency
    totals = (int(deal.total * minor_per_unit(currency)) for deal in result.deals)
    cents = sum(convert_total(total, currency, USD, {currency: rate}) for total in totals)
    return f"{to_decimal(cents, USD):,} USDC, at {describe_rate(currency, rate)}"


def _payment(payment: Payment, route: Route | None) -> list[str]:
    parts = (
        f" in {payment.parts} parts" if payment.parts > 1 and payment.paid == payment.total else ""
    )
    status = "" if payment.status == "paid" else f" so far ({describe(payment.status)})"
    return [
        f"{payment.paid:,} USDC paid{parts}{status}: {', '.join(payment.references[:3])}"
        + (", ..." if len(payment.references) > 3 else ""),
        *([f"{payment.refunded:,} USDC refunded"] if payment.refunded else []),
        f"through {describe_rail(payment.rail, route)}",
    ]
