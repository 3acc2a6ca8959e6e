"""Goods, prices and terms in a few words, for messages, prompts and screens."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from protocol.money import format_money
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.terms import Terms

_ITEMS_NAMED = 2
_TERM_TEMPLATES = {
    PAYMENT_TERMS: "payment {}",
    DELIVERY_DAYS: "delivery in {} days",
    SHIPPING_OPTION: "{} shipping",
}


class Counted(Protocol):
    """A line of an order, an offer or a result."""

    @property
    def item(self) -> str: ...

    @property
    def quantity(self) -> int: ...


def describe(terms: Terms, names: Iterable[str]) -> str:
    """The named terms, as in "payment net 30, delivery in 7 days, service fee 2.5%"."""
    options = terms.options
    return describe_options({name: options[name] for name in names if name in options})


def describe_options(options: Mapping[str, object]) -> str:
    phrases = [
        _TERM_TEMPLATES[name].format(option) if name in _TERM_TEMPLATES else f"{name} {option}"
        for name, option in options.items()
    ]
    return ", ".join(phrases).replace("_", " ")


def describe_goods(lines: Sequence[Counted], *, named: bool = False) -> str:
    """A quantity of one item, or "12 lines", to which `named` adds the first few items."""
    items = list(dict.fromkeys([line.item for line in lines]))
    if len(items) == 1:
        return f"{sum([line.quantity for line in lines]):,} \u00d7 {items[0]}"
    names = "; ".join(items[:_ITEMS_NAMED]) + "; \u2026" * (len(items) > _ITEMS_NAMED)
    return f"{len(items):,} lines" + f" ({names})" * named


def describe_price(terms: Terms, currency: str) -> str:
    """One line's unit price, or the total of several: no one line's price is their offer."""
    if len(terms.lines) == 1:
        return format_money(terms.unit_price_minor, currency)
    return f"{format_money(terms.total_minor, currency)} for the {len(terms.lines):,} lines"
