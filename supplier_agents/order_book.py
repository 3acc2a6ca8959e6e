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
from settlement.orders.order import Delivery, Note, Order, RefundRequest, place

_LAPSED = "It was not paid in time, and its stock has gone back on sale."
_TAKEN_AGAIN = "Goods were received after its stock had gone back on sale. Check the stock."
_SENT_BACK = "It has sent the goods back. Once they are here, cancel the sale."
_CONTACT = "Its buyer gives this contact, which nothing has checked: "
_MAX_CONTACT_CHARACTERS = 400


def new_sale(deal: Deal, record_hash: str, now: int, grace_seconds: int) -> Order:
    return replace(place(deal, record_hash, now, ""), side=SUPPLIER, grace_seconds=grace_seconds)


def with_contact(sale: Order, words: str, now: int) -> Order:
    """A later contact takes the place of one that nobody has looked at."""
    others = tuple([one for one in sale.to_check if not one.reason.startswith(_CONTACT)])
    contact = _CONTACT + clean(words, _MAX_CONTACT_CHARACTERS)
    return replace(sale, to_check=others).with_check(contact, now)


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
    return replace(sale, deal=deal, advanced_minor=advanced, unrated_minor=0).with_check(check, now)


def with_payments(sale: Order, paid_minor: int, refunded_minor: int, now: int) -> Order:
    """The amounts are US cents. Prepayment of a sale that has ended is given back at once.

    On credit the money may be for goods whose delivery is not known yet, so that takes a person.
    """
    if sale.deal.paid_in != USD:
        return replace(sale, unrated_minor=max(paid_minor - refunded_minor, 0))
    paid, is_more = max(sale.paid_minor, paid_minor), paid_minor > sale.paid_minor
    refunded = max(sale.refunded_minor, min(refunded_minor, paid))
    paid_at = now if is_more else sale.paid_at
    sale = replace(sale, paid_minor=paid, paid_at=paid_at, refunded_minor=refunded)
    sale = life.grant(sale, refunded, Note(now, "higgle", "Refunded."))
    if is_more and sale.closed and sale.advanced_minor and not sale.deliveries:
        return life.close(sale, sale.closed)
    return sale


def after_report(sale: Order, report: Report, now: int) -> Order:
    if report.sent_at < sale.heard_at:
        return sale
    buyer = sale.deal.opening.buyer.name

    def note(reason: str) -> Note:
        return Note(now, buyer, clean(reason), theirs=True)

    sale = _with_deliveries(replace(sale, heard_at=report.sent_at), report, now)
    if sale.written_off:
        return replace(sale, answered=report.refund.id) if report.refund else sale
    if report.closed is not None and sale.is_open:
        sale = replace(sale, closed=note(report.closed))
    is_sent_back = report.closed and sale.deliveries and not (report.received or sale.paid_minor)
    why = _SENT_BACK if is_sent_back else report.dispute
    if why is None or sale.dispute is None or sale.dispute.reason != clean(why):
        sale = replace(sale, dispute=None if why is None else note(why))
    asked = report.refund
    total = min(asked.total_minor, sale.paid_minor) if asked else 0
    if asked is None or asked.id == sale.answered or total <= sale.granted_minor:
        return replace(sale, request=None)
    if sale.request and (sale.request.id, sale.request.total_minor) == (asked.id, total):
        return sale
    return replace(sale, request=RefundRequest(asked.id, total, note(asked.reason), asked.credit))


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
    if sale.closed and not (sale.advanced_minor and sale.overpaid_minor):
        sale = sale.with_check(_TAKEN_AGAIN, now)
    earlier, at = sale.deliveries, now
    if len(earlier) >= life.MAX_DELIVERIES:
        more = tuple([a + b for a, b in zip(more, earlier[-1].quantities, strict=True)])
        earlier, at = earlier[:-1], earlier[-1].at
    return replace(sale, deliveries=(*earlier, Delivery(at, sale.deal.opening.buyer.name, more)))


def lapsed(sale: Order, now: int) -> Order:
    if sale.lapses_at is None or now < sale.lapses_at:
        return sale
    sale = replace(sale, dispute=sale.dispute if sale.deliveries else None)
    return life.close(sale, Note(now, "higgle", _LAPSED))


def taken_from_stock(order: Order) -> tuple[tuple[int, ...], bool]:
    """How much of each line it must have taken, and whether any more than that goes back.

    Goods that are paid for stay taken until their price is promised back.
    """
    if order.closed is None:
        return tuple([line.quantity for line in order.deal.terms.lines]), False
    is_given_up = order.written_off is not None and order.side is not SUPPLIER
    return order.received, is_given_up or not order.overpaid_minor


def statement_of(sale: Order) -> Statement:
    """An operator's reason for ending a sale stays in the supplier's own store.

    A buyer hears of its own ending too, since its store may have been put back since.
    """
    closed = None
    if sale.closed is not None:
        ours = _LAPSED if sale.closed.reason == _LAPSED else "The supplier will deliver no more."
        closed = "The buyer had ended it." if sale.closed.theirs else ours
    return Statement(sale.id, closed, sale.granted_minor, sale.answered)
