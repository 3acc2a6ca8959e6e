"""The validator: can this request be priced at all?"""

from collections.abc import Iterator

from supplier_agents.quote_desk.guardrails import percent
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.results import Review
from supplier_agents.quote_desk.spelling import spelled

_NAMES_SHOWN = 12


def validate(quote: Quote) -> Review:
    return Review(tuple(_faults(quote)))


def _faults(quote: Quote) -> Iterator[str]:
    rfq, rates, caps = quote.rfq, quote.desk.rates, quote.desk.guardrails
    route = spelled(rfq.route, rates)
    if route is None:
        yield f"There are no rates for the route {rfq.route!r}. {_choose(list(rates))}"
    for number, line in enumerate(rfq.lines, 1):
        if route is not None and spelled(line.container, rates[route]) is None:
            unknown = f"{line.container!r} is not a container type on this route"
            yield f"Line {number}: {unknown}. {_choose(list(rates[route]))}"
        if not 1 <= line.quantity <= caps.max_quantity:
            plausible = f"from 1 to {caps.max_quantity:,}"
            yield f"Line {number}: {line.quantity:,} is not a plausible quantity, {plausible}."
    # In a market a low opening bid is a tactic, and not a slip of the pen.
    if rfq.email and rfq.discount is not None and rfq.discount > caps.max_discount:
        ceiling = percent(caps.max_discount)
        yield f"The discount asked, {percent(rfq.discount)}, is over the ceiling of {ceiling}."


def _choose(names: list[str]) -> str:
    more = ", ..." if len(names) > _NAMES_SHOWN else ""
    return f"Choose from {', '.join(names[:_NAMES_SHOWN])}{more}."
