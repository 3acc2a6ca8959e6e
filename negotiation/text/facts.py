"""What is public in a negotiation, and so may be said."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from protocol.money import Price
from protocol.rulebook import ACCEPT, Move, Side
from protocol.terms import Opening, Terms

_T = TypeVar("_T")
_OFFERS_RECALLED = 30


class Facts(msgspec.Struct, frozen=True):
    """What both parties already know, or learn from this message's own terms.

    `ours` and `theirs` are each side's earlier offers, oldest first. The list terms count as the
    supplier's first.
    """

    amounts_minor: tuple[Price, ...]
    counts: tuple[int, ...]
    names: tuple[str, ...]
    currency: str
    terms: Terms | None = None
    move: Move | None = None
    side: Side | None = None
    ours: tuple[Terms, ...] = ()
    theirs: tuple[Terms, ...] = ()


def recalled(offers: Sequence[_T]) -> Sequence[_T]:
    """The first and the latest, so that a draft's check does not grow with the negotiation."""
    return offers if len(offers) <= _OFFERS_RECALLED else (offers[0], *offers[-_OFFERS_RECALLED:])


def public_facts(
    opening: Opening,
    side: Side,
    move: Move,
    offered: Terms | None,
    ours: Sequence[Terms] = (),
    theirs: Sequence[Terms] = (),
) -> Facts:
    """The facts for a draft that goes with this move, after each side's earlier offers."""
    listed = opening.list_terms
    standing = theirs if move is ACCEPT else ours
    stated = offered or (standing[-1] if standing else listed)
    known = (stated, listed, *ours, *theirs)
    amounts: list[Price] = [terms.total_minor for terms in known]
    if is_one_line := len(listed.lines) == 1:
        amounts += [terms.unit_price_minor for terms in known]
    counts = (stated.quantity if is_one_line else len(listed.lines), stated.delivery_days)
    names = (opening.item, opening.buyer.name, opening.supplier.name)
    if side is Side.BUYER:
        theirs = (listed, *theirs)
    else:
        ours = (listed, *ours)
    return Facts(
        tuple(amounts), counts, names, opening.currency, stated, move, side, (*ours,), (*theirs,)
    )
