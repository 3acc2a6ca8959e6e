"""An open state folder."""

import os
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from glob import escape, glob
from pathlib import Path
from typing import Literal, Self

from filelock import AsyncFileLock, FileLock, Timeout
from msgspec import Struct, json

from higgle.store.audit import Audit
from higgle.store.backup import unpack
from higgle.store.database import DATABASE_FILE, Database, StoreError, wall_clock
from higgle.store.ledger import StoredLedger
from higgle.store.orders import StoredOrders
from protocol.errors import InputError
from protocol.names import name_key
from protocol.rulebook import BUYER, Side
from protocol.signing import Identity
from scenarios.schema import Scenario
from settlement.deal import purchase_id_of
from settlement.ledger import Approval
from settlement.rails.route import Route

Transport = Literal["a2a", "a2cn", "mqtt", "local"]

# What formats 1 and 2 kept beside the database.
OLD_FILES = ("conversations", "operators.json", "announced.json")


class StoredPurchase(Struct, frozen=True):
    """All that a later process needs, beside the journals, to carry a purchase on."""

    id: str
    scenario: Scenario
    seed: int
    transport: Transport
    created_at: int
    # The paid purchase of the same goods that this one follows, if there is a recent one.
    repeats: str | None = None


def require_store(folder: Path) -> None:
    """For a command that only reads, which must not report a mistyped folder as an empty one."""
    if os.path.isfile(folder / DATABASE_FILE):  # noqa: PTH113 (it answers for any string)
        return
    served = sorted(glob(f"{escape(str(folder))}/suppliers/*/{DATABASE_FILE}"))  # noqa: PTH207
    hint = f" A served supplier has its own, such as {Path(served[0]).parent}." if served else ""
    raise InputError(f"There is no store in {folder}. Name its folder with --state.{hint}")


class Store:
    """The folder and its store are made if they are not there. `in_memory` makes neither."""

    def __init__(
        self, folder: Path, clock: Callable[[], int] = wall_clock, *, in_memory: bool = False
    ) -> None:
        self.folder = folder
        self.clock = clock
        try:
            if not in_memory:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = Database(None if in_memory else folder / DATABASE_FILE, clock)
            unpack(self.database, folder)
        except OSError as error:
            raise self._unusable(error) from error
        # Drawn now, so that even the earliest copy of the store knows its own payments.
        self.database.secret()
        self.ledger = StoredLedger(self.database)
        self.orders = StoredOrders(self.database)
        self.audit = Audit(self.database)
        try:
            self._finish_upgrade(in_memory)
        except BaseException:
            self.database.close()
            raise

    def _finish_upgrade(self, in_memory: bool) -> None:
        """The steps of a migration that SQL cannot take. Each is one transaction."""
        if not in_memory and any((self.folder / name).exists() for name in OLD_FILES):
            from higgle.store.old_files import take_in

            take_in(self)
        if self.database.run("SELECT 1 FROM orders_to_make LIMIT 1"):
            from higgle.store.order_upgrade import make_orders

            make_orders(self.database)

    @classmethod
    def existing(cls, folder: Path) -> Self:
        require_store(folder)
        return cls(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.database.close()

    def identity(self, side: Side, name: str) -> Identity:
        """In one state folder, a name always has the same key."""
        return Identity.derive(self.database.secret(), f"{side} {name_key(name)}")

    def grantor(self, supplier: str, mandate: str) -> Identity:
        """The key of whoever holds a supplier's mandate. With no mandate named, its owner's."""
        return Identity.derive(
            self.database.secret(), f"grantor {name_key(supplier)}\n{name_key(mandate)}"
        )

    def add_purchase(
        self, scenario: Scenario, seed: int, transport: Transport, repeats: str | None = None
    ) -> StoredPurchase:
        id = f"deal_{secrets.token_hex(8)}"
        purchase = StoredPurchase(id, scenario, seed, transport, self.clock(), repeats)
        self.database.run(
            "INSERT INTO purchases (id, created_at, seed, transport, scenario, repeats)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            purchase.id,
            purchase.created_at,
            str(seed),
            transport,
            scenario.model_dump_json(),
            repeats,
        )
        return purchase

    def purchase(self, id: str) -> StoredPurchase:
        """By its own id, or by that of one of its deals."""
        id = purchase_id_of(id)
        query = "SELECT scenario, seed, transport, created_at, repeats FROM purchases WHERE id = ?"
        if not (rows := self.database.run(query, id)):
            raise InputError(f"There is no purchase {id!r} in {self.folder}.")
        scenario, seed, *rest = rows[0]
        return StoredPurchase(id, Scenario.model_validate_json(scenario), int(seed), *rest)

    def newest_purchase(self) -> StoredPurchase:
        if not (rows := self.database.run("SELECT id FROM purchases ORDER BY rowid DESC LIMIT 1")):
            raise InputError(f"There is no purchase in {self.folder}.")
        return self.purchase(rows[0][0])

    def has_purchase(self, id: str) -> bool:
        return bool(self.database.run("SELECT 1 FROM purchases WHERE id = ?", id))

    def began(self, purchase_id: str) -> int | None:
        rows = self.database.run("SELECT created_at FROM purchases WHERE id = ?", purchase_id)
        return int(rows[0][0]) if rows else None

    def route(self, purchase_id: str) -> Route | None:
        query = "SELECT route FROM purchases WHERE id = ? AND route IS NOT NULL"
        return next(iter(self.database.read(Route, query, purchase_id)), None)

    def save_route(self, purchase_id: str, route: Route) -> None:
        query = "UPDATE purchases SET route = ? WHERE id = ?"
        self.database.run(query, json.encode(route).decode(), purchase_id)

    def settled(self, buyer: str, item: str, quantity: int, since: int) -> Iterator[StoredPurchase]:
        """A buyer's finished purchases of this main line, awarded since then. Newest first."""
        rows = self.database.run(
            "SELECT id FROM spend JOIN purchases ON id = purchase_id"
            " WHERE buyer = ? AND item = ? AND at >= ? AND finished"
            " AND NOT EXISTS (SELECT 1 FROM orders WHERE orders.deal_id = spend.deal_id"
            "  AND status = 'written_off')"
            " GROUP BY id HAVING sum(quantity) = ? ORDER BY max(at) DESC, purchases.rowid DESC",
            self.identity(BUYER, buyer).did,
            name_key(item),
            since,
            quantity,
        )
        return (self.purchase(id) for (id,) in rows)

    def purchase_of(self, approval: Approval) -> str | None:
        """The purchase that waits on it. None if the buyer keeps its state elsewhere."""
        if approval.side is BUYER:
            return approval.deal.purchase_id
        query = "SELECT stream FROM sessions WHERE id = ? AND owner = ?"
        rows = self.database.run(query, approval.deal.id, approval.deal.opening.buyer.did)
        return str(rows[0][0]) if rows else None

    def unfinished(self) -> list[str]:
        """The purchases that were cut short, wait for a person, or failed to pay."""
        rows = self.database.run("SELECT id FROM purchases WHERE NOT finished ORDER BY created_at")
        return [id for (id,) in rows]

    def is_unfinished(self, purchase_id: str) -> bool:
        query = "SELECT 1 FROM purchases WHERE id = ? AND NOT finished"
        return bool(self.database.run(query, purchase_id))

    def revision(self) -> int:
        """Grows with every move, ruling and payment, in any process. It costs one row's read."""
        return self.audit.head().number

    @asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[None]:
        """One process at a time holds a name. The system frees a dead process's lock."""
        lock = AsyncFileLock(self._lock_file(name))
        try:
            await lock.acquire()
        except OSError as error:
            raise self._unusable(error) from error
        try:
            yield
        finally:
            await lock.release()

    @asynccontextmanager
    async def lock(self, purchase: StoredPurchase) -> AsyncIterator[None]:
        """One process at a time works on a purchase."""
        async with self.holding(purchase.id):
            yield
        # Removing a lock's file can let two holders in, which is safe once nothing is left to pay.
        is_owing = self.database.run(
            "SELECT 1 FROM orders WHERE purchase_id = ? AND is_live", purchase.id
        )
        if not is_owing and not self.is_unfinished(purchase.id):
            with suppress(OSError):
                self._lock_file(purchase.id).unlink()

    @contextmanager
    def holding_now(self, name: str) -> Iterator[None]:
        """As `holding`, for code that may block while it waits."""
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._lock_file(name)))
            except OSError as error:
                raise self._unusable(error) from error
            yield

    def is_running(self, name: str) -> bool:
        try:
            with FileLock(self._lock_file(name), blocking=False):
                return False
        except Timeout:
            return True
        except OSError as error:
            raise self._unusable(error) from error

    def _lock_file(self, name: str) -> Path:
        return self.folder / "locks" / name

    def _unusable(self, error: OSError) -> StoreError:
        return StoreError(
            f"Cannot keep state in {self.folder}: {error.strerror}. "
            "Check the folder and its disk, or name another with --state."
        )
