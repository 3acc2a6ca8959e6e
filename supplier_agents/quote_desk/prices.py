"""A quote's figures at a given discount: its lines, its shipping and its surcharges."""

from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

from msgspec.structs import replace

from protocol.money import FINEST, Price, price_of, to_total
from supplier_agents.quote_desk.matching import goods_at_list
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
    # Charges follow the goods at list, so that a deeper discount never brings one on.
    goods = goods_at_list(quote.matched)
    shipped = (one for one in quote.items if not 0 < one.free_shipping_from_minor <= goods)
    shipping = max((one.shipping_minor for one in shipped), default=0)
    return QuotedPrice(discount, tuple(lines), shipping, _surcharges(quote, goods))


def _less(price: Price, discount: Decimal, per: int) -> Price:
    """`per` units come to a whole number of cents, and never to none."""
    return price_of(
        max(int((price * per * (1 - discount)).to_integral_value(ROUND_HALF_UP)), 1), per
    )


def _surcharges(quote: Quote, goods_minor: Price) -> tuple[tuple[str, int], ...]:
    amounts: dict[str, Price] = defaultdict(int)
    for line in quote.matched:
        for name, amount in line.item.charges:
            amounts[name] += line.quantity * amount
    for charge in quote.desk.surcharges:
        lines = [one for one in quote.matched if charge.applies([one.item], quote.rfq.details)]
        if lines and (charge.under_minor is None or goods_minor < charge.under_minor):
            units = sum(one.quantity for one in lines) if charge.per == "unit" else 1
            amounts[charge.name] += units * charge.amount_minor
    return tuple((name, to_total(amount)) for name, amount in amounts.items())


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
