"""The reserve: a price just inside a side's limit, which the default negotiator plays to instead.

Offers can give away only what they depend on. These give away the reserve, and many limits share
one reserve. A supplier's comes from `supplier_agents.markup`.
"""

from functools import lru_cache
from math import floor, log

from msgspec.structs import replace

from negotiation.view import Offer, View
from protocol.rulebook import BUYER
from protocol.seeds import draw_between

# The ratio between neighbouring reserves of a buyer.
_RUNG = 1.035
# Of the limit: the least that a reserve leaves, so that an accepted bid is worth having.
_LEAST_SAVING = 0.002
_OFFSETS = 10**6
# A buyer's limit, on average, over its reserve.
TYPICAL_LIMIT = 1.02


@lru_cache(maxsize=64)
def reserve_under(limit_minor: int, seed: int) -> int:
    """A buyer's reserve: the highest rung under its limit, on a ladder that the seed shifts.

    A drawn share of the limit would not do, since a seed may be known and the share undone.
    """
    offset = draw_between(0, _OFFSETS - 1, seed, "reserve") / _OFFSETS
    rung = floor(log(max(limit_minor * (1 - _LEAST_SAVING), 1), _RUNG) - offset)
    return max(int(_RUNG ** (rung + offset)), 1)


def at_reserve(view: View) -> View:
    """The view with its limit, and every price worked out from that, taken from the reserve alone.

    A buyer still takes final asks above its reserve, so its limit becomes a typical one for it.
    `feasible` and `packages` reach the limit, so they are left out.
    """
    reserve, valuation, is_buyer = view.reserve_minor, view.valuation, view.side is BUYER
    if is_buyer:
        opening, limit = view.opening_minor, int(reserve * TYPICAL_LIMIT)
    else:
        opening, limit = max(view.list_price_minor, reserve), reserve
    if valuation is None:
        return replace(view, opening_minor=opening, limit_minor=limit)

    def shown(offer: Offer) -> Offer:
        if offer.net_minor is not None:
            return offer
        # The seat shows an offer that is ruled out as just beyond the limit.
        price = max(valuation.equivalent(offer.terms), 1)
        price = max(price, limit + 1) if is_buyer else min(price, limit - 1)
        return replace(offer, worth_minor=price)

    return replace(
        view,
        opening_minor=opening,
        limit_minor=limit,
        their_offers=tuple(map(shown, view.their_offers)),
        feasible=(),
        packages=(),
    )
