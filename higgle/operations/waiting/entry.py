"""One thing that waits, in the same form whatever it is."""

from typing import Literal

from msgspec import Struct

from higgle.store.store import Store
from protocol.currencies import USD
from protocol.money import format_money
from settlement.ledger import Approval

WaitKind = Literal[
    "approval", "conversation", "quote", "payment", "purchase", "order", "hold", "notification"
]


class Holdings(Struct, frozen=True):
    """What is kept from other uses: budget in US cents, and units of a supplier's stock."""

    budget_minor: int = 0
    stock: int = 0

    def __str__(self) -> str:
        budget = self.budget_minor and f"{format_money(self.budget_minor, USD)} of budget"
        stock = self.stock and f"{self.stock:,} of stock"
        return " and ".join([one for one in (budget, stock) if one]) or "nothing"


NOTHING = Holdings()


class Waiting(Struct, frozen=True, kw_only=True):
    """`whom` is a role or a name. Each of the `commands` is a way out, and so is the `page`."""

    kind: WaitKind
    id: str
    what: str
    buyer: str = ""
    supplier: str = ""
    whom: str
    since: int
    why: str
    holds: Holdings = NOTHING
    commands: tuple[str, ...]
    page: str
    # Its place in the queue, from which the next page goes on.
    place: str
    approval: Approval | None = None

    @property
    def command(self) -> str:
        """The first to try."""
        return self.commands[0]


def holdings(store: Store, purchase_id: str) -> Holdings:
    """What a purchase holds beyond its orders, which are listed by themselves."""
    ledger, budget, sold = store.ledger, 0, []
    for held in ledger.reservations(purchase_id):
        if ledger.order(held.deal.id) is None:
            budget += held.deal.payable_minor
        else:
            sold.append(held.deal.opening.session_id)
    rows = store.database.run(
        "SELECT id, quantity FROM sessions JOIN stock ON session_id BETWEEN id AND id || '/~'"
        " WHERE stream = ? AND coalesce(held_until >= ?, 1)",
        purchase_id,
        store.clock(),
    )
    return Holdings(budget, sum([quantity for id, quantity in rows if id not in sold]))


def cancelling(id: str) -> str:
    return f"higgle orders cancel {id} --reason TEXT"
