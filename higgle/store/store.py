"""An open state folder."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal, Self

from filelock import AsyncFileLock, FileLock, Timeout
from msgspec import Struct

from higgle.store.audit import Audit
from higgle.store.database import Database, StoreError, wall_clock
from higgle.store.ledger import StoredLedger
from protocol.errors import InputError
from protocol.names import name_key
from protocol.rulebook import BUYER, Side
from protocol.signing import Identity
from scenarios.schema import Scenario
from settlement.ledger import Approval

Transport = Literal["a2a", "a2cn", "mqtt", "local"]

DATABASE_FILE = "higgle.sqlite"


class Order(Struct, frozen=True):
    """All that a later process needs, beside the journals, to carry a purchase on."""

    id: str
    scenario: Scenario
    seed: int
    transport: Transport


class Store:
    """Without `create`, a folder that holds no store reads as empty, and nothing is made."""

    def __init__(
        self, folder: Path, clock: Callable[[], int] = wall_clock, *, create: bool = True
    ) -> None:
        self.folder = folder
        self.clock = clock
        try:
            if create:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.exists = create or (folder / DATABASE_FILE).exists()
            self.database = Database(folder / DATABASE_FILE if self.exists else None, clock)
        except OSError as error:
            raise self._unusable(error) from error
        self.ledger = StoredLedger(self.database)
        self.audit = Audit(self.database)

    @classmethod
    def existing(cls, folder: Path) -> Self:
        """For a check, which must not pass because a mistyped folder is empty."""
        store = cls(folder, create=False)
        if not store.exists:
            store.database.close()
            raise InputError(f"There is no store in {folder}. Name its folder with --state.")
        return store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.database.close()

    def identity(self, side: Side, name: str) -> Identity:
        """In one state folder, a name always has the same key."""
        return Identity.derive(self._secret(), f"{side} {name_key(name)}")

    def grantor(self, supplier: str, mandate: str) -> Identity:
        """The key of whoever holds a supplier's mandate. With no mandate named, its owner's."""
        return Identity.derive(self._secret(), f"grantor {name_key(supplier)}\n{name_key(mandate)}")

    def add_order(self, scenario: Scenario, seed: int, transport: Transport) -> Order:
        order = Order(f"deal_{secrets.token_hex(8)}", scenario, seed, transport)
        self.database.run(
            "INSERT INTO purchases (id, created_at, seed, transport, scenario)"
            " VALUES (?, ?, ?, ?, ?)",
            order.id,
            self.clock(),
            str(seed),
            transport,
            scenario.model_dump_json(),
        )
        return order

    def order(self, id: str) -> Order:
        rows = self.database.run("SELECT scenario, seed, transport FROM purchases WHERE id = ?", id)
        if not rows:
            raise InputError(f"There is no purchase {id!r} in {self.folder}.")
        scenario, seed, transport = rows[0]
        return Order(id, Scenario.model_validate_json(scenario), int(seed), transport)

    def purchase_of(self, approval: Approval) -> str | None:
        """The purchase that waits on it. None if the buyer keeps its state elsewhere."""
        if approval.side is BUYER:
            return approval.deal.id
        query = "SELECT stream FROM sessions WHERE id = ? AND owner = ?"
        rows = self.database.run(query, approval.deal.id, approval.deal.opening.buyer.did)
        return str(rows[0][0]) if rows else None

    def unfinished(self) -> list[str]:
        """The purchases that were cut short, wait for a person, or hold unpaid money."""
        rows = self.database.run("SELECT id FROM purchases WHERE NOT finished ORDER BY created_at")
        return [id for (id,) in rows]

    def revision(self) -> int:
        """Grows with every move, ruling and payment, in any process. It costs one row's read."""
        return self.audit.head().number

    @asynccontextmanager
    async def lock(self, order: Order) -> AsyncIterator[None]:
        """One process at a time works on a purchase. The system frees a dead process's lock."""
        lock = AsyncFileLock(self._lock_file(order.id))
        try:
            await lock.acquire()
        except OSError as error:
            raise self._unusable(error) from error
        try:
            yield
        finally:
            await lock.release()
        # Removing a lock's file can let two holders in, which is safe once nothing is left to do.
        if self.database.run("SELECT 1 FROM purchases WHERE id = ? AND finished", order.id):
            with suppress(OSError):
                self._lock_file(order.id).unlink()

    def is_running(self, purchase_id: str) -> bool:
        try:
            with FileLock(self._lock_file(purchase_id), blocking=False):
                return False
        except Timeout:
            return True
        except OSError as error:
            raise self._unusable(error) from error

    def _lock_file(self, purchase_id: str) -> Path:
        return self.folder / "locks" / purchase_id

    def _unusable(self, error: OSError) -> StoreError:
        return StoreError(
            f"Cannot keep state in {self.folder}: {error.strerror}. "
            "Check the folder and its disk, or name another with --state."
        )

    def _secret(self) -> bytes:
        query = "SELECT value FROM secret"
        if not self.database.run(query):
            insert = f"INSERT INTO secret SELECT ? WHERE NOT EXISTS ({query})"
            self.database.run(insert, secrets.token_bytes(32))
        return bytes(self.database.run(query)[0][0])
