"""The words for a move. The writer is given the move, its terms and a reason, and no secret."""

from collections.abc import Sequence

from negotiation.text.describe import describe, describe_price
from negotiation.view import Reason, Wording
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, SUPPLIER, WALK_AWAY, Move, Side
from protocol.terms import Negotiable, Terms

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
