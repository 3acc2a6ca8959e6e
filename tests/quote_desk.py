"""The example's desk and request, and a run of the orchestrator with no store."""

from decimal import Decimal
from functools import cache

from msgspec.structs import replace

from scenarios.quotes.desk import EXAMPLE_DESK, read_desk
from scenarios.quotes.rfq import open_rfq, read_rfq
from supplier_agents.quote_desk import orchestrator
from supplier_agents.quote_desk.desk import Guardrails
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.specialists import CODED


@cache
def desk(**caps):
    return replace(read_desk(EXAMPLE_DESK), guardrails=Guardrails(**caps))


@cache
def rfq(discount="0.12", **fields):
    """At list rates it comes to $44,000.00."""
    example = read_rfq(open_rfq("container-freight"), desk())
    details = {name: fields.pop(name, value) for name, value in example.details.items()}
    return replace(example, discount=discount and Decimal(discount), details=details, **fields)


def new(caps=None, **fields):
    return Quote(id="quote_000000000000", desk=desk(**caps or {}), rfq=rfq(**fields))


def run(quote, **specialists):
    """The quote at its next stop, and who was consulted on the way."""
    consulted = []
    while name := orchestrator.SPECIALISTS.get(quote.status):
        if (change := orchestrator.out_of_steps(quote)) is None:
            consulted.append(name)
            change = orchestrator.advance(quote, (CODED | specialists)[name](quote))
        quote = change.quote
    return quote, consulted
