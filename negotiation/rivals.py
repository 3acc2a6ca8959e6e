"""How a supplier's offer compares with its rivals', by what the award goes by.

That is the landed cost, less what the terms are worth to the buyer.
"""

from collections.abc import Sequence

from negotiation.view import Offer, View
from protocol.money import Price


def best_rival_minor(view: View) -> int | None:
    """The price here that is as good as the best offer elsewhere, of those not ruled out."""
    return _best_minor(view, view.rival_offers)


def best_agreed_minor(view: View) -> int | None:
    """The same, of the offers that are agreed already, and so can be counted on."""
    return _best_minor(view, [offer for offer in view.rival_offers if offer.firm])


def is_beaten(view: View, now: int) -> bool:
    """Whether a better offer than this supplier's still stands.

    No limit has a say, since the claim would then tell of it.
    """
    costs = _costs(view, [offer for offer in view.rival_offers if offer.expires_at >= now])
    if not costs or not view.their_offers:
        return False
    valuation, terms = view.valuation, view.their_offers[-1].terms
    own = terms.total_minor if valuation is None else valuation.landed_minor(terms)
    return min(costs) < own


def _best_minor(view: View, offers: Sequence[Offer]) -> int | None:
    if not view.their_offers or not (costs := _costs(view, offers)):
        return None
    return int((min(costs) - _carriage_minor(view)) * view.per) // view.quantity


def _costs(view: View, offers: Sequence[Offer]) -> list[Price]:
    if view.valuation is None:
        return [offer.terms.total_minor for offer in offers]
    return [offer.net_minor for offer in offers if offer.net_minor is not None]


def _carriage_minor(view: View) -> int:
    """The shipping that this view's prices and limit leave out."""
    if view.valuation is None:
        return view.their_offers[-1].terms.shipping_minor
    return view.valuation.carriage_minor
