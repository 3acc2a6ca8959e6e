"""Orders for the accounts, one row to a line. Each column of money adds up to the ledger's."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import IO

from higgle.operations.orders.fields import own_minor
from higgle.operations.spreadsheets import Cell, write_csv, write_xlsx
from higgle.store.orders import OrderFilter
from higgle.store.store import Store
from protocol.currencies import USD
from protocol.money import Price, to_decimal
from settlement.orders import life
from settlement.orders.order import Order

COLUMNS = (
    *("deal_id", "line", "po_number", "supplier", "buyer", "status", "payment_terms"),
    *("ordered_on", "due_on", "paid_on", "item", "quantity", "received", "unit_price"),
    *("currency", "shipping", "total", "paid", "refunded", "exchange_rate", "account"),
    *("total_usdc", "pending_usdc", "payable_usdc", "paid_usdc", "refunded_usdc", "posted_usdc"),
)


def rows(store: Store, wanted: OrderFilter) -> Iterator[list[Cell]]:
    """Oldest first, and all as they stood at one moment."""
    with store.database.snapshot():
        now = store.clock()
        for order in store.orders.every(wanted):
            yield from _rows(order, now)


def export_csv(store: Store, wanted: OrderFilter, file: IO[str]) -> int:
    return write_csv(file, COLUMNS, rows(store, wanted))


def export_xlsx(store: Store, wanted: OrderFilter, file: IO[bytes]) -> int:
    wide = ("deal_id", "supplier", "buyer", "item", "account")
    return write_xlsx(file, "Orders", COLUMNS, rows(store, wanted), wide)


def _rows(order: Order, now: int) -> Iterator[list[Cell]]:
    deal, opening, lines = order.deal, order.deal.opening, order.deal.terms.lines
    currency, balance, received = opening.currency, order.balance, order.received
    ordered = _values(order, [line.quantity for line in lines])
    arrived, to_come = _values(order, received), _values(order, order.outstanding)
    # What was paid for as delivered belongs to the lines that were.
    paid_for = arrived if order.paid_minor <= order.received_minor else ordered
    paid_for, to_come = (one if any(one) else ordered for one in (paid_for, to_come))
    refunded_for = to_come if order.refunded_minor < order.paid_minor and order.closed else paid_for
    own = [
        _shares(amount, weights, currency)
        for amount, weights in (
            (deal.terms.shipping_minor, ordered),
            (deal.terms.total_minor, ordered),
            (own_minor(order, order.paid_minor), paid_for),
            (own_minor(order, order.refunded_minor), refunded_for),
        )
    ]
    usdc = [
        _shares(amount, weights, USD)
        for amount, weights in (
            (deal.payable_minor, ordered),
            (balance.pending_minor, to_come),
            (balance.payable_minor, arrived),
            (order.paid_minor, paid_for),
            (order.refunded_minor, refunded_for),
        )
    ]
    usdc.append([paid - back for paid, back in zip(usdc[-2], usdc[-1], strict=True)])
    parties = (deal.terms.po_number, opening.supplier.name, opening.buyer.name)
    days = [_day(at) for at in (order.placed_at, order.due_at, order.paid_at)]
    heading: list[Cell] = [*parties, life.status(order, now), deal.terms.payment_terms, *days]
    for n, line in enumerate(lines):
        goods = (line.item, line.quantity, received[n], to_decimal(line.unit_price_minor, currency))
        in_own = (currency, *[one[n] for one in own], deal.exchange_rate, order.account)
        in_usdc = [one[n] if deal.paid_in == USD else None for one in usdc]
        yield [order.id, n + 1, *heading, *goods, *in_own, *in_usdc]


def _values(order: Order, quantities: Iterable[int]) -> list[Price]:
    lines = zip(order.deal.terms.lines, quantities, strict=True)
    return [line.unit_price_minor * quantity for line, quantity in lines]


def _shares(amount_minor: int, weights: Sequence[Price], currency: str) -> list[Decimal]:
    """Rounded so that they add up to the whole."""
    if not amount_minor or len(weights) == 1:
        return [to_decimal(amount_minor, currency)] * len(weights)
    whole = Fraction(sum(weights))
    ends = [0, *[round(amount_minor * Fraction(one) / whole) for one in accumulate(weights)]]
    return [to_decimal(end - start, currency) for start, end in pairwise(ends)]


def _day(at: int | None) -> date | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).date()
