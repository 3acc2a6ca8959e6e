"""A supplier's stock. A firm offer holds some until it lapses, and an acceptance takes it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from protocol.rulebook import OFFER_LIFETIME_SECONDS
from protocol.terms import Line
from supplier_agents.basket import Basket
from supplier_agents.policy import Product

# The offer is stamped just after the stock is reserved, and must not outlive the reservation.
_RESERVATION_SECONDS = OFFER_LIFETIME_SECONDS + 30
_AT_ONCE = nullcontext()


class Inventory(Protocol):
    """Each method is atomic, and safe to repeat. A session has one reservation at most."""

    def left(self, product: Product, now: int) -> int | None:
        """The stock less what is reserved and sold, or None if there is no limit to it."""

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        """Make or extend a reservation. False if too little is left."""

    def sell(self, session_id: str, now: int) -> bool:
        """Make a reservation permanent. False if it has lapsed."""

    def release(self, session_id: str) -> None: ...

    def together(self) -> AbstractContextManager[None]:
        """The changes made inside it are stored as one."""


def has(inventory: Inventory, product: Product, quantity: int, now: int) -> bool:
    left = inventory.left(product, now)
    return left is None or left >= quantity


class _Held(Struct, frozen=True, gc=False):
    item: str
    quantity: int
    until: int


class MemoryInventory:
    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}
        self._by_item: defaultdict[str, dict[str, _Held]] = defaultdict(dict)
        self._sold: defaultdict[str, int] = defaultdict(int)
        self._sales: set[str] = set()

    def left(self, product: Product, now: int) -> int | None:
        if product.stock is None:
            return None
        held = [one.quantity for one in self._by_item[product.item].values() if one.until >= now]
        return product.stock - self._sold[product.item] - sum(held)

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        self.release(session_id)
        if not has(self, product, quantity, now):
            return False
        held = _Held(product.item, quantity, until)
        self._held[session_id] = self._by_item[product.item][session_id] = held
        return True

    def sell(self, session_id: str, now: int) -> bool:
        reservation = self._drop(session_id)
        if reservation is not None and reservation.until >= now:
            self._sold[reservation.item] += reservation.quantity
            self._sales.add(session_id)
        return session_id in self._sales

    def release(self, session_id: str) -> None:
        self._drop(session_id)

    def together(self) -> AbstractContextManager[None]:
        return _AT_ONCE

    def _drop(self, session_id: str) -> _Held | None:
        if (held := self._held.pop(session_id, None)) is not None:
            del self._by_item[held.item][session_id]
        return held


def reservation_ids(session_id: str, line_count: int) -> list[str]:
    return [session_id, *[f"{session_id}/{n}" for n in range(line_count - 1)]]


class StockHold:
    """One session's claim on stock, with a reservation for each line of its order."""

    def __init__(self, inventory: Inventory, session_id: str, lines: Sequence[Line]) -> None:
        self._inventory = inventory
        self._lines = lines
        self._ids = reservation_ids(session_id, len(lines))

    def make(self, basket: Basket, now: int) -> bool:
        """False if any line is short. The caller then releases the rest."""
        until = now + _RESERVATION_SECONDS
        with self._inventory.together():
            return all(
                self._inventory.reserve(id, one, line.quantity, now, until)
                for id, one, line in zip(self._ids, basket.products, self._lines, strict=True)
            )

    def extend(self, basket: Basket, now: int, until: int) -> None:
        """Keep a live reservation for longer. It has its stock already, so none is counted."""
        with self._inventory.together():
            for id, one, line in zip(self._ids, basket.products, self._lines, strict=True):
                self._inventory.reserve(id, replace(one, stock=None), line.quantity, now, until)

    def is_covered(self, basket: Basket, now: int) -> bool:
        """Whether the stock still meets all that is reserved and sold, this order included."""
        return all(has(self._inventory, one, 0, now) for one in basket.products)

    def sell(self, now: int) -> bool:
        with self._inventory.together():
            return all(self._inventory.sell(id, now) for id in self._ids)

    def release(self) -> None:
        with self._inventory.together():
            for id in self._ids:
                self._inventory.release(id)
