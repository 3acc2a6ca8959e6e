"""What the command line and the console both say of a quote."""

from collections.abc import Iterator

from protocol.money import format_money
from supplier_agents.quote_desk.guardrails import margin, percent
from supplier_agents.quote_desk.pricing import critic_margin
from supplier_agents.quote_desk.quote import Quote, Status
from supplier_agents.quote_desk.rulings import choices

STATUSES = {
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


def labelled_choices(quote: Quote) -> dict[str, str]:
    return {one: _CHOICES.get(one) or _APPROVALS[quote.status] for one in choices(quote)}


def figures(quote: Quote) -> Iterator[tuple[str, str]]:
    """For the seller's eyes only."""
    price, caps = quote.price, quote.desk.guardrails
    if quote.rfq.discount is not None:
        yield "Discount asked", percent(quote.rfq.discount)
    if price is not None:
        yield "Discount quoted", percent(price.discount)
        yield "At list rates", format_money(price.list_total_minor, quote.desk.currency)
        yield "Pricer's margin", percent(margin(price.discount, caps.pricer_cost))
        yield "Critic's margin", percent(critic_margin(quote, price))
