"""The words for a move. The writer is given the move, its terms and a reason, and no secret."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from negotiation.sanitizer import Facts
from negotiation.view import Reason, Wording
from protocol.money import format_money
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, SUPPLIER, WALK_AWAY, Move, Side
from protocol.terms import Negotiable, Opening, Terms

_TEMPLATES = {
    (BUYER, OFFER): "We would like {quantity} at {price} each.",
    (BUYER, COUNTER): "We can offer {price}.",
    (BUYER, HOLD): "We are staying at {price}.",
    (BUYER, ACCEPT): "{price} works for us. Please confirm it.",
    (BUYER, WALK_AWAY): "Thank you. We will not go ahead this time.",
    (SUPPLIER, COUNTER): "We can do {price}.",
    (SUPPLIER, HOLD): "Our price stays at {price}.",
    (SUPPLIER, ACCEPT): "Agreed at {price}. The stock is set aside for you.",
    (SUPPLIER, WALK_AWAY): "Thank you. We will have to pass on this order.",
}
_COMMITMENT = "We accept your offer."
_ITEMS_NAMED = 2

# Only the first states a fact, and a seat checks it. Code knows nothing of markets or past costs.
REASONS: dict[Reason, str] = {
    "": "",
    "better_offer": " We have a better offer elsewhere.",
    "market": " Please compare that with the market.",
    "volume": " Please consider the size of the order.",
    "costs": " We have our expenses to consider.",
    "goodwill": " We would like to work with you.",
}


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


def write(
    side: Side,
    move: Move,
    terms: Terms | None,
    currency: str,
    reason: Wording = "",
    negotiable: Sequence[Negotiable] = (),
) -> str:
    if terms is None:
        return _COMMITMENT if move is ACCEPT else _TEMPLATES[side, move]
    price, is_one_line = describe_price(terms, currency), len(terms.lines) == 1
    if reason == "call" and is_one_line:
        return f"We invite your bid for {terms.quantity:,}. The call is {price} each."
    if reason == "call":
        return f"We invite your bid. The call is {price}."
    template = _TEMPLATES[side, COUNTER if move is OFFER and not is_one_line else move]
    sentence = template.format(price=price, quantity=f"{terms.quantity:,}")
    if negotiable:
        sentence += f" Terms: {describe(terms, (term.name for term in negotiable))}."
    if is_one_line and terms.shipping_option:
        sentence += f" The order comes to {format_money(terms.total_minor, currency)}."
    return sentence + REASONS[reason]


def public_facts(opening: Opening, offered: Terms | None, theirs: Terms | None) -> Facts:
    """The figures and names that a draft for this offer may state."""
    stated, listed = offered or opening.list_terms, opening.list_terms
    known = (stated, listed, theirs or listed)
    if len(listed.lines) == 1:
        prices, count = [terms.unit_price_minor for terms in known], stated.quantity
    else:
        prices, count = [terms.total_minor for terms in known], len(listed.lines)
    counts = (count, stated.delivery_days)
    names = (opening.item, opening.buyer.name, opening.supplier.name)
    return Facts((*prices, stated.total_minor), counts, names, opening.currency, stated)
