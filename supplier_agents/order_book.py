"""The supplier's half of an order: what it takes from a buyer's report, and when stock comes back.

A buyer's word is taken where it admits a debt or gives something up, and nowhere else.
"""

from decimal import Decimal

from msgspec.structs import replace

from protocol.currencies import USD
from protocol.errors import PeerError
from protocol.exchange import describe_rate
from protocol.fulfilment import Report, Statement
from protocol.rulebook import SUPPLIER
from protocol.text import clean
from settlement.deal import Deal
from settlement.orders import life
from settlement.orders.order import DAY, Delivery, Note, Order, RefundRequest, place
from settlement.orders.payment_terms import is_prepaid

# For terms that name no number of days.
_LONGEST_CREDIT_DAYS = 180
_LAPSED = "It was not paid in time, and its stock has gone back on sale."


def new_sale(deal: Deal, record_hash: str, now: int, grace_seconds: int) -> Order:
    """It lapses that long after the last day on which its terms would have it paid."""
    sale = replace(place(deal, record_hash, now, ""), side=SUPPLIER)
    if is_prepaid(deal.terms.payment_terms):
        return replace(sale, lapses_at=now + grace_seconds)
    days = _LONGEST_CREDIT_DAYS if sale.credit_days is None else sale.credit_days
    return replace(sale, lapses_at=sale.expected_at + days * DAY + grace_seconds)


def with_rate(sale: Order, report: Report, now: int) -> Order:
    """A sale in another currency is paid in dollars, at a rate that only the buyer has chosen."""
    deal, currency = sale.deal, sale.deal.opening.currency
    if report.exchange_rate is None or deal.paid_in == USD:
        return sale
    deal = replace(deal, exchange_rate=(rate := Decimal(report.exchange_rate)))
    if deal.payable_minor <= 0:
        raise PeerError("invalid_terms")
    check = f"It is paid at the buyer's own rate, {describe_rate(currency, rate)}. Check that."
    advanced = deal.payable_minor if sale.advanced_minor else 0
    return replace(sale, deal=deal, advanced_minor=advanced, dispute=Note(now, "higgle", check))


def with_payments(sale: Order, paid_minor: int, refunded_minor: int, now: int) -> Order:
    """Money that comes after the supplier itself has ended the sale is given back."""
    paid = max(sale.paid_minor, paid_minor)
    refunded = max(sale.refunded_minor, min(refunded_minor, paid))
    paid_at = now if paid > sale.paid_minor else sale.paid_at
    sale = replace(sale, paid_minor=paid, paid_at=paid_at, refunded_minor=refunded)
    sale = life.grant(sale, refunded, Note(now, "higgle", "Refunded."))
    return life.close(sale, sale.closed) if sale.closed and not sale.closed.theirs else sale


def after_report(sale: Order, report: Report, now: int) -> Order:
    if report.sent_at < sale.heard_at:
        return sale
    buyer = sale.deal.opening.buyer.name

    def note(reason: str) -> Note:
        return Note(now, buyer, clean(reason), theirs=True)

    sale = _with_deliveries(replace(sale, heard_at=report.sent_at), report, now)
    if sale.written_off:
        return sale
    if report.closed is not None and sale.is_open:
        sale = replace(sale, closed=note(report.closed))
    if sale.dispute is None or (sale.dispute.theirs and report.dispute is None):
        sale = replace(sale, dispute=None if report.dispute is None else note(report.dispute))
    asked = report.refund
    total = min(asked.total_minor, sale.paid_minor) if asked else 0
    if asked is None or asked.id == sale.answered or total <= sale.granted_minor:
        return replace(sale, request=None)
    if sale.request and (sale.request.id, sale.request.total_minor) == (asked.id, total):
        return sale
    return replace(sale, request=RefundRequest(asked.id, total, note(asked.reason)))


def _with_deliveries(sale: Order, report: Report, now: int) -> Order:
    """Prepaid goods do not leave unpaid, so a buyer cannot keep them off sale by a claim."""
    if not report.received or (sale.advanced_minor and sale.paid_minor < sale.advanced_minor):
        return sale
    lines = sale.deal.terms.lines
    if len(report.received) != len(lines) or any(
        got > line.quantity for got, line in zip(report.received, lines, strict=True)
    ):
        raise PeerError("invalid_terms")
    more = tuple([max(a - b, 0) for a, b in zip(report.received, sale.received, strict=True)])
    if not any(more):
        return sale
    earlier, at = sale.deliveries, now
    if len(earlier) >= life.MAX_DELIVERIES:
        more = tuple([a + b for a, b in zip(more, earlier[-1].quantities, strict=True)])
        earlier, at = earlier[:-1], earlier[-1].at
    return replace(sale, deliveries=(*earlier, Delivery(at, sale.deal.opening.buyer.name, more)))


def lapsed(sale: Order, now: int) -> Order:
    if sale.lapses_at is None or now < sale.lapses_at or not (sale.is_open and sale.is_unpaid):
        return sale
    sale = replace(sale, dispute=sale.dispute if sale.deliveries else None)
    return life.close(sale, Note(now, "higgle", _LAPSED))


def taken_from_stock(order: Order) -> tuple[int, ...]:
    """Of each line. Goods that are paid for stay taken until their price is promised back."""
    if order.closed is None or (order.overpaid_minor and not order.written_off):
        return tuple([line.quantity for line in order.deal.terms.lines])
    return order.received


def statement_of(sale: Order) -> Statement:
    """An operator's reason for ending a sale stays in the supplier's own store."""
    closed = None
    if sale.closed and not sale.closed.theirs:
        closed = _LAPSED if sale.closed.reason == _LAPSED else "The supplier will deliver no more."
    return Statement(sale.id, closed, sale.granted_minor, sale.answered)
