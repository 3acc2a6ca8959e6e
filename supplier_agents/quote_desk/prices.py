"""A quote's figures at a given discount: its lines, its shipping and its surcharges."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal

from msgspec.structs import replace

from protocol.money import FINEST, Price, price_of, to_total
from supplier_agents.quote_desk.quote import MarketSession, PricedLine, Quote, QuotedPrice

# Under this many cents, rounding a price to a whole one would lose much of a discount.
_LEAST_ROUNDED_MINOR = 100


def priced_at(quote: Quote, discount: Decimal) -> QuotedPrice:
    """Only for a request that the validator has passed."""
    if quote.rfq.negotiation is not None:
        return _as_offered(quote.rfq.negotiation, discount)
    lines = []
    for line in quote.matched:
        listed = line.list_price_minor
        per = 1 if isinstance(listed, int) and listed >= _LEAST_ROUNDED_MINOR else FINEST
        lines.append(
            PricedLine(line.item.name, line.quantity, listed, _less(listed, discount, per))
        )
    shipping = max(line.item.shipping_minor for line in quote.matched)
    return QuotedPrice(discount, tuple(lines), shipping, tuple(_surcharges(quote)))


def _less(price: Price, discount: Decimal, per: int) -> Price:
    """`per` units come to a whole number of cents, and never to none."""
    return price_of(
        max(int((price * per * (1 - discount)).to_integral_value(ROUND_HALF_UP)), 1), per
    )


def _surcharges(quote: Quote) -> Iterator[tuple[str, int]]:
    """They follow the order at list prices, so that a deeper discount never brings one on."""
    goods = sum(line.quantity * line.list_price_minor for line in quote.matched)
    for charge in quote.desk.surcharges:
        lines = [one for one in quote.matched if charge.applies([one.item], quote.rfq.details)]
        if lines and (charge.under_minor is None or goods < charge.under_minor):
            units = sum(one.quantity for one in lines) if charge.per == "unit" else 1
            yield charge.name, to_total(units * charge.amount_minor)


def _as_offered(negotiation: MarketSession, discount: Decimal) -> QuotedPrice:
    """The price as the negotiation will carry it, which takes a bid sooner than undercut it."""
    listed = negotiation.list_terms
    if (unit := _less(listed.unit_price_minor, discount, negotiation.per)) < negotiation.bid_minor:
        unit = negotiation.bid_minor
        discount = max(1 - Decimal(unit) / listed.unit_price_minor, Decimal(0))
    offer = listed.at_price(unit)
    lines = [
        PricedLine(one.item, one.quantity, one.unit_price_minor, offered.unit_price_minor)
        for one, offered in zip(listed.lines, offer.lines, strict=True)
    ]
    price = QuotedPrice(discount, tuple(lines), listed.shipping_minor)
    # A letter rounds each line, and an offer only its total.
    rounding = offer.total_minor - price.total_minor
    return replace(price, surcharges=(("Rounding", rounding),)) if rounding else price
