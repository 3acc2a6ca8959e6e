"""The words for a move. The writer is given the move, its terms and a reason, and no secret."""

from collections.abc import Iterable, Mapping, Sequence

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
    price = format_money(terms.unit_price_minor, currency)
    if reason == "call":
        return f"We invite your bid for {terms.quantity:,}. The call is {price} each."
    sentence = _TEMPLATES[side, move].format(price=price, quantity=f"{terms.quantity:,}")
    if negotiable:
        sentence += f" Terms: {describe(terms, (term.name for term in negotiable))}."
    if len(terms.lines) > 1 or terms.shipping_option:
        sentence += f" The order comes to {format_money(terms.total_minor, currency)}."
    return sentence + REASONS[reason]


def public_facts(opening: Opening, offered: Terms | None, theirs: Terms | None) -> Facts:
    """The figures and names that a draft for this offer may state."""
    stated, listed = offered or opening.list_terms, opening.list_terms
    prices = [terms.unit_price_minor for terms in (stated, listed, theirs or listed)]
    counts = (stated.quantity, stated.delivery_days)
    names = (opening.item, opening.buyer.name, opening.supplier.name)
    return Facts((*prices, stated.total_minor), counts, names, opening.currency, stated)
