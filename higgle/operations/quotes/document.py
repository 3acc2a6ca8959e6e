"""A quote as the command line's JSON gives it."""

from higgle.operations.quotes.wording import notes
from protocol.money import to_decimal
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.rulings import choices


def fields(quote: Quote) -> dict[str, object]:
    price = quote.price
    return {
        "id": quote.id,
        "revision": quote.revision,
        "status": quote.status,
        "waits_for": quote.owner,
        "choices": choices(quote),
        "cause": quote.cause or None,
        "findings": quote.findings,
        "notes": notes(quote),
        "customer": quote.rfq.customer,
        "email": quote.rfq.email or None,
        "currency": quote.desk.currency,
        "discount": price and f"{price.discount:.4f}",
        "total": price and to_decimal(price.total_minor),
        "lines": [
            {
                "container": line.container,
                "quantity": line.quantity,
                "unit_price": to_decimal(line.unit_price_minor),
            }
            for line in (price.lines if price else ())
        ],
        "sent": [{"total": to_decimal(s.price.total_minor), "where": s.where} for s in quote.sent],
    }
