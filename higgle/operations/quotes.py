"""A stored quote as people and programs are shown it, and which revision a person has read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from higgle.store.quotes import StoredQuotes
from higgle.world.desk import mail
from protocol.a2cn import timestamp
from protocol.errors import InputError
from protocol.money import format_money, to_decimal
from settlement.rulings import RulingRefused
from supplier_agents.quote_desk import keywords
from supplier_agents.quote_desk.desk import percent
from supplier_agents.quote_desk.endings import last_day, may_answer
from supplier_agents.quote_desk.letter import envelope
from supplier_agents.quote_desk.margins import critic_margin, pricer_margin, safe_band, under_cost
from supplier_agents.quote_desk.orchestrator import describe
from supplier_agents.quote_desk.quote import COUNTER_DECLINED, Quote, QuotedPrice, Status
from supplier_agents.quote_desk.rulings import choices, obstacle

_STATUSES = {
    Status.VALIDATING: "Validating",
    Status.PRICING: "Pricing",
    Status.PRICE_CHECK: "Checking the price",
    Status.DRAFTING: "Drafting",
    Status.CONTRACT_CHECK: "Checking the contract",
    Status.SENDING: "Sending",
    Status.NEEDS_CORRECTION: "Needs correction",
    Status.PRICING_ESCALATION: "Pricing escalation",
    Status.CONTRACTING_ESCALATION: "Contracting escalation",
    Status.SALES_APPROVAL: "Sales approval",
    Status.SEND_UNCONFIRMED: "Send unconfirmed",
    Status.SENT: "Sent",
    Status.ACCEPTED: "Accepted",
    Status.DECLINED: "Declined",
    Status.LAPSED: "Lapsed",
    Status.REJECTED: "Rejected",
    Status.WITHDRAWN: "Withdrawn",
}
_APPROVALS = {
    Status.PRICING_ESCALATION: "Approve this price",
    Status.CONTRACTING_ESCALATION: "Accept the draft as it is",
    Status.SALES_APPROVAL: "Approve and send",
    Status.SEND_UNCONFIRMED: "Approve another send",
}
_CHOICES = {
    "correct": "Correct the request",
    "override": "Set the discount",
    "reprice": "Send back for a reprice",
    "strike": "Strike the customer's own terms",
    "retry": "Run it again",
    "delivered": "The customer has it",
    "reject": "Reject",
}


def standing(quote: Quote) -> str:
    if quote.status is not Status.SENT:
        return _STATUSES[quote.status]
    return sent_verb(quote) + (", counter declined" if quote.cause == COUNTER_DECLINED else "")


def sent_verb(quote: Quote) -> str:
    """In a market nothing leaves until the supplier's next turn, which may never come."""
    return "Sent" if quote.rfq.email else "Released"


def labelled_choices(quote: Quote) -> dict[str, str]:
    labels = _CHOICES | {"approve": _APPROVALS.get(quote.status, "")}
    if quote.sent:
        labels["reject"] = "Reject the counter"
    return {one: labels[one] for one in choices(quote)}


def labelled_answers(quote: Quote) -> dict[str, str]:
    """They name the total that was sent, since a counter's may be on show beside them."""
    if not may_answer(quote):
        return {}
    total = format_money(quote.sent[-1].price.total_minor, quote.desk.currency)
    return {"accept": f"The customer accepts {total}", "decline": "The customer declines"}


def validity(quote: Quote) -> str:
    """Empty unless a letter that was sent awaits its answer."""
    if not quote.sent or not (quote.owner or quote.status is Status.SENT):
        return ""
    return f"Revision {quote.sent_revision}, through {last_day(quote)} (UTC)"


def heading(quote: Quote, state: Path) -> list[tuple[str, str]]:
    """Who gets the letter and from whom and, while it is still to be sent, by what way."""
    if not quote.rfq.email:
        return [("To", f"The agent of {quote.rfq.customer}, as a signed offer")]
    head = envelope(quote)
    rows = [("To", head.recipient), ("From", f"{head.sender_name} <{head.sender}>")]
    rows.append(("Subject", head.subject))
    return [*rows, ("By way of", _way(state))] if quote.owner else rows


def _way(state: Path) -> str:
    try:
        relay = mail.configured_relay()
    except InputError as error:
        return f"nothing yet. {error}"
    if relay is None:
        return f"a file in {mail.outbox(state)}, since no mail server is set"
    return f"the mail server {relay.host}"


def notes(quote: Quote) -> list[str]:
    """What a person should know before ruling, and cannot read from the letter."""
    if quote.owner is None or quote.price is None:
        return []
    return [*_on_the_price(quote, quote.price), *_on_the_lines(quote), *_on_the_clauses(quote)]


def _on_the_price(quote: Quote, price: QuotedPrice) -> Iterator[str]:
    if (why := obstacle(quote, price)) is not None:
        yield f"{why} It cannot be approved."
    elif (sent := quote.best_sent) is not None:
        less = sent.total_minor - price.total_minor
        change = f"{format_money(less, quote.desk.currency)} less than" if less else "the same as"
        yield f"This is {change} the quote already sent at {describe(quote, sent)}."
    if (wanted := quote.wanted_discount) is not None and percent(wanted) != percent(price.discount):
        who = "the customer" if quote.repriced_to is None else "the sales owner"
        yield f"It gives {percent(price.discount)} off, not the {percent(wanted)} that {who} asked."
    # At a pricing escalation nobody has allowed the margin yet, and the findings give it.
    if quote.status is Status.PRICING_ESCALATION:
        return
    yield from under_cost(quote, price)
    band = safe_band(quote)
    if not band.holds(found := critic_margin(quote, price.discount)):
        yield f"The pricing super user allowed a margin of {percent(found)}, outside {band}."


def _on_the_lines(quote: Quote) -> Iterator[str]:
    for number, (asked, line) in enumerate(zip(quote.rfq.lines, quote.matched, strict=True), 1):
        item = line.item
        if asked.part_number and asked.item and not item.is_called(asked.item):
            yield f"Line {number} says {asked.item!r}, and its part number is {item.label}."
        if not (asked.unit or item.unit.is_loose):
            yield f"Line {number} gives no unit, so it is counted by the {item.packing}."
        if line.is_short:
            yield f"Line {number}: {line.ordered:,} are asked for, and {item.stock:,} are in stock."


def _on_the_clauses(quote: Quote) -> Iterator[str]:
    if quote.draft is None:
        return
    headings = {heading for heading, _ in quote.draft.clauses}
    for clause in quote.desk.library:
        if clause.name in headings:
            continue
        for text, keyword in clause.searches(quote.items, quote.rfq.details):
            left_out = f"The clause for {keyword!r} is left out: {text!r}"
            if keywords.denies(text, keyword):
                yield f"{left_out} is read as denying it."
            elif keywords.hides(text, keyword):
                yield f"{left_out} has that only inside a longer word."


def figures(quote: Quote) -> Iterator[tuple[str, str]]:
    """For the seller's eyes only."""
    price, desk = quote.price, quote.desk
    if quote.rfq.discount is not None:
        yield "Discount asked", percent(quote.rfq.discount)
    if quote.repriced_to is not None:
        yield "Sent back for", percent(quote.repriced_to)
    if price is not None:
        yield "Discount quoted", percent(price.discount)
        yield f"At list {desk.words.price}s", format_money(price.list_total_minor, desk.currency)
        yield "Pricer's margin", percent(pricer_margin(quote, price.discount))
        yield "Critic's margin", percent(critic_margin(quote, price.discount))


def overview(quote: Quote) -> Iterator[tuple[str, str]]:
    """All that the command line says of a quote beneath its letter."""
    currency = quote.desk.currency
    yield "Quote", f"{quote.id}, revision {quote.revision}"
    yield "Status", standing(quote) + (f", for the {quote.owner}" if quote.owner else "")
    yield from (("Why", one) for one in quote.findings)
    if quote.price is not None:
        yield "Total", format_money(quote.price.total_minor, currency)
    yield from figures(quote)
    for sent in quote.sent:
        yield sent_verb(quote), f"{format_money(sent.price.total_minor, currency)}: {sent.where}"
    if valid := validity(quote):
        yield "Valid", valid
    yield from (("Note", one) for one in notes(quote))


def fields(quote: Quote) -> dict[str, object]:
    """A quote as the command line's JSON gives it."""
    price, money = quote.price, partial(to_decimal, currency=quote.desk.currency)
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
        "total": price and money(price.total_minor),
        "details": quote.rfq.details,
        "lines": _line_fields(quote, price) if price else [],
        "shipping": price and money(price.shipping_minor),
        "surcharges": [
            {"name": name, "amount": money(amount)}
            for name, amount in (price.surcharges if price else ())
        ],
        "sent": [{"total": money(s.price.total_minor), "where": s.where} for s in quote.sent],
        "sent_revision": quote.sent_revision or None,
        "lapses_at": quote.lapses_at and timestamp(quote.lapses_at),
    }


def _line_fields(quote: Quote, price: QuotedPrice) -> list[dict[str, object]]:
    """An item's name is also under the desk's own word for it, as in its requests."""
    money = partial(to_decimal, currency=quote.desk.currency)
    return [
        {
            quote.desk.words.item: line.item,
            "item": line.item,
            "part_number": item.part_number or None,
            "quantity": line.quantity,
            "unit": item.packing or None,
            "list_price": money(line.list_price_minor),
            "unit_price": money(line.unit_price_minor),
            "total": money(line.total_minor),
        }
        for item, line in zip(quote.items, price.lines, strict=True)
    ]


def revision_read(
    stored: StoredQuotes, quote: Quote, name: str, login: str, state_flag: str
) -> int:
    """The quote's revision, unless `name` may have another version of it in mind.

    `show` and `list` take no name, so what they showed to the `login` counts too. Someone who was
    shown nothing here read the quote elsewhere, which is safe while it has had only one version.
    Any ruling or counter makes another.
    """
    is_shown = quote.revision in (quote.shown.get(name), quote.shown.get(login))
    if is_shown or not (quote.counters or stored.has_rulings(quote.id)):
        return quote.revision
    if quote.price is None or "approve" not in choices(quote):
        return quote.revision
    raise RulingRefused(
        "changed",
        f"{quote.id} has changed, and is now at {describe(quote, quote.price)}. Nothing was done. "
        f"Read it with `higgle quotes show {quote.id}{state_flag}`, then rule again.",
    )
