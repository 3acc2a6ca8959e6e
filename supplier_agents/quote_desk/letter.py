"""The words that the customer gets, which are the words that the sales owner approves."""

from protocol.money import format_money
from protocol.text import clean
from supplier_agents.quote_desk.guardrails import percent
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.spelling import spelled


def subject(quote: Quote) -> str:
    kind = "Revised quote" if quote.counters else "Quote"
    return f"{kind} from {quote.desk.name} ({quote.id})"


def letter(quote: Quote) -> list[str]:
    """Its lines, or none before there is a draft. It holds no cost and no margin."""
    rfq, price, draft, currency = quote.rfq, quote.price, quote.draft, quote.desk.currency
    if price is None or draft is None:
        return []
    lines = [f"Dear {rfq.customer},", "", draft.note, ""]
    if rfq.route:
        lines.append(f"Route: {spelled(rfq.route, quote.desk.rates)}")
    lines += [f"Commodity: {rfq.commodity}", ""]
    for one in price.lines:
        each, total = (format_money(n, currency) for n in (one.unit_price_minor, one.total_minor))
        lines.append(f"{one.quantity:,} x {one.container} at {each}: {total}")
    off = f", after {percent(price.discount)} off our list rates" if price.discount else ""
    lines += [f"Total: {format_money(price.total_minor, currency)}{off}", ""]
    lines += [f"{n}. {heading}. {text}" for n, (heading, text) in enumerate(draft.clauses, 1)]
    # Screens drop invisible characters, so the approver would not have seen them.
    return [clean(line, len(line)) for line in (*lines, "", quote.desk.name)]
