"""Quotes as formats 1 to 3 stored them, in today's shape.

Their desk had rates by route and container, and their request a route and a commodity.
"""

from typing import Any

from msgspec import json

from supplier_agents.quote_desk.spelling import spelled

_UNMATCHED = ("validating", "needs_correction")


def in_a_book(document: str | bytes) -> str:
    quote = json.decode(document)
    desk, rfq = quote["desk"], quote["rfq"]
    rates, typed, commodity = desk.pop("rates"), rfq.pop("route"), rfq.pop("commodity")
    route = spelled(typed, rates)
    # A quote in a market has no route, and its commodity is only its first line's name.
    rfq["details"] = {"route": route or typed, "commodity": commodity} if typed else {}
    desk["details"] = list(rfq["details"])
    desk["words"] = {"item": "container", "price": "rate"}
    desk["book"] = [_item(rates, one, name) for one in rates for name in rates[one]]
    for clause in desk["clauses"]:
        clause["items"], words = clause.pop("containers"), clause.pop("commodities")
        clause["details"] = {"commodity": words} if words else {}
    prices = filter(None, [quote["price"], *(sent["price"] for sent in quote["sent"])])
    for line in [*rfq["lines"], *(line for price in prices for line in price["lines"])]:
        line["item"] = line.pop("container")
    if route is not None and quote["status"] not in _UNMATCHED:
        quote["matched"] = _matched(rfq["lines"], rates, route)
    return json.encode(quote).decode()


def _matched(lines: list[Any], rates: dict[str, Any], route: str) -> list[dict[str, Any]]:
    """There are none for a request that was rejected because it could not be priced."""
    matched = []
    for line in lines:
        if (name := spelled(line["item"], rates[route])) is None:
            return []
        count = line["quantity"]
        matched.append({"item": _item(rates, route, name), "quantity": count, "ordered": count})
    return matched


def _item(rates: dict[str, Any], route: str, name: str) -> dict[str, Any]:
    details = {"route": route} if route else {}
    return {"name": name, "price_minor": rates[route][name], "details": details}
