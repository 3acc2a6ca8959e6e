"""One period's directory, as a buyer searches it."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from random import Random
from typing import TypeVar

from directory.listing import Listing
from higgle.research.markets.traders import Shopper, Stall
from protocol.seeds import derive_seed
from scenarios.population import Population

_T = TypeVar("_T")


class MarketDirectory:
    """A search touches only the listings that it shows, and the sold-out ones that it passes.

    `sponsors` have the places at the top, and pay for them. `smallest` is the least that any buyer
    wants in the period.
    """

    def __init__(self, form: Population, listed: Sequence[Stall], seed: int, smallest: int) -> None:
        self._form, self._rules, self._smallest = form, form.directory, smallest
        self._listed = listed
        self._listings: dict[Stall, Listing] = {}

        def lot(stall: Stall) -> int:
            return derive_seed(seed, "place", stall.name)

        bidders = [one for one in listed if one.placement_minor]
        bidders.sort(key=lambda one: (-one.placement_minor, lot(one)))
        self.sponsors = bidders[: self._rules.sponsored]
        self._ranks: deque[list[Stall]] = deque()
        if self._rules.ranking != "random":
            ranked = sorted(listed, key=lambda one: (self._score(one), lot(one)))
            self._ranks += (list(equals) for _, equals in groupby(ranked, self._score))

    def search(self, shopper: Shopper, turn: int, seed: int) -> list[Stall] | None:
        """Those shown, which have the stock. None if a purchase under way may change it."""
        count, units = self._rules.results_for(shopper.group), shopper.quantity
        favourite = shopper.favourite
        known = [favourite] if favourite is not None and favourite.left is None else []
        shown: dict[Stall, None] = {}
        for stall in chain(known, self.sponsors, self._unpaid(count, turn, seed)):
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

    def _unpaid(self, count: int, turn: int, seed: int) -> Iterator[Stall]:
        """At random, a look at a sold-out supplier is wasted. In a ranking, equals take turns."""
        if self._rules.ranking == "random":
            yield from Random(seed).sample(self._listed, min(count, len(self._listed)))
        ranks = self._ranks
        while ranks and not any(one.has(self._smallest) for one in ranks[0]):
            ranks.popleft()
        for equals in ranks:
            yield from (equals[(turn + place) % len(equals)] for place in range(len(equals)))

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


def rotated(items: list[_T], places: int) -> list[_T]:
    """With the first so many moved to the end."""
    cut = places % len(items) if items else 0
    return items[cut:] + items[:cut]
