"""What each account has committed, owes and has spent, against its budget."""

from msgspec import Struct

from higgle.store.store import Store
from protocol.currencies import USD
from protocol.exchange import convert_total
from settlement.orders.order import DAY

SOON_DAYS = 7


class AccountOverview(Struct, frozen=True):
    """In US cents. `committed` is awarded, and neither delivered nor paid. `payable` is delivered.

    What is due, now or soon, is a part of those two. `spent` is net of refunds. The `limit` is a
    shared budget's, as the last purchase on it gave it, and at that purchase's rate.
    """

    account: str
    name: str
    committed_minor: int
    payable_minor: int
    spent_minor: int
    due_minor: int
    due_soon_minor: int
    limit_minor: int | None

    @property
    def left_minor(self) -> int | None:
        used = self.committed_minor + self.payable_minor + self.spent_minor
        return None if self.limit_minor is None else self.limit_minor - used


def overview(store: Store) -> list[AccountOverview]:
    """Shared budgets first, and then each buyer's own account."""
    with store.database.snapshot():
        now = store.clock()
        due, soon = store.orders.due_minor(now), store.orders.due_minor(now + SOON_DAYS * DAY)
        rows = store.database.run(
            "SELECT name, pending_minor, payable_minor, posted_minor, last_deal_id FROM accounts"
            " WHERE last_deal_id IS NOT NULL"
        )
        found = []
        for account, pending, payable, posted, last_deal_id in rows:
            name, limit = _owner(store, last_deal_id)
            amounts = (pending, payable, posted, due.get(account, 0), soon.get(account, 0))
            found.append(AccountOverview(account, name, *amounts, limit))
    return sorted(found, key=lambda one: (one.limit_minor is None, one.name.casefold()))


def _owner(store: Store, deal_id: str) -> tuple[str, int | None]:
    scenario = store.purchase(deal_id).scenario
    if (budget := scenario.buyer.shared_budget) is None:
        return scenario.buyer.name, None
    rates = {scenario.currency: scenario.exchange_rate} if scenario.exchange_rate else {}
    return budget.name, convert_total(budget.limit_minor, scenario.currency, USD, rates)
