"""Run the one specialist whose turn it is. The validator, which needs no prices, is here too."""

from collections.abc import Callable, Iterator

from negotiation.llm.client import ModelClient
from supplier_agents.quote_desk import contracts, models, pricing
from supplier_agents.quote_desk.desk import Specialist, percent
from supplier_agents.quote_desk.orchestrator import SPECIALISTS, Result, Review
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.spelling import spelled

_NAMES_SHOWN = 12


def _validate(quote: Quote) -> Review:
    """Whether the request can be priced at all."""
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


CODED: dict[Specialist, Callable[[Quote], Result]] = {
    "validator": _validate,
    "pricer": pricing.propose,
    "price_critic": pricing.criticise,
    "drafter": contracts.draft,
    "contract_critic": contracts.criticise,
}


async def consult(quote: Quote, model_client: ModelClient) -> Result:
    """A model reviews only what the coded checks pass: it can add an objection, never lift one."""
    specialist = SPECIALISTS[quote.status]
    result = CODED[specialist](quote)
    if specialist not in quote.desk.models or (isinstance(result, Review) and result.findings):
        return result
    return await models.ask(specialist, quote, model_client)
