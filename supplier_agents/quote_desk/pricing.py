"""The pricer and its critic. Each has a cost model that the other never reads."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from statistics import median

from protocol.names import name_key
from supplier_agents.quote_desk.desk import discount_for, margin, percent
from supplier_agents.quote_desk.orchestrator import Priced, Review
from supplier_agents.quote_desk.quote import Quote, QuotedPrice

_HUNDREDTH_OF_A_POINT = Decimal("0.0001")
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


def discount_range(quote: Quote) -> tuple[Decimal, Decimal]:
    """The discounts that meet the target margin and the ceiling."""
    caps = quote.desk.guardrails
    least = discount_for(caps.target_margin.high, caps.pricer_cost)
    most = discount_for(caps.target_margin.low, caps.pricer_cost)
    return (
        max(least.quantize(_HUNDREDTH_OF_A_POINT, ROUND_CEILING), Decimal(0)),
        min(most.quantize(_HUNDREDTH_OF_A_POINT, ROUND_FLOOR), caps.max_discount),
    )


def usual_discount(quote: Quote) -> Decimal:
    customer = name_key(quote.rfq.customer)
    past = [one.discount for one in quote.desk.history if name_key(one.customer) == customer]
    return median(past) if past else Decimal(0)


def criticise(quote: Quote) -> Review:
    if quote.price is None:
        return Review(("There is no price.",))
    found, band = critic_margin(quote, quote.price), quote.desk.guardrails.safe_margin
    if band.holds(found):
        return Review(())
    fault = _TOO_LOW if found < band.low else _TOO_HIGH
    return Review((f"{fault}: the critic's margin is {percent(found)}, outside {band}.",))


def critic_margin(quote: Quote, price: QuotedPrice) -> Decimal:
    return margin(price.discount, quote.desk.guardrails.critic_cost)
