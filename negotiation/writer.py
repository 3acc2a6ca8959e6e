"""The words for a move. The writer is given the move, its terms and a reason, and no secret."""

from negotiation.view import Reason
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, SUPPLIER, WALK_AWAY, Move, Side
from protocol.terms import Terms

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

REASONS: dict[Reason, str] = {
    "": "",
    "better_offer": " We have a better offer elsewhere.",
    "market": " That is in line with the market.",
    "volume": " That reflects the size of the order.",
    "costs": " Our expenses have risen.",
    "goodwill": " We would like to work with you.",
}


def write(side: Side, move: Move, terms: Terms | None, currency: str, reason: Reason = "") -> str:
    if terms is None:
        return _COMMITMENT if move is ACCEPT else _TEMPLATES[side, move]
    price = format_money(terms.unit_price_minor, currency)
    sentence = _TEMPLATES[side, move].format(price=price, quantity=f"{terms.quantity:,}")
    return sentence + REASONS[reason]
