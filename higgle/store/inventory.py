"""One supplier's reservations and sales, in the store. A sale is a row with no `held_until`."""

from contextlib import AbstractContextManager

from higgle.store.database import Database
from protocol.names import name_key
from supplier_agents.inventory import has
from supplier_agents.policy import Product


class StoredInventory:
    def __init__(self, database: Database, supplier_did: str) -> None:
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
            query = "SELECT 1 FROM stock WHERE session_id = ? AND held_until IS NULL"
            return bool(run(query, session_id))

    def together(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def release(self, session_id: str) -> None:
        self._database.run(
            "DELETE FROM stock WHERE session_id = ? AND held_until IS NOT NULL", session_id
        )
