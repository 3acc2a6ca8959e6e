"""A supplier's stock. A firm offer holds some until it lapses, and an acceptance takes it."""

from collections import Counter
from typing import Protocol

from msgspec import Struct

from supplier_agents.policy import Product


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


class _Reservation(Struct, frozen=True, gc=False):
    item: str
    quantity: int
    until: int


class MemoryInventory:
    def __init__(self) -> None:
        self._held: dict[str, _Reservation] = {}
        self._sold: Counter[str] = Counter()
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
        self._held[session_id] = _Reservation(product.item, quantity, until)
        return True

    def sell(self, session_id: str, now: int) -> bool:
        reservation = self._held.pop(session_id, None)
        if reservation is not None and reservation.until >= now:
            self._sold[reservation.item] += reservation.quantity
            self._sales.add(session_id)
        return session_id in self._sales

    def release(self, session_id: str) -> None:
        self._held.pop(session_id, None)
