"""What people may do to a quote: rule on a hand-off, or bring in a customer's counter."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import InputError
from protocol.money import format_money
from supplier_agents.quote_desk.contracts import has_standard_payment
from supplier_agents.quote_desk.guardrails import percent
from supplier_agents.quote_desk.letter import digest
from supplier_agents.quote_desk.orchestrator import describe, with_sent, worse_than_sent
from supplier_agents.quote_desk.quote import (
    Change,
    Negotiation,
    Price,
    Quote,
    Rfq,
    Spent,
    Status,
    as_it_stands,
)
from supplier_agents.quote_desk.spelling import spelled

_CHOICES = {
    Status.NEEDS_CORRECTION: ("correct", "retry", "reject"),
    Status.PRICING_ESCALATION: ("approve", "override", "retry", "reject"),
    Status.CONTRACTING_ESCALATION: ("approve", "strike", "retry", "reject"),
    Status.SALES_APPROVAL: ("approve", "reprice", "reject"),
    Status.SEND_UNCONFIRMED: ("approve", "delivered", "reject"),
}
WITH_DISCOUNT = ("override", "reprice")
_CHANGED = "The quote has changed since you read it, so nothing was done. Read it again."
_RETRIES = {
    Status.NEEDS_CORRECTION: Status.VALIDATING,
    Status.PRICING_ESCALATION: Status.PRICING,
    Status.CONTRACTING_ESCALATION: Status.DRAFTING,
}


class Ruling(Struct, frozen=True, kw_only=True):
    """`revision` and `digest` are those that the person saw. `roles` are all that they hold."""

    choice: str
    by: str
    roles: tuple[str, ...]
    reason: str = ""
    revision: int | None = None
    digest: str | None = None
    discount: Decimal | None = None
    rfq: Rfq | None = None


class Refused(InputError):
    def __init__(self, cause: Literal["role", "changed", "incomplete"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


def holds(roles: tuple[str, ...], role: str | None) -> bool:
    return role is not None and spelled(role, roles) is not None


def choices(quote: Quote) -> tuple[str, ...]:
    is_made = quote.draft is not None or quote.status is not Status.CONTRACTING_ESCALATION
    has_own_terms = bool(quote.rfq.special_terms) or not has_standard_payment(quote)
    possible = {
        "approve": is_made and quote.price is not None and not obstacle(quote, quote.price),
        # Terms that were sent stand as the price does, so a revision cannot take them back.
        "strike": has_own_terms and not quote.sent,
        "correct": bool(quote.rfq.email),
    }
    return tuple(one for one in _CHOICES.get(quote.status, ()) if possible.get(one, True))


def obstacle(quote: Quote, price: Price) -> str | None:
    """Why nobody may send this price, or None."""
    negotiation = quote.rfq.negotiation
    if negotiation and price.lines[0].unit_price_minor < negotiation.floor_minor:
        floor = format_money(negotiation.floor_minor, quote.desk.currency)
        return f"{describe(quote, price)}, is under the supplier's floor of {floor} each."
    return worse_than_sent(quote, price)


def rule(quote: Quote, ruling: Ruling) -> Change:
    _check_ruler(quote, ruling)
    _check_choice(quote, ruling)
    if ruling.discount is not None:
        _check_discount(quote, ruling.discount)
    ruled = _ruled(_new_run(quote), ruling)
    detail = f"As {quote.owner}: {_what_was_done(quote, ruled, ruling)}. {ruling.reason}".strip()
    return Change(ruled, "ruling", ruling.by, detail)


def counter(
    quote: Quote,
    discount: Decimal,
    by: str,
    revision: int | None = None,
    negotiation: Negotiation | None = None,
) -> Change:
    """The quote that was sent stands until another is. In a market, `negotiation` has the bid."""
    if (sent := quote.best_sent) is None or quote.status is not Status.SENT:
        raise Refused("changed", f"{quote.id} is {quote.status}. Only a sent quote is countered.")
    if revision not in (None, quote.revision):
        raise Refused("changed", _CHANGED)
    if not quote.rfq.email and negotiation is None:
        raise Refused(
            "incomplete", f"{quote.id} is in a market, where its buyer's bids counter it."
        )
    if discount <= sent.discount:
        off = percent(sent.discount)
        raise Refused(
            "incomplete",
            f"{quote.id} was sent at {off} off, so {percent(discount)} is no better. "
            f"A counter is the whole discount off list: give more than {off}.",
        )
    countered = replace(
        _repriced(_new_run(quote), None),
        rfq=replace(quote.rfq, discount=discount, negotiation=negotiation),
        sent_draft=quote.draft,
        counters=quote.counters + 1,
    )
    return Change(countered, "transition", by, f"The customer asks for {percent(discount)} off.")


def summary(rfq: Rfq) -> str:
    lines = ", ".join(f"{line.quantity:,} x {line.container}" for line in rfq.lines)
    route, email = rfq.route and f", {rfq.route}", rfq.email and f" <{rfq.email}>"
    asking = "" if rfq.discount is None else f", asking {percent(rfq.discount)} off"
    return f"{lines}{route}, for {rfq.customer}{email}{asking}"


def _check_ruler(quote: Quote, ruling: Ruling) -> None:
    if quote.owner is None:
        raise Refused("changed", f"{quote.id} is {quote.status}, and waits for nobody.")
    if ruling.revision not in (None, quote.revision) or ruling.digest not in (None, digest(quote)):
        raise Refused("changed", _CHANGED)
    if not holds(ruling.roles, quote.owner):
        raise Refused("role", f"{quote.id} is {quote.status}: only the {quote.owner} can rule.")


def _check_choice(quote: Quote, ruling: Ruling) -> None:
    """Whatever comes with a choice is used by it, or the ruling is refused."""
    choice, possible = ruling.choice, choices(quote)
    if choice not in possible:
        why = choice == "approve" and quote.price and obstacle(quote, quote.price)
        raise Refused(
            "incomplete", f"{why or ''} Here the choices are {', '.join(possible)}.".strip()
        )
    if choice in WITH_DISCOUNT and ruling.discount is None:
        raise Refused("incomplete", f"Give a discount to {choice}.")
    if choice not in WITH_DISCOUNT and ruling.discount is not None:
        fixes = [
            f"Choose {one} to use it, or remove it." for one in possible if one in WITH_DISCOUNT
        ]
        raise Refused(
            "incomplete",
            f"Nothing was done: you gave a discount of {percent(ruling.discount)}, which "
            f"{choice} would not use. {fixes[0] if fixes else 'Remove it.'}",
        )
    if (choice == "correct") != (ruling.rfq is not None):
        raise Refused("incomplete", "Give a corrected request to correct, and only then.")
    if choice == "reject" and not ruling.reason:
        raise Refused("incomplete", "To reject a quote, give a reason.")


def _check_discount(quote: Quote, discount: Decimal) -> None:
    ceiling = quote.desk.guardrails.max_discount
    if not 0 <= discount <= ceiling:
        raise Refused("incomplete", f"Nobody may give more than {percent(ceiling)} off.")
    price = quote.priced_at(discount)
    if price.discount != discount:
        raise Refused(
            "incomplete",
            f"The buyer already bids {describe(quote, price)}, which would be accepted in place "
            f"of {percent(discount)} off. Give a smaller discount.",
        )
    if (why := obstacle(quote, price)) is not None:
        raise Refused("incomplete", f"{why} Give another discount, or reject it.")


def _what_was_done(quote: Quote, ruled: Quote, ruling: Ruling) -> str:
    price = describe(ruled, ruled.price) if ruled.price else ""
    match ruling.choice:
        case "reject" if quote.sent:
            return f"decline the counter, so the quote sent at {price}, stands"
        case "reprice" if ruling.discount is not None:
            return f"reprice at {percent(ruling.discount)} off"
        case "correct":
            return f"correct to {summary(ruled.rfq)}"
        case "strike":
            payment = () if has_standard_payment(quote) else (quote.payment_terms,)
            return f"strike {', '.join(map(repr, (*payment, *quote.rfq.special_terms)))}"
        case "retry":
            return "retry"
    return f"{ruling.choice} at {price}" if price else ruling.choice


def _ruled(quote: Quote, ruling: Ruling) -> Quote:
    match ruling.choice, ruling.discount, ruling.rfq:
        case "correct", _, Rfq() as rfq:
            return replace(quote, status=Status.VALIDATING, rfq=rfq)
        case "override", Decimal() as discount, _:
            return replace(quote, status=quote.after_pricing, price=quote.priced_at(discount))
        case "reprice", Decimal() as discount, _:
            return _repriced(quote, discount)
        case "retry", _, _:
            return replace(quote, status=_RETRIES[quote.status])
        case "strike", _, _:
            payment = quote.rfq.payment_terms if has_standard_payment(quote) else ""
            standard = replace(quote.rfq, special_terms=(), payment_terms=payment)
            return replace(quote, status=Status.DRAFTING, rfq=standard, draft=None)
        case "delivered", _, _:
            return replace(with_sent(quote, f"confirmed by {ruling.by}"), status=Status.SENT)
        case "approve", _, _:
            return _approved(quote)
    findings = [ruling.reason]
    if quote.status is Status.SEND_UNCONFIRMED and quote.price is not None:
        findings.append(f"The customer may have the unconfirmed {describe(quote, quote.price)}.")
    return as_it_stands(replace(quote, status=Status.REJECTED, findings=tuple(findings)))


def _approved(quote: Quote) -> Quote:
    if quote.status is Status.PRICING_ESCALATION:
        return replace(quote, status=quote.after_pricing)
    if quote.status is Status.CONTRACTING_ESCALATION:
        return replace(quote, status=Status.SALES_APPROVAL)
    return replace(quote, status=Status.SENDING, approvals=quote.approvals + 1)


def _repriced(quote: Quote, discount: Decimal | None) -> Quote:
    return replace(quote, status=Status.PRICING, repriced_to=discount, price=None, draft=None)


def _new_run(quote: Quote) -> Quote:
    return replace(quote, spent=Spent(), cause="", findings=())
