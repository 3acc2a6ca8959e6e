"""A view, in the words that fill the prompts. Text about the rules is generated from them."""

from collections.abc import Callable, Sequence

from negotiation import trust
from negotiation.llm import many_terms
from negotiation.text.guards import quote
from negotiation.text.writer import REASONS
from negotiation.view import Offer, View
from protocol.currencies import coin_of
from protocol.money import format_money
from protocol.rulebook import BUYER, HOLD, MEANINGS, TRANSITIONS, Move, Side, State
from protocol.seeds import derive_seed

NO_REASON = "none"
REASON_NAMES = tuple(reason or NO_REASON for reason in REASONS)

# Older rounds are left out, so that a call's cost does not grow with the negotiation.
_ROUNDS_SHOWN = 8
_MESSAGES_SHOWN = 2
_LINES_SHOWN = 10

_LOT = (
    "The lines are traded as one lot, with one discount across them all. Every price here, and "
    'your "unit_price", is for the whole lot before shipping. Its largest lines, at list prices:'
)
_PART = (
    "This is only a part of your order, which code may split between suppliers. Your budget has "
    "to cover the other parts too, and the only rival offers shown are for these same goods."
)
_MUST_BUY = "You cannot go without these goods: any deal within your limits is better than none."


def legal_moves(view: View) -> tuple[Move, ...]:
    if view.side is not BUYER:
        state = State.LAST_TURN if view.round == view.rounds else State.SUPPLIER_TURN
    elif view.closing:
        state = State.FIRM
    else:
        state = State.BUYER_TURN if view.my_offers else State.NEW
    moves = [move for side, move in TRANSITIONS[state] if side is view.side]
    # At the close a hold asks for a renewal, which is for the buyer's code to ask.
    can_hold = bool(view.my_offers) and not view.closing
    return tuple(move for move in moves if move is not HOLD or can_hold)


def moves_text(side: Side) -> str:
    own = {move for exits in TRANSITIONS.values() for who, move in exits if who is side}
    return "\n".join(f"- {move}: {meaning}" for move, meaning in MEANINGS.items() if move in own)


def trust_text() -> str:
    breaches = [f"- {meaning} (minus {cost})" for cost, meaning in trust.BREACHES.values()]
    rule = (
        f"The buyer's trust in a supplier starts at {trust.INITIAL_TRUST}, and its code leaves at "
        f"{trust.LEAVE_AT_TRUST}. Only these acts of a supplier lower it:"
    )
    return "\n".join([rule, *breaches])


def public_facts(view: View, party: str) -> dict[str, str]:
    return {
        "party": party,
        "side": view.side,
        "counterparty": quote(view.counterparty),
        "item": f"{len(view.lot):,} order lines" if view.lot else quote(view.item),
        "quantity": "1 lot" if view.lot else f"{view.quantity:,}",
        "currency": view.currency,
        "round": str(view.round),
        "rounds": str(view.rounds),
    }


def private_facts(
    view: View, situations: Sequence[str], fence: Callable[[str], str]
) -> dict[str, str]:
    budget, currency = view.budget_minor, view.currency
    drawn = situations[derive_seed(view.seed, "situation") % len(situations)]
    return {
        "list_price": view.money(view.list_price_minor),
        "opening": view.money(view.opening_minor),
        "limit": view.money(view.limit_minor),
        "budget": "not set" if budget is None else format_money(budget, currency),
        "situation": view.situation or ("" if view.side is BUYER else drawn),
        "moves": moves_text(view.side),
        "trust": trust_text(),
        "coin": coin_of(currency),
        "history": _history(view, fence),
        "standing": "\n".join([*_goods(view), *_standing(view), *many_terms.guidance(view)]),
        "legal_moves": ", ".join(legal_moves(view)),
        "reasons": ", ".join(REASON_NAMES),
    }


def _history(view: View, fence: Callable[[str], str]) -> str:
    lines = []
    for offer in view.my_offers[-_ROUNDS_SHOWN:]:
        lines.append((offer.round, view.side is not BUYER, f"you: {_priced(offer, view)}."))
    for age, offer in enumerate(reversed(view.their_offers[-_ROUNDS_SHOWN:])):
        said = f" They said: {fence(offer.text)}" if offer.text and age < _MESSAGES_SHOWN else ""
        lines.append((offer.round, view.side is BUYER, f"they: {_priced(offer, view)}.{said}"))
    return "\n".join(f"Round {round}, {line}" for round, _, line in sorted(lines)) or "No offers."


def _goods(view: View) -> list[str]:
    largest = sorted(view.lot, key=lambda line: -line.quantity * line.unit_price_minor)
    rows = [
        f"- {n.quantity:,} of {quote(n.item)} at {format_money(n.unit_price_minor, view.currency)}"
        for n in largest[:_LINES_SHOWN]
    ]
    return [_PART] * view.is_part + ([_LOT, *rows] if rows else [])


def _standing(view: View) -> list[str]:
    if view.side is not BUYER:
        return ["This is your last move." if view.round == view.rounds else "It is your move."]
    rivals = [f"- {quote(offer.party)}: {_priced(offer, view)}" for offer in view.rival_offers]
    lines = ["Live rival offers:", *rivals] if rivals else ["There is no live rival offer."]
    lines.append(f"Your trust in this supplier is {view.trust}.")
    if view.must_buy:
        lines.append(_MUST_BUY)
    if view.closing:
        lines.append("The rounds are over, and this supplier's last price is final.")
    return lines


def _priced(offer: Offer, view: View) -> str:
    shipping = offer.terms.shipping_minor
    extra = f" plus {format_money(shipping, view.currency)} shipping in all" if shipping else ""
    extra = many_terms.in_brackets(offer.terms, view) + extra
    return f"{offer.move} at {view.money(offer.worth_minor)}{extra}"
