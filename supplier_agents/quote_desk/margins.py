"""What a price leaves the seller: on the book's costs, or on a cost model where it has none."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from protocol.money import format_money
from supplier_agents.quote_desk.desk import MarginBand
from supplier_agents.quote_desk.quote import Quote, QuotedPrice

_HUNDREDTH_OF_A_POINT = Decimal("0.0001")


def pricer_margin(quote: Quote, discount: Decimal) -> Decimal:
    return 1 - _cost(quote, quote.desk.guardrails.pricer_cost) / (1 - discount)


def critic_margin(quote: Quote, discount: Decimal) -> Decimal:
    return 1 - _cost(quote, quote.desk.guardrails.critic_cost) / (1 - discount)


def target_band(quote: Quote) -> MarginBand:
    """A seller who knows its costs has chosen its list prices, so they are on target."""
    band = quote.desk.guardrails.target_margin
    if not _has_costs(quote):
        return band
    at_list = pricer_margin(quote, Decimal(0))
    return MarginBand(min(band.low, at_list), max(band.high, at_list))


def safe_band(quote: Quote) -> MarginBand:
    """Over a known cost, a list price may be too thin, but is never too high."""
    band = quote.desk.guardrails.safe_margin
    if not _has_costs(quote):
        return band
    return MarginBand(band.low, max(band.high, critic_margin(quote, Decimal(0))))


def discount_range(quote: Quote) -> tuple[Decimal, Decimal]:
    """The discounts that meet the target margin and the ceiling, and put no line under its cost."""
    caps, band = quote.desk.guardrails, target_band(quote)
    cost = _cost(quote, caps.pricer_cost)
    least, most = (1 - cost / (1 - margin) for margin in (band.high, band.low))
    for line in quote.matched:
        if line.item.cost_minor is not None:
            most = min(most, 1 - Decimal(line.item.cost_minor) / line.list_price_minor)
    # Division leaves a trace in the last place, which must not round a range away from zero.
    least = round(least, 20).quantize(_HUNDREDTH_OF_A_POINT, ROUND_CEILING)
    most = round(most, 20).quantize(_HUNDREDTH_OF_A_POINT, ROUND_FLOOR)
    return max(Decimal(0), least), max(Decimal(0), min(most, caps.max_discount))


def under_cost(quote: Quote, price: QuotedPrice) -> Iterator[str]:
    """A sound margin on the whole order may hide such a line."""
    for number, (line, priced) in enumerate(zip(quote.matched, price.lines, strict=True), 1):
        if (cost := line.item.cost_minor) is not None and priced.unit_price_minor < cost:
            money = format_money(cost, quote.desk.currency)
            yield f"Line {number}, {line.item.label}, is under its cost of {money}."


def _has_costs(quote: Quote) -> bool:
    return any(line.item.cost_minor is not None for line in quote.matched)


def _cost(quote: Quote, model: Decimal) -> Decimal:
    """The order's cost, as a share of its goods at list prices."""
    if not _has_costs(quote):
        return model
    cost = listed = Decimal(0)
    for line in quote.matched:
        price = line.list_price_minor
        cost += (line.item.cost_minor or model * price) * line.quantity
        listed += price * line.quantity
    return cost / listed
