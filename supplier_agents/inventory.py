"""A supplier's stock. A firm offer holds some until it lapses, and an acceptance takes it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from protocol.rulebook import OFFER_LIFETIME_SECONDS
from protocol.terms import Line
from supplier_agents.policy import Product

# The offer is stamped just after the stock is reserved, and must not outlive the reservation.
_RESERVATION_SECONDS = OFFER_LIFETIME_SECONDS + 30


class Inventory(Protocol):
    """Each method is atomic, and safe to repeat. A session has one reservation at most."""

    def has(self, product: Product, quantity: int, now: int) -> bool: ...

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        """Make or extend a reservation. False if too little is left."""

    def sell(self, session_id: str, now: int) -> bool:
        """Make a reservation permanent. False if it has lapsed."""

    def release(self, session_id: str) -> None: ...


class _Held(Struct, frozen=True, gc=False):
    item: str
    quantity: int
    until: int


class MemoryInventory:
    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}
        self._sold: defaultdict[str, int] = defaultdict(int)
        self._sales: set[str] = set()

    def has(self, product: Product, quantity: int, now: int) -> bool:
        if product.stock is None:
            return True
        held = [r for r in self._held.values() if r.item == product.item and r.until >= now]
        return self._sold[product.item] + sum(r.quantity for r in held) + quantity <= product.stock

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        self.release(session_id)
        if not self.has(product, quantity, now):
            return False
        self._held[session_id] = _Held(product.item, quantity, until)
        return True

    def sell(self, session_id: str, now: int) -> bool:
        reservation = self._held.pop(session_id, None)
        if reservation is not None and reservation.until >= now:
            self._sold[reservation.item] += reservation.quantity
            self._sales.add(session_id)
        return session_id in self._sales

    def release(self, session_id: str) -> None:
        self._held.pop(session_id, None)


class StockHold:
    """One session's claim on stock, with a reservation for each line of its order."""

    def __init__(self, inventory: Inventory, session_id: str, lines: Sequence[Line]) -> None:
        self._inventory = inventory
        self._lines = lines
        self._ids = [session_id, *[f"{session_id}/{n}" for n in range(len(lines) - 1)]]

    def make(self, product: Product, now: int) -> bool:
        """False if any line is short. The caller then releases the rest."""
        until = now + _RESERVATION_SECONDS
        return all(
            self._inventory.reserve(id, one, line.quantity, now, until)
            for id, (one, line) in zip(self._ids, product.goods(self._lines), strict=True)
        )

    def extend(self, product: Product, now: int, until: int) -> None:
        """Keep a live reservation for longer. It has its stock already, so none is counted."""
        for id, (one, line) in zip(self._ids, product.goods(self._lines), strict=True):
            self._inventory.reserve(id, replace(one, stock=None), line.quantity, now, until)

    def is_covered(self, product: Product, now: int) -> bool:
        """Whether the stock still meets all that is reserved and sold, this order included."""
        return all(self._inventory.has(one, 0, now) for one, _ in product.goods(self._lines))

    def sell(self, now: int) -> bool:
        return all(self._inventory.sell(id, now) for id in self._ids)

    def release(self) -> None:
        for id in self._ids:
            self._inventory.release(id)
