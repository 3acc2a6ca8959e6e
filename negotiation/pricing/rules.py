"""Sellers that reprice by a rule of thumb. Each `step` is a share of the first list price."""

from typing import Annotated

from msgspec import Meta, Struct

from negotiation.hooks import PriceView
from negotiation.strategies.time_based import Share

Step = Annotated[float, Meta(ge=0, le=0.25)]

# A rise that goes too far loses a whole sale, and a cut only a little of one. So after a cut, rises
# start at this share of a step, and grow by this ratio for as long as they cost nothing.
_FIRST_RISE, _GROWTH = 1 / 32, 1.2
# Of the list price. Sales that were haggled down further are no reason to raise it.
_NEAR_LIST = 0.9


class Undercutter(Struct, forbid_unknown_fields=True):
    """Goes a step under the lowest rival, between its cost and its first price: Bertrand, 1883."""

    step: Step = 0.005

    def set_price(self, view: PriceView) -> int:
        if (rival := view.lowest_rival_minor) is None:
            return view.first_price_minor
        cut = max(round(self.step * view.first_price_minor), self.step > 0)
        return min(max(rival - cut, view.cost_minor), view.first_price_minor)


class Repricer(Struct, forbid_unknown_fields=True, dict=True):
    """Raises its price if it sold out, or won over `win_rate` of those who asked. Else it cuts."""

    step: Step = 0.02
    win_rate: Share = 0.75

    def __post_init__(self) -> None:
        self._rise = 1.0

    def set_price(self, view: PriceView) -> int:
        price, step = view.list_price_minor, self.step * view.first_price_minor
        if view.is_new or not view.market_demand or not step:
            return price
        if view.sold_out or view.deals > self.win_rate * view.asked:
            if view.revenue_minor < _NEAR_LIST * price * view.sold:
                return price
            rise, self._rise = self._rise, min(self._rise * _GROWTH, 1.0)
            return price + max(round(rise * step), 1)
        self._rise = _FIRST_RISE
        return max(price - max(round(step), 1), view.cost_minor)
