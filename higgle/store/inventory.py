"""One supplier's reservations and sales, in the store. A sale is a row with no `held_until`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from higgle.store.database import Database
from protocol.names import name_key
from supplier_agents.inventory import has, reservation_ids
from supplier_agents.policy import Product


class StoredInventory:
    """`on_sale` is given each reservation's id as it is sold, in the same transaction."""

    def __init__(
        self, database: Database, supplier_did: str, on_sale: Callable[[str], None] | None = None
    ) -> None:
        self._on_sale = on_sale
        self._database = database
        self._supplier = supplier_did

    def left(self, product: Product, now: int) -> int | None:
        if product.stock is None:
            return None
        ((taken,),) = self._database.run(
            "SELECT coalesce(sum(quantity), 0) FROM ("
            " SELECT quantity FROM stock WHERE supplier = ?1 AND item = ?2 AND held_until >= ?3"
            " UNION ALL SELECT quantity FROM sold WHERE supplier = ?1 AND item = ?2)",
            self._supplier,
            name_key(product.item),
            now,
        )
        return product.stock - int(taken)

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        with self._database.transaction():
            self.release(session_id)
            if not has(self, product, quantity, now):
                return False
            row = (session_id, self._supplier, name_key(product.item), quantity, until)
            self._database.run("INSERT INTO stock VALUES (?, ?, ?, ?, ?)", *row)
            return True

    def sell(self, session_id: str, now: int) -> bool:
        run = self._database.run
        with self._database.transaction():
            for sale in run(
                "UPDATE stock SET held_until = NULL WHERE session_id = ? AND held_until >= ?"
                " RETURNING supplier, item, quantity",
                session_id,
                now,
            ):
                run(
                    "INSERT INTO sold VALUES (?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET quantity = quantity + excluded.quantity",
                    *sale,
                )
                if self._on_sale is not None:
                    self._on_sale(session_id)
            query = "SELECT 1 FROM stock WHERE session_id = ? AND held_until IS NULL"
            return bool(run(query, session_id))

    def keep_sold(self, session_id: str, quantities: Sequence[int], gives_back: bool) -> None:
        """Let a session have taken this much of each line. If it `gives_back`, then no more."""
        run, ids = self._database.run, reservation_ids(session_id, len(quantities))
        query = "SELECT item, quantity FROM stock WHERE session_id = ? AND held_until IS NULL"
        with self._database.transaction():
            for id, kept in zip(ids, quantities, strict=True):
                for item, taken in run(query, id):
                    if taken < kept or (gives_back and taken > kept):
                        run("UPDATE stock SET quantity = ? WHERE session_id = ?", kept, id)
                        run(
                            "UPDATE sold SET quantity = quantity + ?"
                            " WHERE supplier = ? AND item = ?",
                            *(kept - taken, self._supplier, item),
                        )

    def together(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def release(self, session_id: str) -> None:
        self._database.run(
            "DELETE FROM stock WHERE session_id = ? AND held_until IS NOT NULL", session_id
        )
