"""The pricer and its critic. Each has a cost model that the other never reads."""

from decimal import Decimal
from statistics import median

from protocol.names import name_key
from supplier_agents.quote_desk.desk import percent
from supplier_agents.quote_desk.margins import critic_margin, discount_range, safe_band, under_cost
from supplier_agents.quote_desk.orchestrator import Priced, Review
from supplier_agents.quote_desk.quote import Quote

_TOO_LOW, _TOO_HIGH = "The price is too low", "The price is too high"


def propose(quote: Quote) -> Priced:
    """As near to the customer's wish as the target margin allows, then a step for each objection.

    The steps are small on purpose: a wish that is far out of reach is for a person to refuse.
    """
    caps = quote.desk.guardrails
    if quote.price is not None and quote.spent.reprices:
        is_high = any(finding.startswith(_TOO_HIGH) for finding in quote.findings)
        wanted = quote.price.discount + (caps.reprice_step if is_high else -caps.reprice_step)
    else:
        wanted = usual_discount(quote) if quote.wanted_discount is None else quote.wanted_discount
    least, most = discount_range(quote)
    return Priced(max(Decimal(0), min(max(wanted, least), most)))


def usual_discount(quote: Quote) -> Decimal:
    customer = name_key(quote.rfq.customer)
    past = [one.discount for one in quote.desk.history if name_key(one.customer) == customer]
    return median(past) if past else Decimal(0)


def criticise(quote: Quote) -> Review:
    if quote.price is None:
        return Review(("There is no price.",))
    found, band = critic_margin(quote, quote.price.discount), safe_band(quote)
    if band.holds(found):
        return Review(tuple(under_cost(quote, quote.price)))
    fault = _TOO_LOW if found < band.low else _TOO_HIGH
    return Review((f"{fault}: the critic's margin is {percent(found)}, outside {band}.",))
