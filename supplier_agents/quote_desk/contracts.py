"""The drafter and its critic."""

import re
from collections.abc import Iterable, Iterator

from supplier_agents.quote_desk.desk import ContractClause
from supplier_agents.quote_desk.orchestrator import Drafted, Review
from supplier_agents.quote_desk.quote import Contract, Quote
from supplier_agents.quote_desk.spelling import spelled

_SPECIAL = "Special term"
_NOTE = "Thank you for your request. Our quote follows."
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FIGURE = re.compile(
    r"[\d%$€£₹]|\b(?:per ?cent(?:age)?s?|(?<!feel )free|waiv(?:e[ds]?|ers?|ing)"
    r"|discount(?:s|ed|ing)?|rebate[ds]?)\b",
    re.I,
)


def draft(quote: Quote) -> Drafted:
    return Drafted(assemble(quote, _NOTE, required(quote)))


def assemble(quote: Quote, note: str, clauses: Iterable[ContractClause]) -> Contract:
    """The customer's special terms go in as asked. Only a person may strike or accept them."""
    own = [(clause.name, _filled(clause, quote)) for clause in clauses]
    return Contract(note, (*own, *((_SPECIAL, term) for term in quote.rfq.special_terms)))


def required(quote: Quote) -> list[ContractClause]:
    items = quote.items
    return [one for one in quote.desk.library if one.applies(items, quote.rfq.details)]


def criticise(quote: Quote) -> Review:
    return Review(tuple(_warnings(quote, quote.draft or Contract("", ()))))


def has_standard_payment(quote: Quote) -> bool:
    return spelled(quote.payment_terms, quote.desk.payment_terms) is not None


def _warnings(quote: Quote, draft: Contract) -> Iterator[str]:
    headings = {heading for heading, _ in draft.clauses}
    for clause in required(quote):
        if clause.name not in headings:
            yield f"The clause {clause.name!r} is missing."
    library = {(clause.name, _filled(clause, quote)) for clause in quote.desk.library}
    for heading, text in draft.clauses:
        if (heading, text) not in library:
            yield f"Not in the clause library: {text}"
        elif quote.sent_draft is not None and (heading, text) not in quote.sent_draft.clauses:
            yield f"The clause {heading!r} was not in the quote already sent."
    if not has_standard_payment(quote):
        standard = ", ".join(quote.desk.payment_terms)
        yield f"The payment terms {quote.payment_terms!r} are not among the standard: {standard}."
    is_default = spelled(quote.payment_terms, quote.desk.payment_terms[:1]) is not None
    if not is_default and not any("{payment_terms}" in one.text for one in required(quote)):
        yield f"No clause states the payment terms that were asked for, {quote.payment_terms!r}."
    if _FIGURE.search(draft.note):
        yield "The note gives a figure or a concession. Only the approved price may."


def _filled(clause: ContractClause, quote: Quote) -> str:
    desk, rfq = quote.desk, quote.rfq
    values = rfq.details | {
        "seller": desk.name,
        "customer": rfq.customer,
        "payment_terms": spelled(quote.payment_terms, desk.payment_terms) or quote.payment_terms,
        "valid_days": str(desk.valid_days),
    }
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), clause.text)
