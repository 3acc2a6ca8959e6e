"""Prices that are more likely a slip of the fingers than a move.

These checks use the public prices and a side's own `Stake`. None knows a hard cap, so what a person
in a seat is told is the same on either side of one.
"""

from negotiation.people.conversation import Stake
from negotiation.people.table import Table
from protocol.money import Price
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.terms import Terms

# How far outside the prices on the table an offer may lie before it is doubted, or refused.
ODD, ABSURD = 1.1, 1.5


def strays(price_minor: Price, table: Table, factor: float) -> bool:
    """Whether it is this far under the buyer's bid, or over the list price and the ask."""
    bid, ask = table.last(BUYER), table.last(SUPPLIER)
    known = [float(one.unit_price_minor) for one in (bid, ask, table.opening.list_terms) if one]
    # A first bid may be low on purpose.
    lowest = min(known) if bid else min(known) / 2
    return float(price_minor) * factor < lowest or price_minor > max(known) * factor


def ruled_out(stake: Stake | None, side: Side, terms: Terms) -> str:
    """Why this side's own guards would end the negotiation at these terms, if they would."""
    if stake is None:
        return ""
    if stake.valuation is not None and not stake.valuation.accepts(terms):
        return "Those terms are ruled out for your side."
    if side is SUPPLIER and stake.equivalent(terms) < stake.limit_minor:
        return "That is under the floor set for your side."
    return ""


def is_over_reservation(stake: Stake | None, side: Side, terms: Terms) -> bool:
    return stake is not None and side is BUYER and stake.equivalent(terms) > stake.limit_minor
