"""Run the one specialist whose turn it is."""

from collections.abc import Callable

from negotiation.llm.client import ModelClient
from supplier_agents.quote_desk import contracts, models, pricing, validator
from supplier_agents.quote_desk.desk import Specialist
from supplier_agents.quote_desk.orchestrator import SPECIALISTS
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.results import Result, Review

CODED: dict[Specialist, Callable[[Quote], Result]] = {
    "validator": validator.validate,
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
