"""From a client's `move` to a decision. Whatever is refused here is refused by the view alone.

A price that is merely unwise passes, since stopping it is the mandate's job.
"""

import re
from collections.abc import Mapping
from decimal import Decimal

from msgspec.structs import replace

from higgle.services.mcp import Mistake
from negotiation.client_seat import Prompt
from negotiation.llm.briefing import legal_moves
from negotiation.view import Decision, NegotiatorFailure, View
from protocol.money import Price, minor_per_unit, price_of, to_decimal
from protocol.options import option_form
from protocol.rulebook import ACCEPT, COUNTER, HOLD, OFFER, WALK_AWAY, Move
from protocol.terms import Terms

MOVES = (COUNTER, HOLD, ACCEPT, WALK_AWAY)

_DECIMAL = re.compile(r"[0-9]{1,14}(\.[0-9]{1,12})?")


def open_moves(view: View) -> list[Move]:
    """A client calls its first offer a counter too."""
    return [COUNTER if move is OFFER else move for move in legal_moves(view)]


def stated_price(terms: Terms, currency: str) -> Decimal:
    """The figure that a client reads and gives: for one unit, or for all the lines of a lot."""
    return to_decimal(terms.goods_minor if terms.lines[1:] else terms.unit_price_minor, currency)


def decision_of(
    prompt: Prompt, move: str, unit_price: str, text: str, terms: Mapping[str, object]
) -> Decision:
    """Raises `Mistake`."""
    view = prompt.view
    chosen = _legal(move, view)
    # A veto's withdrawal has stock words, and so must any other, or a supplier could tell them
    # apart. At the close the award speaks for the buyer.
    decision = Decision(chosen, text="" if chosen is WALK_AWAY or view.closing else text)
    if chosen is WALK_AWAY:
        return decision
    if chosen is COUNTER:
        price, options = _price(_amount(unit_price), view), _options(terms, view)
        decision = replace(decision, unit_price_minor=price, terms=options)
    try:
        offer = prompt.resolve(decision).terms
    except NegotiatorFailure as failure:
        raise Mistake("unit_price is out of range. Give one nearer to the list price.") from failure
    assert offer is not None
    if chosen is not COUNTER:
        _check_meant(chosen, offer, unit_price, terms, view)
    if view.valuation is not None and not view.valuation.accepts(offer):
        way = "Walk away" if view.closing else "Counter with options from open_terms, or walk away"
        raise Mistake(f"The buyer rules out one of that offer's terms. {way}.")
    return decision


def _legal(move: str, view: View) -> Move:
    if (typed := move.strip().lower()) not in MOVES:
        raise Mistake(f"move must be one of {', '.join(MOVES)}.")
    if typed not in (legal := open_moves(view)):
        why = (
            "The rounds are over, and this supplier's offer is final."
            if view.closing
            else "You open, with a counter, which may be at the list price."
        )
        raise Mistake(f"{why} Your move must be {' or '.join(legal)}.")
    return Move(typed)


def _amount(typed: str) -> Decimal:
    if not (_DECIMAL.fullmatch(typed.strip()) and (amount := Decimal(typed))):
        raise Mistake(
            'unit_price must be a decimal above 0 in a string, such as "12.50", with no currency '
            "sign and no separator of thousands."
        )
    return amount


def _price(amount: Decimal, view: View) -> Price:
    """The first line's, in minor units. A lot comes to no more than was meant."""
    steps = minor_per_unit(view.currency) * view.per
    if (amount * steps) % 1:
        raise Mistake(f"unit_price may have at most {len(str(steps)) - 1} decimal places.")
    price = price_of(int(amount * steps), view.per)
    return view.valuation.price_under(price) if view.valuation and view.lot else price


def _options(typed: Mapping[str, object], view: View) -> dict[str, str] | None:
    """A term that is not named stays as it was, unless the buyer rules that option out."""
    valuation, worths = view.valuation, view.valuation.worths if view.valuation else {}
    offered = {
        term.name: [option for option in term.options if option in worths.get(term.name, ())]
        for term in view.negotiable
    }
    named = _forms(typed)
    for name, option in named.items():
        if option not in offered.get(name, ()):
            fix = "Use only names and options from its open_terms" if offered else "Leave terms out"
            raise Mistake(f"Those terms are not open with this supplier. {fix}.")
    if valuation is None:
        return None
    last = (view.my_offers[-1].terms if view.my_offers else valuation.list_terms).options
    unfit = {name: own for name, own in worths.items() if own and last.get(name) not in own}
    return {n: max(offered.get(n) or own, key=own.__getitem__) for n, own in unfit.items()} | named


def _forms(typed: Mapping[str, object]) -> dict[str, str]:
    try:
        return {option_form(n): option_form(one, option_form(n)) for n, one in typed.items()}
    except ValueError as error:
        raise Mistake(
            "terms must map a term's name to an option, as open_terms has them."
        ) from error


def _check_meant(
    move: Move, offer: Terms, unit_price: str, terms: Mapping[str, object], view: View
) -> None:
    """Nobody accepts, or holds at, another offer than the one that they name."""
    price = stated_price(offer, view.currency)
    is_other_price = unit_price and _amount(unit_price) != price
    if is_other_price or _forms(terms).items() - offer.options.items():
        raise Mistake(
            f"{move} is of the standing offer, at {price:f}, and you named another. "
            "Leave out unit_price and terms, or counter."
        )
