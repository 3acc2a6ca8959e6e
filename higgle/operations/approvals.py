"""What a request for approval is for: all of its deals together, for a list or a program."""

from decimal import Decimal
from typing import Any

from negotiation.text.describe import describe_goods
from protocol.currencies import USD
from protocol.money import to_decimal
from protocol.rulebook import BUYER
from settlement.deal import Deal
from settlement.ledger import Approval

_MOST_NAMES = 3


def goods_of(approval: Approval) -> str:
    lines = [line for deal in approval.deals for line in deal.terms.lines]
    return describe_goods(lines, named=True)


def suppliers_of(approval: Approval) -> str:
    *names, last = [deal.opening.supplier.name for deal in approval.deals]
    if len(names) >= _MOST_NAMES:
        return f"{len(names) + 1} suppliers"
    return f"{', '.join(names)} and {last}" if names else last


def page_of(approval: Approval) -> str:
    """Its path in the console."""
    if approval.side is BUYER:
        return f"/deals/{approval.deal.purchase_id}"
    return f"/sales/{approval.id}"


def amounts_of(approval: Approval) -> dict[str, Decimal | str | None]:
    """The whole total and, if there is an exchange rate, what would be paid at it."""
    currency, rate = approval.deal.opening.currency, approval.deal.exchange_rate
    payable_minor = sum([deal.payable_minor for deal in approval.deals])
    return {
        "total": to_decimal(approval.total_minor, currency),
        "currency": currency,
        "exchange_rate": None if rate is None else f"{rate:f}",
        "total_usdc": None if rate is None else to_decimal(payable_minor, USD),
    }


def deal_fields(deal: Deal) -> dict[str, Any]:
    """As in the `deals` of a result."""
    currency = deal.opening.currency
    return {
        "deal_id": deal.id,
        "supplier": deal.opening.supplier.name,
        "total": to_decimal(deal.terms.total_minor, currency),
        "lines": [
            {
                "item": line.item,
                "quantity": line.quantity,
                "unit_price": to_decimal(line.unit_price_minor, currency),
            }
            for line in deal.terms.lines
        ],
    }
