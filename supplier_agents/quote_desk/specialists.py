"""Run the one specialist whose turn it is. The validator, which needs no prices, is here too."""

from collections.abc import Callable

from negotiation.llm.client import ModelClient
from supplier_agents.quote_desk import contracts, models, pricing
from supplier_agents.quote_desk.desk import Specialist, percent
from supplier_agents.quote_desk.matching import match
from supplier_agents.quote_desk.orchestrator import SPECIALISTS, Result, Review
from supplier_agents.quote_desk.quote import Quote


def _validate(quote: Quote) -> Review:
    """Whether the request can be priced at all."""
    rfq, ceiling = quote.rfq, quote.desk.guardrails.max_discount
    findings = match(quote.desk, rfq.lines, rfq.details).findings
    # In a market a low opening bid is a tactic, and not a slip of the pen.
    if rfq.email and rfq.discount is not None and rfq.discount > ceiling:
        asked = f"The discount asked, {percent(rfq.discount)},"
        findings += (f"{asked} is over the ceiling of {percent(ceiling)}.",)
    return Review(findings)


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
