"""The directory in memory: listings by item."""

from collections.abc import Iterable, Sequence

from directory.listing import Listing, NoSuchItem, cheapest_first
from directory.nearest import nearest
from protocol.names import name_key


class Index:
    """A `Directory` that takes its listings on trust. A DID has one for an item and currency."""

    def __init__(self, listings: Iterable[Listing] = ()) -> None:
        self._items: dict[str, dict[str, dict[str, Listing]]] = {}  # By item, currency and DID.
        self._sold_by: dict[str, set[tuple[str, str]]] = {}
        for listing in listings:
            self.add(listing)

    def add(self, listing: Listing) -> None:
        key = name_key(listing.item)
        self._items.setdefault(key, {}).setdefault(listing.currency, {})[listing.did] = listing
        self._sold_by.setdefault(listing.did, set()).add((key, listing.currency))

    def remove(self, did: str) -> None:
        """Drop all of a supplier's listings, if it has any."""
        for key, currency in self._sold_by.pop(did, ()):
            currencies = self._items[key]
            del currencies[currency][did]
            if not currencies[currency]:
                del currencies[currency]
            if not currencies:
                del self._items[key]

    async def find(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        return self.look_up(item, currency, also)

    def look_up(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        key, found = name_key(item), []
        for one in (key, *map(name_key, also)):
            found += cheapest_first(self._items.get(one, {}).get(currency, {}).values())
        if found:
            return found
        currencies = self._items.get(key, {})
        if currencies:
            raise NoSuchItem(item, currency, [self._spelling(key)], sorted(currencies))
        raise NoSuchItem(item, currency, [self._spelling(k) for k in nearest(key, self._items)])

    def _spelling(self, key: str) -> str:
        return min(one.item for sellers in self._items[key].values() for one in sellers.values())
