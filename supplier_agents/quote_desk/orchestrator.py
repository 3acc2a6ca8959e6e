"""The state machine: whose turn it is, and what that specialist's result comes to. It has no I/O.

validator → pricer ⇄ price critic → drafter ⇄ contract critic → sales owner → one send
"""

from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import LocalRuleError
from protocol.money import format_money
from supplier_agents.quote_desk.desk import Specialist, percent
from supplier_agents.quote_desk.margins import discount_range, pricer_margin, target_band
from supplier_agents.quote_desk.matching import match
from supplier_agents.quote_desk.prices import priced_at
from supplier_agents.quote_desk.quote import (
    OWNERS,
    Change,
    Contract,
    Quote,
    QuotedPrice,
    Sent,
    Status,
)


class Review(Struct, frozen=True):
    """With no findings, it passes."""

    findings: tuple[str, ...]
    tokens: int = 0


class Priced(Struct, frozen=True):
    discount: Decimal
    tokens: int = 0


class Drafted(Struct, frozen=True):
    draft: Contract
    tokens: int = 0


class Failed(Struct, frozen=True):
    cause: str
    detail: str
    tokens: int = 0


Result = Review | Priced | Drafted | Failed
"""What a specialist may return. `tokens` is what a model used to produce it."""

SPECIALISTS: dict[Status, Specialist] = {
    Status.VALIDATING: "validator",
    Status.PRICING: "pricer",
    Status.PRICE_CHECK: "price_critic",
    Status.DRAFTING: "drafter",
    Status.CONTRACT_CHECK: "contract_critic",
}
_HAND_OFFS = {
    Status.VALIDATING: Status.NEEDS_CORRECTION,
    Status.PRICING: Status.PRICING_ESCALATION,
    Status.PRICE_CHECK: Status.PRICING_ESCALATION,
    Status.DRAFTING: Status.CONTRACTING_ESCALATION,
    Status.CONTRACT_CHECK: Status.CONTRACTING_ESCALATION,
    Status.SENDING: Status.SEND_UNCONFIRMED,
}


def out_of_steps(quote: Quote) -> Change | None:
    """Ask this before each specialist is run."""
    cap = quote.desk.guardrails.steps
    if quote.spent.steps < cap:
        return None
    return _hand_off(quote, "step_cap", f"The run reached its cap of {cap} steps.", *quote.findings)


def tokens_left(quote: Quote) -> int:
    """The pricer's iterations share one allowance. Any other specialist has it for its one call."""
    used = quote.spent.tokens if quote.status is Status.PRICING else 0
    return quote.desk.guardrails.tokens - used


def advance(quote: Quote, result: Result) -> Change:
    is_over = result.tokens > tokens_left(quote)
    quote = _spend(quote, steps=quote.spent.steps + 1)
    if is_over:
        return _out_of_tokens(quote)
    change = _apply(quote, result)
    used = f" A model used {result.tokens:,} tokens." if result.tokens else ""
    return replace(change, detail=change.detail + used)


def _apply(quote: Quote, result: Result) -> Change:
    match quote.status, result:
        case _, Failed():
            return _hand_off(quote, result.cause, result.detail)
        case Status.VALIDATING, Review(findings=()):
            return _after_validation(quote)
        case Status.VALIDATING, Review():
            return _hand_off(quote, "invalid_request", *result.findings)
        case Status.PRICING, Priced():
            return _after_proposal(quote, result)
        case Status.PRICE_CHECK, Review():
            return _after_price_check(quote, result.findings)
        case Status.DRAFTING, Drafted():
            detail = f"Drafted {len(result.draft.clauses)} clauses."
            return _move(quote, Status.CONTRACT_CHECK, detail, draft=result.draft)
        case Status.CONTRACT_CHECK, Review():
            return _after_contract_check(quote, result.findings)
    raise LocalRuleError(f"A quote that is {quote.status} takes no {type(result).__name__}.")


def _after_validation(quote: Quote) -> Change:
    """No later step reads the rest of the book, so it is not stored again with each of them."""
    found = match(quote.desk, quote.rfq.lines, quote.rfq.details)
    if found.findings:
        return _hand_off(quote, "invalid_request", *found.findings)
    desk, rfq = replace(quote.desk, book=()), replace(quote.rfq, details=found.details)
    quote = replace(quote, desk=desk, rfq=rfq, matched=found.lines)
    return _move(quote, Status.PRICING, "The request is valid.")


def _after_proposal(quote: Quote, proposal: Priced) -> Change:
    caps, spent = quote.desk.guardrails, quote.spent
    quote = _spend(quote, iterations=spent.iterations + 1, tokens=spent.tokens + proposal.tokens)
    if (fault := _fault_of(quote, proposal)) is not None:
        if quote.spent.iterations >= caps.iterations:
            used = f"The pricer used its {caps.iterations} iterations."
            return _hand_off(quote, "iteration_cap", used, fault)
        if tokens_left(quote) <= 0:
            return _out_of_tokens(quote)
        again = replace(quote, findings=tuple(dict.fromkeys((*quote.findings, fault))))
        return Change(again, "guard", "orchestrator", f"{fault} Back to the pricer.")
    price = priced_at(quote, proposal.discount)
    if (worse := worse_than_sent(quote, price)) is not None:
        return _hand_off(quote, "no_better_price", *quote.findings, f"The pricer stopped. {worse}")
    if spent.reprices and price == quote.price:
        stands = "The pricer stands by the price that the critic refused."
        return _hand_off(quote, "margin_breach", stands, *quote.findings)
    return _move(quote, Status.PRICE_CHECK, f"Proposed {describe(quote, price)}.", price=price)


def _fault_of(quote: Quote, proposal: Priced) -> str | None:
    caps, off = quote.desk.guardrails, f"{percent(proposal.discount)} off"
    if not 0 <= proposal.discount <= caps.max_discount:
        return f"{off} is outside 0% to {percent(caps.max_discount)}."
    found, band = pricer_margin(quote, proposal.discount), target_band(quote)
    if not band.holds(found):
        return f"{off} leaves a margin of {percent(found)}, outside {band}."
    return None


def _after_price_check(quote: Quote, findings: tuple[str, ...]) -> Change:
    done, cap = quote.spent.reprices, quote.desk.guardrails.reprices
    if not findings:
        return _cleared(quote)
    if done >= cap:
        return _hand_off(quote, "reprice_cap", *findings, f"Reprices used: {done} of {cap}.")
    quote = _spend(quote, reprices=done + 1, iterations=0, tokens=0)
    detail = f"{' '.join(findings)} Reprice {done + 1} of {cap}."
    return _move(quote, Status.PRICING, detail, findings)


def _cleared(quote: Quote) -> Change:
    """Where the pricer is stricter than its critic, only this leads to someone who can override."""
    wanted, (_, most) = quote.repriced_to, discount_range(quote)
    if wanted is not None and wanted > most:
        beyond = f"{percent(wanted)} off is asked, and the pricer may give {percent(most)} at most."
        return _hand_off(quote, "beyond_target", beyond)
    return _move(quote, quote.after_pricing, "The price is cleared.")


def _after_contract_check(quote: Quote, findings: tuple[str, ...]) -> Change:
    done, cap = quote.spent.revisions, quote.desk.guardrails.revisions
    if not findings:
        return _move(quote, Status.SALES_APPROVAL, "The contract is cleared.")
    if done >= cap:
        return _hand_off(quote, "revision_cap", *findings, f"Revisions used: {done} of {cap}.")
    detail = f"{' '.join(findings)} Revision {done + 1} of {cap}."
    return _move(_spend(quote, revisions=done + 1), Status.DRAFTING, detail, findings)


def begin_send(quote: Quote) -> Change:
    """Store this before anything leaves: it uses the approval up, whatever happens next."""
    if quote.status is not Status.SENDING or quote.sends >= quote.approvals:
        raise LocalRuleError(f"{quote.id} has no unused approval, so it is not sent.")
    detail = f"Using approval {quote.approvals}."
    return Change(replace(quote, sends=quote.approvals), "transition", "dispatcher", detail)


def finish_send(quote: Quote, where: str) -> Change:
    verb = "Sent:" if quote.rfq.email else "Released"
    return _move(with_sent(quote, where), Status.SENT, f"{verb} {where}.")


def doubt_send(quote: Quote, problem: str) -> Change:
    return _hand_off(quote, "send_unconfirmed", problem)


def withdraw(quote: Quote) -> Change:
    """Close a market's quote that can no longer be offered."""
    why = "The negotiation ended while this waited, so it was never offered."
    closed = replace(quote, status=Status.WITHDRAWN, cause="negotiation_ended", findings=(why,))
    return Change(closed, "transition", "orchestrator", why)


def with_sent(quote: Quote, where: str) -> Quote:
    if quote.price is None:
        raise LocalRuleError(f"{quote.id} has no price, so it cannot have been sent.")
    return replace(quote, sent=(*quote.sent, Sent(quote.price, where)), lapses_at=None)


def describe(quote: Quote, price: QuotedPrice) -> str:
    return f"{format_money(price.total_minor, quote.desk.currency)}, {percent(price.discount)} off"


def worse_than_sent(quote: Quote, price: QuotedPrice) -> str | None:
    if (sent := quote.best_sent) is None or price.total_minor <= sent.total_minor:
        return None
    return (
        f"{describe(quote, price)}, is worse for the customer than the quote already sent at "
        f"{describe(quote, sent)}."
    )


def _out_of_tokens(quote: Quote) -> Change:
    name, cap = SPECIALISTS[quote.status].replace("_", " "), quote.desk.guardrails.tokens
    return _hand_off(quote, "token_cap", f"The {name} used up its {cap:,} tokens.")


def _spend(quote: Quote, **used: int) -> Quote:
    return replace(quote, spent=replace(quote.spent, **used))


def _move(
    quote: Quote, status: Status, detail: str, findings: tuple[str, ...] = (), **changes: Any
) -> Change:
    moved = replace(quote, status=status, cause="", findings=findings, **changes)
    return Change(moved, "transition", SPECIALISTS.get(quote.status, "dispatcher"), detail)


def _hand_off(quote: Quote, cause: str, *findings: str) -> Change:
    status = _HAND_OFFS[quote.status]
    moved = replace(quote, status=status, cause=cause, findings=findings)
    return Change(moved, "guard", "orchestrator", f"{' '.join(findings)} To the {OWNERS[status]}.")
