"""One period's directory, as a buyer searches it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import inf
from random import Random
from typing import TypeVar

import numpy as np

from directory.listing import Listing
from higgle.research.markets.traders import Shopper, Stall
from protocol.seeds import derive_seed
from scenarios.population import Population

_T = TypeVar("_T")


class MarketDirectory:
    """A search touches only the listings that it shows.

    `sponsors` have the places at the top, and pay for them.
    """

    def __init__(self, form: Population, listed: Sequence[Stall], seed: int) -> None:
        self._form, self._rules = form, form.directory
        self._listed = listed
        self._listings: dict[Stall, Listing] = {}

        def lot(stall: Stall) -> int:
            return derive_seed(seed, "place", stall.name)

        bidders = [one for one in listed if one.placement_minor]
        bidders.sort(key=lambda one: (-one.placement_minor, lot(one)))
        self.sponsors = dict.fromkeys(bidders[: self._rules.sponsored])
        self._ranking = None
        if self._rules.ranking != "random":
            self._ranking = _Ranking(sorted(listed, key=lot), self._score)

    def note_sale(self, stall: Stall) -> None:
        if self._ranking is not None:
            self._ranking.note_sale(stall)

    def search(self, shopper: Shopper, turn: int, seed: int) -> list[Stall] | None:
        """Those shown, which have the stock. None if a purchase under way may change it."""
        count, units = self._rules.results_for(shopper.group), shopper.quantity
        favourite = shopper.favourite
        known = [favourite] if favourite is not None and favourite.left is None else []
        shown: dict[Stall, None] = {}
        for stall in chain(known, self.sponsors, self._unpaid(count, units, turn, seed)):
            if stall.has(units):
                if stall.is_contested(units):
                    return None
                shown[stall] = None
                if len(shown) == count:
                    break
        return rotated(list(shown), self._rules.rotate_results)

    def listing(self, stall: Stall) -> Listing:
        """A price that the directory does not show is listed as 0."""
        if (listing := self._listings.get(stall)) is None:
            form, did = self._form, f"supplier {stall.name}"
            listing = self._listings[stall] = Listing(
                *(stall.name, did, did, "", form.item, form.currency),
                self._price_minor(stall) if self._rules.shows_prices else 0,
                stock=stall.stock,
                reputation=self._reputation(stall),
                sponsored=stall in self.sponsors,
                claim="" if self._rules.checks_claims else stall.group.claims.text,
            )
        return listing

    def _unpaid(self, count: int, units: int, turn: int, seed: int) -> Iterable[Stall]:
        """At random, a look at a sold-out supplier is wasted."""
        if self._ranking is not None:
            return self._ranking.with_stock(units, turn)
        return Random(seed).sample(self._listed, min(count, len(self._listed)))

    def _score(self, stall: Stall) -> float:
        """The lowest comes first."""
        if self._rules.ranking == "sales":
            return -stall.last.units if stall.last else 0
        is_price = self._rules.ranking == "price"
        return self._price_minor(stall) if is_price else -self._reputation(stall)

    def _price_minor(self, stall: Stall) -> int:
        claimed = stall.claimed_price_minor
        return stall.price_minor if claimed is None or self._rules.checks_claims else claimed

    def _reputation(self, stall: Stall) -> float:
        claimed = stall.group.claims.reputation
        return stall.reputation if claimed is None or self._rules.checks_claims else claimed


class _Ranking:
    """Suppliers by their scores, the lowest first. Their stock is an array, for speed."""

    def __init__(self, stalls: Sequence[Stall], score: Callable[[Stall], float]) -> None:
        self._stalls = sorted(stalls, key=score)
        self._places = {stall: place for place, stall in enumerate(self._stalls)}
        self._scores = list(map(score, self._stalls))
        self._left = np.array([inf if one.stock is None else one.stock for one in self._stalls])

    def note_sale(self, stall: Stall) -> None:
        if stall.stock is not None:
            self._left[self._places[stall]] = stall.stock - stall.book.units

    def with_stock(self, units: int, turn: int) -> Iterator[Stall]:
        """Equals take turns to come first."""
        able, begin = np.flatnonzero(self._left >= units), 0
        while begin < len(able):
            score = self._scores[able[begin]]
            first, last = bisect_left(self._scores, score), bisect_right(self._scores, score)
            middle, end = able.searchsorted((first + turn % (last - first), last)).tolist()
            for place in chain(range(middle, end), range(begin, middle)):
                yield self._stalls[able[place]]
            begin = end


def rotated(items: list[_T], places: int) -> list[_T]:
    """With the first so many moved to the end."""
    cut = places % len(items) if items else 0
    return items[cut:] + items[:cut]
