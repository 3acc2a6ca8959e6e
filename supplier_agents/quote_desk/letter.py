"""What the customer gets, which is what the sales owner approves. It holds no cost or margin."""

from hashlib import sha256

from msgspec import Struct, json

from protocol.money import format_money
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS
from protocol.text import clean
from supplier_agents.quote_desk.desk import percent, spoken
from supplier_agents.quote_desk.matching import MatchedLine
from supplier_agents.quote_desk.quote import ISSUED, Contract, Quote, QuotedPrice


class Letterhead(Struct, frozen=True):
    recipient: str
    sender_name: str
    sender: str
    subject: str


def envelope(quote: Quote) -> Letterhead:
    earlier = quote.sent[:-1] if quote.status in ISSUED else quote.sent
    # In a header `=?` opens an encoded word, which could decode to a line break.
    name = clean(quote.desk.name).replace("=?", "= ?")
    subject = f"{'Revised quote' if earlier else 'Quote'} from {name} ({quote.id})"
    return Letterhead(quote.rfq.email, name, quote.desk.email, subject)


def letter(quote: Quote) -> list[str]:
    """The lines of the mail or, in a market, of the offer. There are none until it is made."""
    if quote.price is None:
        return []
    if not quote.rfq.email:
        lines = _offer(quote, quote.price)
    else:
        lines = _mail(quote, quote.price, quote.draft) if quote.draft else []
    # Screens drop invisible characters, so the approver would not have seen them.
    return [clean(line, len(line)) for line in lines]


def digest(quote: Quote) -> str:
    """Changes with anything that would be sent, even where a restored store repeats a revision."""
    return sha256(json.encode([envelope(quote), letter(quote), quote.price])).hexdigest()


def _mail(quote: Quote, price: QuotedPrice, draft: Contract) -> list[str]:
    rfq = quote.rfq
    lines = [f"Dear {rfq.customer},", "", draft.note, ""]
    if rfq.details:
        lines += [f"{spoken(name).capitalize()}: {value}" for name, value in rfq.details.items()]
        lines.append("")
    lines += [*_figures(quote, price), ""]
    lines += [f"{n}. {heading}. {text}" for n, (heading, text) in enumerate(draft.clauses, 1)]
    return [*lines, "", quote.desk.name]


def _offer(quote: Quote, price: QuotedPrice) -> list[str]:
    lines = [f"{quote.desk.name} offers {quote.rfq.customer}:", ""]
    lines += [*_figures(quote, price), ""]
    lines.append(f"Payment on these terms: {quote.payment_terms}")
    if quote.rfq.negotiation is None:
        return lines
    terms = quote.rfq.negotiation.list_terms
    lines.append(f"Delivery in {terms.delivery_days} days")
    for name, option in terms.options.items():
        if name not in (PAYMENT_TERMS, DELIVERY_DAYS):
            lines.append(f"{name.capitalize()}: {option}".replace("_", " "))
    others = {"Destination": terms.destination, "Promotions": ", ".join(terms.promotions)}
    others |= {"Needed by": terms.need_by, "Purchase order": terms.po_number}
    return lines + [f"{name}: {value}" for name, value in others.items() if value]


def _figures(quote: Quote, price: QuotedPrice) -> list[str]:
    lines, currency = [], quote.desk.currency
    for line, one in zip(quote.matched, price.lines, strict=True):
        each, total = (format_money(n, currency) for n in (one.unit_price_minor, one.total_minor))
        per = line.item.packing and f" per {line.item.packing}"
        lines.append(f"{one.quantity:,} x {line.item.label} at {each}{per}: {total}{_supply(line)}")
    charges = (("Shipping", price.shipping_minor), *price.surcharges)
    lines += [f"{name}: {format_money(amount, currency)}" for name, amount in charges if amount]
    off = f", after {percent(price.discount)} off our list {quote.desk.words.price}s"
    return [
        *lines,
        f"Total: {format_money(price.total_minor, currency)}{off * bool(price.discount)}",
    ]


def _supply(line: MatchedLine) -> str:
    """The letter promises no more than the book has: neither stock, nor a price that has lapsed."""
    item, said = line.item, []
    if (days := item.delivery_days) is not None and item.stock != 0:
        said.append(f"lead time {days:,} day{'s' * (days != 1)}")
    if line.is_short:
        stock = f"{item.stock:,} in stock, the rest" if item.stock else "out of stock,"
        said.append(f"{stock} on a date to be agreed")
    if item.valid_until is not None:
        said.append(f"price holds until {item.valid_until}")
    return f" ({'; '.join(said)})" if said else ""
