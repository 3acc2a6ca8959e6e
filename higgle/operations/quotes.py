"""A stored quote as people and programs are shown it, and which revision a person has read."""

from collections.abc import Iterator
from pathlib import Path

from higgle.store.quotes import StoredQuotes
from higgle.world.desk import mail
from protocol.errors import InputError
from protocol.money import format_money, to_decimal
from settlement.rulings import RulingRefused
from supplier_agents.quote_desk import keywords
from supplier_agents.quote_desk.desk import margin, percent
from supplier_agents.quote_desk.letter import envelope
from supplier_agents.quote_desk.orchestrator import describe
from supplier_agents.quote_desk.pricing import critic_margin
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
    return [*_on_the_price(quote, quote.price), *_on_the_clauses(quote)]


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
    band = quote.desk.guardrails.safe_margin
    if not band.holds(found := critic_margin(quote, price)):
        yield f"The pricing super user allowed a margin of {percent(found)}, outside {band}."


def _on_the_clauses(quote: Quote) -> Iterator[str]:
    if quote.draft is None:
        return
    headings, cargo = {heading for heading, _ in quote.draft.clauses}, quote.rfq.commodity
    for clause in quote.desk.library:
        if clause.name in headings:
            continue
        for keyword in clause.commodities:
            left_out = f"The clause for {keyword!r} is left out: {cargo!r}"
            if keywords.denies(cargo, keyword):
                yield f"{left_out} is read as denying it."
            elif keywords.hides(cargo, keyword):
                yield f"{left_out} has that only inside a longer word."


def figures(quote: Quote) -> Iterator[tuple[str, str]]:
    """For the seller's eyes only."""
    price, caps = quote.price, quote.desk.guardrails
    if quote.rfq.discount is not None:
        yield "Discount asked", percent(quote.rfq.discount)
    if quote.repriced_to is not None:
        yield "Sent back for", percent(quote.repriced_to)
    if price is not None:
        yield "Discount quoted", percent(price.discount)
        yield "At list rates", format_money(price.list_total_minor, quote.desk.currency)
        yield "Pricer's margin", percent(margin(price.discount, caps.pricer_cost))
        yield "Critic's margin", percent(critic_margin(quote, price))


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
    yield from (("Note", one) for one in notes(quote))


def fields(quote: Quote) -> dict[str, object]:
    """A quote as the command line's JSON gives it."""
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
        "total": price and to_decimal(price.total_minor, quote.desk.currency),
        "lines": [
            {
                "container": line.container,
                "quantity": line.quantity,
                "unit_price": to_decimal(line.unit_price_minor, quote.desk.currency),
            }
            for line in (price.lines if price else ())
        ],
        "sent": [
            {"total": to_decimal(s.price.total_minor, quote.desk.currency), "where": s.where}
            for s in quote.sent
        ],
    }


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
