"""Write the current format's fixture: `python -m tests.higgle.store.build_fixture`.

Run it once for each new format. A released format's fixture is never rebuilt.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from higgle.operations import rulings
from higgle.store.database import DATABASE_FILE
from higgle.store.migrations import MIGRATIONS
from higgle.store.store import Store
from settlement.deal import SharedBudget
from settlement.rulings import Ruling
from tests.settlement.shop import Clock, buy, carry_on

FIXTURES = Path(__file__).with_name("fixtures")


def fill(store):
    """One deal paid, one rejected, and one that waits for its second approver."""
    budget = SharedBudget(name="Spring", limit_minor=100_000_00)
    for approve, more in ((True, {}), (False, {}), (True, {"second_approval_threshold_minor": 0})):
        waiting = buy(store, shared_budget=budget, approver_roles=("finance",), **more)
        rulings.rule(
            store,
            waiting.approval_id,
            Ruling("approve" if approve else "reject", "first", ("finance",)),
        )
        carry_on(store, waiting.purchase_id)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Store(Path(folder), Clock()) as store:
            fill(store)
        with closing(sqlite3.connect(Path(folder, DATABASE_FILE))) as connection:
            lines = [*connection.iterdump(), f"PRAGMA user_version = {len(MIGRATIONS)};", ""]
    FIXTURES.mkdir(exist_ok=True)
    (FIXTURES / f"format-{len(MIGRATIONS)}.sql").write_text("\n".join(lines), encoding="utf-8")
