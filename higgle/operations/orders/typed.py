"""Quantities, amounts and days as a person types them, at a terminal or in a form."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from fractions import Fraction

from higgle.store.orders import OrderFilter
from protocol.currencies import currency_of
from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from scenarios.amounts import DecimalMark, parse_amount, parse_count
from scenarios.dates import parse_day
from settlement.orders.life import STATUSES
from settlement.orders.order import DAY, Order


def read_quantity(text: str) -> int:
    with _explained("The quantity"):
        return parse_count(text, 0, MAX_QUANTITY, _mark(text))


def read_refund(order: Order, text: str) -> int:
    """It is typed in the deal's own currency, and comes back as it was paid."""
    deal, currency = order.deal, order.deal.opening.currency
    with _explained("The amount"):
        own = parse_amount(
            text, currency, _mark(text) if currency_of(currency).places < 3 else None
        )
    return round(Fraction(own * deal.payable_minor, deal.terms.total_minor))


def read_filter(search: str = "", status: str = "", first: str = "", last: str = "") -> OrderFilter:
    """The days are those of ordering, in UTC, and both are included."""
    word = "_".join(status.casefold().replace("-", " ").split())
    known = next((one for one in STATUSES if one == word), None)
    if word and known is None:
        raise InputError(f"There is no status {status!r}. Choose from {', '.join(STATUSES)}.")
    return OrderFilter(
        search,
        known,
        _midnight(first) if first.strip() else None,
        _midnight(last) + DAY if last.strip() else None,
    )


def _mark(text: str) -> DecimalMark | None:
    """1,000 is a thousand, as higgle itself prints it. 1.000 stays ambiguous, and is refused."""
    return "." if re.search(r",[0-9]{3}\b", text) else None


def _midnight(typed: str) -> int:
    with _explained("The day"):
        day = parse_day(typed)
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{what}: {error}") from error
