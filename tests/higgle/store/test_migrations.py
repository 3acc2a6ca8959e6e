import asyncio
import sqlite3
from contextlib import closing

import pytest

from higgle.operations import rulings
from higgle.operations.orders.fields import summary
from higgle.operations.reconcile import reconcile
from higgle.store.database import DATABASE_FILE
from higgle.store.migrations import MIGRATIONS
from higgle.store.orders import OrderFilter
from higgle.store.purchases import summarise
from higgle.store.store import Store
from protocol.record import verify_record
from settlement.rails.memory import MemoryRail
from settlement.rulings import Ruling
from tests.higgle.store.build_fixture import FIXTURES
from tests.settlement.shop import Clock, carry_on


@pytest.mark.parametrize("format", range(1, len(MIGRATIONS) + 1))
def test_a_store_of_every_format_opens_whole_and_its_waiting_deal_can_be_paid(
    format, tmp_path, store
):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as connection:
        connection.executescript((FIXTURES / f"format-{format}.sql").read_text(encoding="utf-8"))
    with Store(tmp_path, Clock()) as old:
        tables = "SELECT name, sql FROM sqlite_master ORDER BY name"
        assert old.database.run(tables) == store.database.run(tables)
        asked = old.ledger.approvals()[::-1]
        paid, rejected, waiting = [summarise(old, old.purchase(one.deal.id)) for one in asked]
        assert (paid.payment.status, rejected.cause) == ("paid", "approval_rejected")
        verify_record(paid.record)
        (order,) = [summary(one, old.clock()) for one in old.orders.page(OrderFilter())]
        assert (order["deal_id"], order["status"], order["paid"]) == (
            paid.deal_id,
            "paid",
            paid.total,
        )
        assert old.orders.with_work(patiently=False) == []
        assert old.unfinished() == [waiting.purchase_id]

        rulings.rule(old, waiting.approval_id, Ruling("approve", "second", ("finance",)))
        rail = MemoryRail()
        assert carry_on(old, waiting.purchase_id, rail).outcome == "settled"
        assert old.ledger.balance("USD budget spring").posted_minor == 2 * paid.total * 100
        assert list(old.audit.problems()) == []
        # The first payment went through a rail that is gone.
        differences = asyncio.run(reconcile(old, rail)).differences
        assert [(one.kind, one.subject) for one in differences] == [("missing", paid.deal_id)]
