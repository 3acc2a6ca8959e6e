"""What each rail has been asked for, listed once for a whole batch of orders.

An order is paid only after its rail has said what another copy of the store paid for it. Asking
for each order by itself would read the same weeks of payments again and again.
"""

from collections import defaultdict

from higgle.store.store import Store
from settlement.deal import purchase_id_of
from settlement.payer import CLOCK_SKEW_SECONDS
from settlement.rails.rail import PaymentRequest, Rail
from settlement.rails.route import Route

_ByPurchase = dict[str, list[PaymentRequest]]

# Another copy may be running after all, so a list is not trusted for long.
_FRESH_SECONDS = 600


class RailLists:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lists: dict[Route | None, tuple[int, int, _ByPurchase]] = {}

    async def since(self, began: int, rail: Rail, purchase_id: str) -> _ByPurchase:
        """The requests on that purchase's rail, for every purchase that began then or later."""
        route, now = self._store.route(purchase_id), self._store.clock()
        kept = self._lists.get(route)
        if kept is None or began < kept[0] or now > kept[1] + _FRESH_SECONDS:
            found: _ByPurchase = defaultdict(list)
            for one in await rail.requests(max(began - CLOCK_SKEW_SECONDS, 0)):
                found[purchase_id_of(one.transfer.deal_id)].append(one)
            kept = self._lists[route] = (began, now, found)
        return kept[2]
