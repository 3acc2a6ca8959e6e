"""How a buyer shops when its negotiator has no `shortlist` or no `choose` of its own."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from directory.listing import Listing
from negotiation.view import Offer
from protocol.seeds import derive_seed

_QUANTILES = 64


class Habits(Struct, frozen=True):
    """It goes by price, and never by place, unless the directory shows it no prices.

    A price counts for more by `caution` at a reputation of a half. That falls with the square of
    what a reputation lacks, so that a newcomer is not shut out. The `favourite`'s price counts for
    less by `loyalty`. It asks `asks` suppliers.
    """

    asks: int
    caution: float
    loyalty: float
    favourite: str
    seed: int

    def shortlist(self, listings: Sequence[Listing]) -> list[Listing]:
        def cost(one: Listing) -> tuple[float, int]:
            risk = 1 + self.caution * (2 * (1 - (one.reputation or 0))) ** 2
            felt, lot = self._felt(float(one.list_price_minor or 1) * risk, one.supplier)
            return felt, lot if one.list_price_minor else 0

        return sorted(listings, key=cost)[: self.asks]

    def choose(self, offers: Sequence[Offer]) -> Offer:
        return min(offers, key=lambda one: self._felt(one.terms.total_minor, one.party))

    def _felt(self, price_minor: float, supplier: str) -> tuple[float, int]:
        """The seed breaks ties."""
        discount = self.loyalty if supplier == self.favourite else 0
        return price_minor * (1 - discount), derive_seed(self.seed, "tie", supplier)


class Expectations:
    """What buyers know of the prices to be had: the last asks that they all met in a period.

    A buyer settles how many to ask before it asks any, as in Stigler, 1961.
    """

    def __init__(self, asks_minor: Counter[int]) -> None:
        prices = sorted(asks_minor)
        ranks = np.cumsum([asks_minor[price] for price in prices]) / asks_minor.total()
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        self._prices = np.array(prices)[np.searchsorted(ranks, shares)]
        self._below = np.arange(1, _QUANTILES + 1) / _QUANTILES

    def worth_asking(self, value_minor: int, unit_cost_minor: float, most: int) -> int:
        """As many as each lower the expected price of a unit by more than asking costs."""
        gaps = np.diff(np.minimum(self._prices, value_minor), append=value_minor)
        for asked in range(1, most):
            if gaps @ (self._below * (1 - self._below) ** asked) <= unit_cost_minor:
                return asked
        return most
