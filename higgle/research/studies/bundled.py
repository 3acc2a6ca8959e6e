"""The bundled studies. Each is the bundled scenario of its name, and a grid to sweep it over."""

from msgspec import Struct


class Study(Struct, frozen=True):
    question: str
    vary: dict[str, list[str]]


STUDIES = {
    "ceiling": Study(
        "How much of a higher reservation price, 94 in place of 88, ends up in the price?",
        {"buyer.negotiator": ["adaptive", "linear"], "buyer.reservation_price": ["88", "94"]},
    ),
    "hold-move": Study(
        "What changes when suppliers may hold their price, and need not concede or leave?",
        {
            "buyer.negotiator": ["adaptive", "linear"],
            "research.hold_move": ["forbidden", "allowed"],
        },
    ),
    "trust-bug": Study(
        "What does a buyer lose by taking 0.05 of trust from a supplier for each honest hold?",
        {
            "buyer.negotiator": ["adaptive", "boulware"],
            "research.hold_trust_cost": ["0", "0.05"],
        },
    ),
    "bluffing": Study(
        "Does letting a buyer bluff change the price, where suppliers half believe it or do not?",
        {"suppliers.*.negotiator.belief": ["0.5", "0"], "research.speech": ["guarded", "free"]},
    ),
    "reverse-auction": Study(
        "With no binding ceiling, how do a reverse auction, sealed bids and haggling compare?",
        {"mechanism": ["reverse-auction", "sealed-bid", "haggle"]},
    ),
}
