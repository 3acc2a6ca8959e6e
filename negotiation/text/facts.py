"""What is public in a negotiation, and so may be said."""

import msgspec

from protocol.money import Price
from protocol.terms import Opening, Terms


class Facts(msgspec.Struct, frozen=True):
    """What both parties already know, or learn from this message's own terms."""

    amounts_minor: tuple[Price, ...]
    counts: tuple[int, ...]
    names: tuple[str, ...]
    currency: str
    terms: Terms | None = None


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
