"""An order as plain values, for JSON, a terminal and a page."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from higgle.store.store import Store
from negotiation.text.describe import describe_goods
from protocol.a2cn import timestamp
from protocol.currencies import USD
from protocol.money import to_decimal
from protocol.rulebook import BUYER
from settlement.orders import life, waits
from settlement.orders.order import Note, Order


def own_minor(order: Order, paid_minor: int) -> int:
    """An amount as it was paid, in the deal's own currency. All of it comes to just the total."""
    deal = order.deal
    return round(Fraction(paid_minor * deal.terms.total_minor, deal.payable_minor))


def summary(order: Order, now: int) -> dict[str, Any]:
    """Amounts are in the deal's `currency`, but for those that end in `_usdc`."""
    deal, opening = order.deal, order.deal.opening
    amounts = {
        "total": deal.payable_minor,
        "paid": order.paid_minor,
        "refunded": order.refunded_minor,
        "owed": 0 if order.written_off or order.is_untracked else order.owed_minor,
    }
    in_usdc = deal.paid_in == USD
    return {
        "deal_id": order.id,
        "purchase_id": deal.purchase_id if order.side is BUYER else None,
        "side": order.side,
        "supplier": opening.supplier.name,
        "buyer": opening.buyer.name,
        "what": describe_goods(deal.terms.lines, named=True),
        "po_number": deal.terms.po_number or None,
        "status": life.status(order, now),
        "currency": opening.currency,
        **{n: to_decimal(own_minor(order, one), opening.currency) for n, one in amounts.items()},
        **{f"{n}_usdc": to_decimal(one, USD) if in_usdc else None for n, one in amounts.items()},
        "quantity": sum([line.quantity for line in deal.terms.lines]),
        "received": sum(order.received),
        "payment_terms": deal.terms.payment_terms,
        "ordered_at": timestamp(order.placed_at),
        "due_at": _time(order.due_at),
        "paid_at": _time(order.paid_at),
    }


def details(store: Store, order: Order) -> dict[str, Any]:
    deal, now, currency = order.deal, store.clock(), order.deal.opening.currency
    items = [line.item for line in deal.terms.lines]
    request = order.request
    return summary(order, now) | {
        "exchange_rate": None if deal.exchange_rate is None else f"{deal.exchange_rate:f}",
        "shipping": to_decimal(deal.terms.shipping_minor, currency),
        "expected_at": timestamp(order.expected_at),
        "lapses_at": _time(order.lapses_at),
        "record_hash": order.record_hash or None,
        "verified": order.is_verified,
        "paid_by_hand": order.is_by_hand,
        "lines": [
            {
                "item": line.item,
                "quantity": line.quantity,
                "unit_price": to_decimal(line.unit_price_minor, currency),
                "received": got,
            }
            for line, got in zip(deal.terms.lines, order.received, strict=True)
        ],
        "deliveries": [
            {
                "at": timestamp(one.at),
                "by": one.by,
                "quantities": {item: n for item, n in zip(items, one.quantities, strict=True) if n},
            }
            for one in order.deliveries
        ],
        "transfers": [
            {
                "part": one.transfer.part,
                "amount": to_decimal(one.transfer.amount_minor, USD),
                "refunded": to_decimal(one.refunded_minor, USD),
                "status": one.status,
                "reference": one.reference,
            }
            for one in store.ledger.attempts(order.id)
        ],
        "dispute": _note(order.dispute),
        "closed": _note(order.closed),
        "written_off": _note(order.written_off),
        "refund_asked": request and _asked(order, request.total_minor),
        "waits_for": [one.why for one in waits.begun(order, now)],
        "actions": life.actions(order, now),
    }


def _asked(order: Order, total_minor: int) -> Decimal:
    asked = own_minor(order, total_minor - order.granted_minor)
    return to_decimal(asked, order.deal.opening.currency)


def _note(note: Note | None) -> dict[str, str] | None:
    return {"at": timestamp(note.at), "by": note.by, "reason": note.reason} if note else None


def _time(at: int | None) -> str | None:
    return None if at is None else timestamp(at)
