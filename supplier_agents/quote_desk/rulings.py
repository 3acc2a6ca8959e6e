"""What people may do to a quote: rule on a hand-off, or bring in a customer's counter."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import InputError
from supplier_agents.quote_desk.contracts import has_standard_payment
from supplier_agents.quote_desk.guardrails import percent
from supplier_agents.quote_desk.orchestrator import describe, with_sent
from supplier_agents.quote_desk.quote import Change, Quote, Rfq, Spent, Status
from supplier_agents.quote_desk.spelling import spelled

_CHOICES = {
    Status.NEEDS_CORRECTION: ("correct", "retry", "reject"),
    Status.PRICING_ESCALATION: ("approve", "override", "retry", "reject"),
    Status.CONTRACTING_ESCALATION: ("approve", "strike", "retry", "reject"),
    Status.SALES_APPROVAL: ("approve", "reprice", "reject"),
    Status.SEND_UNCONFIRMED: ("approve", "delivered", "reject"),
}
_RETRIES = {
    Status.NEEDS_CORRECTION: Status.VALIDATING,
    Status.PRICING_ESCALATION: Status.PRICING,
    Status.CONTRACTING_ESCALATION: Status.DRAFTING,
}


class Ruling(Struct, frozen=True, kw_only=True):
    """`revision` is the one that the person saw. `roles` are all that they hold."""

    choice: str
    by: str
    roles: tuple[str, ...]
    reason: str = ""
    revision: int | None = None
    discount: Decimal | None = None
    rfq: Rfq | None = None


class Refused(InputError):
    def __init__(self, cause: Literal["role", "changed", "incomplete"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


def holds(roles: tuple[str, ...], role: str | None) -> bool:
    return role is not None and spelled(role, roles) is not None


def choices(quote: Quote) -> tuple[str, ...]:
    work = quote.price if quote.status is Status.PRICING_ESCALATION else quote.draft
    possible = {
        "approve": work is not None,
        "strike": bool(quote.rfq.special_terms) or not has_standard_payment(quote),
        "correct": bool(quote.rfq.email),
    }
    return tuple(one for one in _CHOICES.get(quote.status, ()) if possible.get(one, True))


def rule(quote: Quote, ruling: Ruling) -> Change:
    _check(quote, ruling)
    ruled = _ruled(_new_run(quote), ruling)
    on = f" at {describe(ruled, ruled.price)}" if ruled.price else ""
    if ruling.choice == "reprice" and ruling.discount is not None:
        on = f" at {percent(ruling.discount)} off"
    if ruling.choice == "correct":
        on = f" to {summary(ruled.rfq)}"
    detail = f"As {quote.owner}: {ruling.choice}{on}. {ruling.reason}".strip()
    return Change(ruled, "ruling", ruling.by, detail)


def counter(quote: Quote, discount: Decimal, by: str) -> Change:
    """The quote that was sent stands until another is."""
    if not quote.sent or quote.status not in (Status.SENT, Status.REJECTED):
        raise Refused("changed", f"{quote.id} is {quote.status}. Only a sent quote is countered.")
    if discount <= (sent := quote.sent[-1].price.discount):
        raise Refused(
            "incomplete",
            f"{quote.id} was sent at {percent(sent)} off, so {percent(discount)} is no better. "
            f"A counter is the whole discount off list: give more than {percent(sent)}.",
        )
    repriced = replace(_repriced(_new_run(quote), discount), counters=quote.counters + 1)
    return Change(repriced, "transition", by, f"The customer asks for {percent(discount)} off.")


def summary(rfq: Rfq) -> str:
    lines = ", ".join(f"{line.quantity:,} x {line.container}" for line in rfq.lines)
    route, email = rfq.route and f", {rfq.route}", rfq.email and f" <{rfq.email}>"
    asking = "" if rfq.discount is None else f", asking {percent(rfq.discount)} off"
    return f"{lines}{route}, for {rfq.customer}{email}{asking}"


def _check(quote: Quote, ruling: Ruling) -> None:
    choice = ruling.choice
    if quote.owner is None:
        raise Refused("changed", f"{quote.id} is {quote.status}, and waits for nobody.")
    if ruling.revision not in (None, quote.revision):
        raise Refused("changed", "The quote has changed since you read it. Read it again.")
    if not holds(ruling.roles, quote.owner):
        raise Refused("role", f"{quote.id} is {quote.status}: only the {quote.owner} can rule.")
    if choice not in choices(quote):
        raise Refused("incomplete", f"Here the choices are {', '.join(choices(quote))}.")
    if (choice in ("override", "reprice")) != (ruling.discount is not None):
        raise Refused("incomplete", "Give a discount to override or reprice, and only then.")
    if (choice == "correct") != (ruling.rfq is not None):
        raise Refused("incomplete", "Give a corrected request to correct, and only then.")
    if choice == "reject" and not ruling.reason:
        raise Refused("incomplete", "To reject a quote, give a reason.")
    ceiling = quote.desk.guardrails.max_discount
    if ruling.discount is not None and not 0 <= ruling.discount <= ceiling:
        raise Refused("incomplete", f"Nobody may give more than {percent(ceiling)} off.")


def _ruled(quote: Quote, ruling: Ruling) -> Quote:
    match ruling.choice, ruling.discount, ruling.rfq:
        case "correct", _, Rfq() as rfq:
            return replace(quote, status=Status.VALIDATING, rfq=rfq)
        case "override", Decimal() as discount, _:
            return replace(quote, status=Status.DRAFTING, price=quote.priced_at(discount))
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
    return replace(quote, status=Status.REJECTED, findings=(ruling.reason,))


def _approved(quote: Quote) -> Quote:
    if quote.status is Status.PRICING_ESCALATION:
        return replace(quote, status=Status.DRAFTING)
    if quote.status is Status.CONTRACTING_ESCALATION:
        return replace(quote, status=Status.SALES_APPROVAL)
    return replace(quote, status=Status.SENDING, approvals=quote.approvals + 1)


def _repriced(quote: Quote, discount: Decimal) -> Quote:
    rfq = replace(quote.rfq, discount=discount)
    return replace(quote, status=Status.PRICING, rfq=rfq, price=None, draft=None)


def _new_run(quote: Quote) -> Quote:
    return replace(quote, spent=Spent(), cause="", findings=())
