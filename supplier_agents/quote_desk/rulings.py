"""What people may do to a quote: rule on a hand-off, or bring in a customer's counter."""

from decimal import Decimal

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.money import format_money
from settlement.rulings import Question, Ruling, RulingRefused, admit, check_unchanged
from supplier_agents.quote_desk.contracts import has_standard_payment
from supplier_agents.quote_desk.desk import percent
from supplier_agents.quote_desk.letter import digest
from supplier_agents.quote_desk.orchestrator import describe, with_sent, worse_than_sent
from supplier_agents.quote_desk.prices import priced_at
from supplier_agents.quote_desk.quote import (
    Change,
    MarketSession,
    Quote,
    QuotedPrice,
    Rfq,
    Spent,
    Status,
    as_it_stands,
)
from supplier_agents.quote_desk.spelling import letters, spelled

_CHOICES = {
    Status.NEEDS_CORRECTION: ("correct", "retry", "reject"),
    Status.PRICING_ESCALATION: ("approve", "override", "retry", "reject"),
    Status.CONTRACTING_ESCALATION: ("approve", "strike", "retry", "reject"),
    Status.SALES_APPROVAL: ("approve", "reprice", "reject"),
    Status.SEND_UNCONFIRMED: ("approve", "delivered", "reject"),
}
_LINES_SUMMARISED = 10
WITH_DISCOUNT = ("override", "reprice")
_RETRIES = {
    Status.NEEDS_CORRECTION: Status.VALIDATING,
    Status.PRICING_ESCALATION: Status.PRICING,
    Status.CONTRACTING_ESCALATION: Status.DRAFTING,
}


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


def obstacle(quote: Quote, price: QuotedPrice) -> str | None:
    """Why nobody may send this price, or None."""
    negotiation = quote.rfq.negotiation
    if negotiation and price.lines[0].unit_price_minor < negotiation.floor_minor:
        floor = format_money(negotiation.floor_minor, quote.desk.currency)
        return f"{describe(quote, price)}, is under the supplier's floor of {floor} each."
    return worse_than_sent(quote, price)


def question(quote: Quote) -> Question:
    return Question(
        name=quote.id,
        status=quote.status,
        choices=choices(quote),
        digest=digest(quote),
        revision=quote.revision,
        roles=(quote.owner,) if quote.owner else (),
        role_key=letters,
        obstacle=(quote.price and obstacle(quote, quote.price)) or "",
        needs_reason=True,
    )


def rule(
    quote: Quote, ruling: Ruling, discount: Decimal | None = None, rfq: Rfq | None = None
) -> Change:
    """A `discount` comes with an override or a reprice, and an `rfq` with a correction."""
    kept = admit(question(quote), ruling)
    assert kept is not None, "A ruling moves a quote on, so none is a repeat."
    _check_extras(quote, kept.choice, discount, rfq)
    ruled, done = _ruled(_new_run(quote), kept, discount, rfq)
    return Change(ruled, "ruling", kept.by, f"As {quote.owner}: {done}. {kept.reason}".strip())


def counter(
    quote: Quote,
    discount: Decimal,
    by: str,
    revision: int | None = None,
    session: MarketSession | None = None,
) -> Change:
    """The quote that was sent stands until another is. In a market, `session` has the bid."""
    if (sent := quote.best_sent) is None or quote.status is not Status.SENT:
        raise RulingRefused(
            "closed", f"{quote.id} is {quote.status}. Only a sent quote is countered."
        )
    check_unchanged(question(quote), revision)
    if not quote.rfq.email and session is None:
        raise InputError(f"{quote.id} is in a market, where its buyer's bids counter it.")
    if discount <= sent.discount:
        off = percent(sent.discount)
        raise InputError(
            f"{quote.id} was sent at {off} off, so {percent(discount)} is no better. "
            f"A counter is the whole discount off list: give more than {off}."
        )
    countered = replace(
        _repriced(_new_run(quote), None),
        rfq=replace(quote.rfq, discount=discount, negotiation=session),
        sent_draft=quote.draft,
        counters=quote.counters + 1,
    )
    return Change(countered, "transition", by, f"The customer asks for {percent(discount)} off.")


def goods_asked(rfq: Rfq, most: int = 1) -> str:
    lines, more = ", ".join(map(str, rfq.lines[:most])), len(rfq.lines) - most
    return ", ".join([f"{lines} and {more:,} more" if more > 0 else lines, *rfq.details.values()])


def summary(rfq: Rfq) -> str:
    goods = goods_asked(rfq, _LINES_SUMMARISED)
    email = rfq.email and f" <{rfq.email}>"
    asking = "" if rfq.discount is None else f", asking {percent(rfq.discount)} off"
    return f"{goods}, for {rfq.customer}{email}{asking}"


def _check_extras(quote: Quote, choice: str, discount: Decimal | None, rfq: Rfq | None) -> None:
    """Whatever comes with a choice is used by it, or the ruling is refused."""
    if choice in WITH_DISCOUNT and discount is None:
        raise InputError(f"Give a discount to {choice}.")
    if choice not in WITH_DISCOUNT and discount is not None:
        user = next((one for one in choices(quote) if one in WITH_DISCOUNT), None)
        fix = f"Choose {user} to use it, or remove it." if user else "Remove it."
        raise InputError(
            f"Nothing was done: you gave a discount of {percent(discount)}, which "
            f"{choice} would not use. {fix}"
        )
    if (choice == "correct") != (rfq is not None):
        raise InputError("Give a corrected request to correct, and only then.")
    if discount is not None:
        _check_discount(quote, discount)


def _check_discount(quote: Quote, discount: Decimal) -> None:
    ceiling = quote.desk.guardrails.max_discount
    if not 0 <= discount <= ceiling:
        raise InputError(f"Nobody may give more than {percent(ceiling)} off.")
    price = priced_at(quote, discount)
    if price.discount != discount:
        raise InputError(
            f"The buyer already bids {describe(quote, price)}, which would be accepted in place "
            f"of {percent(discount)} off. Give a smaller discount."
        )
    if (why := obstacle(quote, price)) is not None:
        raise InputError(f"{why} Give another discount, or reject it.")


def _ruled(
    quote: Quote, ruling: Ruling, discount: Decimal | None, rfq: Rfq | None
) -> tuple[Quote, str]:
    """The quote after the ruling, and the audit trail's words for what was done."""
    match ruling.choice, discount, rfq:
        case "correct", _, Rfq() as corrected:
            ruled = replace(quote, status=Status.VALIDATING, rfq=corrected)
            return ruled, f"correct to {summary(corrected)}"
        case "reprice", Decimal() as wanted, _:
            return _repriced(quote, wanted), f"reprice at {percent(wanted)} off"
        case "retry", _, _:
            return replace(quote, status=_RETRIES[quote.status]), "retry"
        case "strike", _, _:
            return _struck(quote)
        case "override", Decimal() as wanted, _:
            ruled = replace(quote, status=quote.after_pricing, price=priced_at(quote, wanted))
        case "delivered", _, _:
            ruled = replace(with_sent(quote, f"confirmed by {ruling.by}"), status=Status.SENT)
        case "approve", _, _:
            ruled = _approved(quote)
        case _:
            ruled = _rejected(quote, ruling.reason)
    price = f" at {describe(ruled, ruled.price)}" if ruled.price else ""
    if ruling.choice == "reject" and quote.sent:
        return ruled, f"decline the counter, so the quote sent{price}, stands"
    return ruled, ruling.choice + price


def _struck(quote: Quote) -> tuple[Quote, str]:
    struck, standard = quote.rfq.special_terms, replace(quote.rfq, special_terms=())
    if not has_standard_payment(quote):
        struck, standard = (quote.payment_terms, *struck), replace(standard, payment_terms="")
    ruled = replace(quote, status=Status.DRAFTING, rfq=standard, draft=None)
    return ruled, f"strike {', '.join(map(repr, struck))}"


def _rejected(quote: Quote, reason: str) -> Quote:
    findings = [reason]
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
