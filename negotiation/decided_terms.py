"""A decision's price and options, checked. They are a negotiator's own objects, so may be anything.

`per` is the number of units that a view's prices are for. What is wrong raises `NegotiatorFailure`.
"""

from collections.abc import Mapping
from decimal import Decimal
from operator import index
from typing import SupportsIndex

from negotiation.failures import INVALID_MOVE
from negotiation.view import NegotiatorFailure
from protocol.currencies import coin_of
from protocol.money import MAX_AMOUNT_MINOR, Price, as_price
from protocol.options import MAX_TERMS, option_form
from protocol.terms import Opening, Terms, vary

_MOST_OVER_LIST = 3


def whole_price(price: object, opening: Opening, per: int) -> int:
    # NumPy's integers are welcome. A float is not: it is usually dollars given for cents.
    if isinstance(price, bool) or not isinstance(price, SupportsIndex):
        coins = coin_of(opening.currency, plural=True)
        problem = f"unit_price_minor must be a whole number of {coins}, not {price!r:.80}."
        raise NegotiatorFailure(INVALID_MOVE, problem)
    listed = opening.list_terms
    highest = (MAX_AMOUNT_MINOR - listed.shipping_minor) * per // listed.lines[0].quantity
    if not 0 < index(price) <= highest:
        raise NegotiatorFailure(INVALID_MOVE, "unit_price_minor is out of range.")
    return index(price)


def spelt_out(
    price: object, named: Mapping[str, object], last: Terms, opening: Opening, per: int
) -> Terms:
    """The offer at this price, with the named options in place of the `last` ones."""
    try:
        names = [(option_form(name), typed) for name, typed in named.items()]
        options = last.options | {name: option_form(typed, name) for name, typed in names}
    except (AttributeError, ValueError) as error:
        problem = f"A decision's terms must map each term's name to an option: {error}"
        raise NegotiatorFailure(INVALID_MOVE, problem) from error
    stated = _stated_price(price, opening, per)
    return within_limits(vary(opening.list_terms, opening.negotiable, stated, options))


def within_limits(terms: Terms) -> Terms:
    if len(terms.custom) > MAX_TERMS or terms.total_minor > MAX_AMOUNT_MINOR:
        raise NegotiatorFailure(INVALID_MOVE, "The offer has too many terms, or is too large.")
    return terms


def _stated_price(price: object, opening: Opening, per: int) -> Price:
    """A price that is meant as it stands may be finer than a cent, where the deal's are."""
    if per == 1:
        return whole_price(price, opening, per)
    try:
        stated = as_price(price) if isinstance(price, Decimal) else whole_price(price, opening, per)
    except ValueError as error:
        raise NegotiatorFailure(INVALID_MOVE, f"unit_price_minor is wrong: {error}.") from error
    # One of the view's own prices, given here, would be at least ten times what was meant.
    if not 0 < stated <= _MOST_OVER_LIST * opening.list_terms.unit_price_minor:
        problem = "With terms, unit_price_minor is for one unit, and this is out of range."
        raise NegotiatorFailure(INVALID_MOVE, f"{problem} The view's are for {per:,}.")
    return stated
