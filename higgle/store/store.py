"""An open state folder."""

import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal, Self

from filelock import AsyncFileLock
from msgspec import Struct

from higgle.store.database import Database, StoreError
from higgle.store.ledger import StoredLedger
from protocol.errors import InputError
from protocol.names import name_key
from protocol.rulebook import Side
from protocol.signing import Identity
from scenarios.schema import Scenario

Transport = Literal["a2a", "local"]

DATABASE_FILE = "higgle.sqlite"


class Order(Struct, frozen=True):
    """All that a later process needs, beside the journals, to carry a purchase on."""

    id: str
    scenario: Scenario
    seed: int
    transport: Transport


def wall_clock() -> int:
    return int(time.time())


class Store:
    def __init__(self, folder: Path, clock: Callable[[], int] = wall_clock) -> None:
        self.folder = folder
        self.clock = clock
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = Database(folder / DATABASE_FILE)
        except OSError as error:
            raise StoreError(
                f"Cannot keep state in {folder}: {error.strerror}. Name a folder with --state."
            ) from error
        self.ledger = StoredLedger(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.database.close()

    def identity(self, side: Side, name: str) -> Identity:
        """In one state folder, a name always has the same key."""
        return Identity.derive(self._secret(), f"{side} {name_key(name)}")

    def add_order(self, scenario: Scenario, seed: int, transport: Transport) -> Order:
        order = Order(f"deal_{secrets.token_hex(8)}", scenario, seed, transport)
        self.database.run(
            "INSERT INTO purchases VALUES (?, ?, ?, ?, ?)",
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

    @asynccontextmanager
    async def lock(self, order: Order) -> AsyncIterator[None]:
        """One process at a time works on a purchase. The system frees a dead process's lock."""
        async with AsyncFileLock(self.folder / "locks" / order.id):
            yield

    def _secret(self) -> bytes:
        query = "SELECT value FROM secret"
        if not self.database.run(query):
            insert = f"INSERT INTO secret SELECT ? WHERE NOT EXISTS ({query})"
            self.database.run(insert, secrets.token_bytes(32))
        return bytes(self.database.run(query)[0][0])
