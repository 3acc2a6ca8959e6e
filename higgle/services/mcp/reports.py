"""What a client reads of its purchase as a whole, and of the directory.

Each field is chosen here by name. A result or a scenario is never passed on, since it names limits.
"""

from collections.abc import Sequence

from directory.listing import Listing
from higgle.services.mcp.table import (
    LINES_SHOWN,
    WAITING,
    YOUR_MOVE,
    Fields,
    Table,
    line_fields,
    their_name,
    their_words,
)
from higgle.store.result import DealResult, Result
from negotiation.text.describe import describe_options
from protocol.money import to_decimal
from protocol.names import name_key
from scenarios.schema import Scenario

ASK_A_PERSON = (
    "Only a person can allow another purchase of these items, by running `higgle serve mcp` with "
    "--allow-again. Tell your user, and do not try again until they have."
)

_LISTINGS_SHOWN = 20
_DEAL_LINES_SHOWN = 50
_OVER = {
    "settled": "The purchase is made and paid, as its receipt shows.",
    "ordered": "The order is placed, and is paid when due, as its receipt shows.",
    "no_deal": "The purchase has ended with no deal.",
    "failed": "The purchase has failed, and a person can see why with `higgle replay`.",
}
_HELD_UP = {
    "awaiting_approval": "The purchase waits for a person's approval, which you cannot give.",
    "failed": "The purchase is held up, and a person can see why with `higgle waiting`.",
}


def order_fields(scenario: Scenario) -> Fields:
    order, buyer = scenario.order, scenario.buyer
    fields: Fields = {
        "buyer": buyer.name,
        "currency": scenario.currency,
        "lines": [line_fields(line) for line in order[:LINES_SHOWN]],
    }
    if more := len(order[LINES_SHOWN:]):
        fields["more_lines"] = more
    if buyer.budget_minor is not None:
        fields["budget"] = to_decimal(buyer.budget_minor, scenario.currency)
    if buyer.max_suppliers > 1:
        fields["may_be_split_between"] = buyer.max_suppliers
    return fields


def standing(table: Table, is_over: bool, may_start: bool) -> Fields:
    """The purchase's `status`, and in `next` what the client is to do about it."""
    outcome = table.log.finished.outcome
    if is_over:
        again = "start_purchase would begin another." if may_start else ASK_A_PERSON
        return {"status": outcome, "next": f"{_OVER[outcome]} {again}"}
    if outcome in _HELD_UP and table.log.has_stopped:
        status = "held_up" if outcome == "failed" else outcome
        return {"status": status, "next": f"{_HELD_UP[outcome]} Tell your user. Call view later."}
    if handles := table.having(YOUR_MOVE):
        advice = f"Call move for {', '.join(handles)}{', in any order' * (len(handles) > 1)}."
        if table.having("agreed"):
            advice += " Nothing is bought until you have agreed with each, or walked away from it."
        return {"status": YOUR_MOVE, "next": advice}
    whom = ", ".join(table.having(WAITING)) or "a supplier"
    advice = f"You have no move until an answer comes for {whom}. Call view later."
    return {"status": WAITING, "next": advice}


def receipt_fields(result: Result) -> Fields:
    fields: Fields = {"currency": result.currency, "deals": [_deal(one) for one in result.deals]}
    if result.deals:
        fields["total"] = result.total
    if result.unbought:
        fields["unbought"] = [line_fields(n) for n in result.unbought[:_DEAL_LINES_SHOWN]]
    return fields


def _deal(deal: DealResult) -> Fields:
    fields: Fields = {
        "deal_id": deal.deal_id,
        "name": their_name(deal.supplier),
        "lines": [
            line_fields(n) | {"unit_price": n.unit_price} for n in deal.lines[:_DEAL_LINES_SHOWN]
        ],
        "shipping": deal.shipping,
        "total": deal.total,
        "terms": their_words(describe_options(deal.terms)),
        "payment": deal.payment.status if deal.payment else "none",
    }
    if more := len(deal.lines[_DEAL_LINES_SHOWN:]):
        fields["more_lines"] = more
    return fields


def listing_fields(listings: Sequence[Listing], query: str) -> Fields:
    """Those with each of the query's words in their item or their supplier's name."""
    words = name_key(query).split()
    found = [n for n in listings if all(w in name_key(f"{n.item} {n.supplier}") for w in words)]
    found.sort(key=lambda one: (name_key(one.item), one.list_price_minor, one.supplier))
    advice = "start_purchase asks the most promising, and view says whose move it is."
    if not found or found[_LISTINGS_SHOWN:]:
        advice = "Only the order's items are listed. Give query a word of an item or a supplier."
    shown = [_listing(one) for one in found[:_LISTINGS_SHOWN]]
    return {"next": advice, "found": len(found), "listings": shown}


def _listing(one: Listing) -> Fields:
    fields = {
        "name": their_name(one.supplier),
        "item": their_name(one.item),
        # A supplier that lists no price is at 0 until it is asked.
        "list_price": to_decimal(one.list_price_minor, one.currency) or "on request",
        "shipping": to_decimal(one.shipping_minor, one.currency) or None,
        "delivery_days": one.delivery_days,
        "claim": their_words(one.claim) if one.claim else None,
    }
    return {name: value for name, value in fields.items() if value is not None}
