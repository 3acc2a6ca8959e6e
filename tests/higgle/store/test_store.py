import asyncio
from contextlib import suppress

import pytest

from higgle.operations import rulings
from higgle.operations.waiting import count, waiting
from higgle.store.journal import StoredJournal
from higgle.store.purchases import read_payments
from higgle.store.store import Store
from negotiation.journal import Declined, Finished
from settlement.rulings import Ruling
from tests.settlement.shop import HOUR, NO_LIMIT, buy, carry_on, scenario


def test_a_finished_purchase_leaves_no_lock_file(store):
    waiting = buy(store)
    rulings.rule(store, waiting.approval_id, Ruling("approve", "first"))
    carry_on(store, waiting.purchase_id)
    buy(store, hard_cap_minor=1)
    assert store.unfinished() == []
    assert list((store.folder / "locks").iterdir()) == []


@pytest.mark.parametrize(("outcome", "left"), [("handed_off", 1), ("failed", 0), ("no_deal", 0)])
def test_of_purchases_that_hold_no_money_only_a_hand_off_is_resumed(store, outcome, left):
    order = store.add_purchase(scenario(), 0, "local")
    StoredJournal(store.database, "buyer").append(order.id, Finished(outcome))
    assert len(store.unfinished()) == left


def test_a_purchase_is_running_while_its_lock_is_held(store):
    order = store.add_purchase(scenario(), 0, "local")

    async def while_locked():
        async with store.lock(order):
            return store.is_running(order.id)

    assert asyncio.run(while_locked())
    assert not store.is_running(order.id)


def test_the_revision_moves_with_a_ruling_and_not_with_a_read(store):
    asked = buy(store)
    before = store.revision()
    waiting(store)
    assert store.revision() == before
    rulings.rule(store, asked.approval_id, Ruling("reject", "first"))
    assert store.revision() > before


def test_the_queue_pages_through_those_still_waiting(store):
    expired = buy(store, approval_lifetime_hours=1).purchase_id
    first, decided, *rest = [buy(store).approval_id for _ in range(4)]
    store.clock.now += 2 * HOUR
    page = waiting(store, limit=2)
    assert [one.id for one in page] == [first, decided]
    rulings.rule(store, decided, Ruling("approve", "first"))
    *asked, one, other = waiting(store, after=page[-1].place)
    assert [one.id for one in asked] == rest
    # Their requests wait no more, and their purchases do.
    assert {one.id, other.id} == {expired, store.ledger.approval(decided).deal.id}
    assert count(store) == 5


def test_payments_page_from_the_newest(store):
    old, middle, new = [buy(store, approval_threshold_minor=NO_LIMIT).deal_id for _ in range(3)]
    assert [one.deal_id for one in read_payments(store, limit=2)] == [new, middle]
    assert [one.deal_id for one in read_payments(store, before=middle)] == [old]


def test_no_page_or_purchase_reads_a_whole_table(store):
    statements = []
    store.database._connection.set_trace_callback(statements.append)
    paid = buy(store, approval_threshold_minor=NO_LIMIT)
    buy(store)
    waiting(store)
    count(store)
    store.ledger.approvals()
    store.ledger.attempt_with("pi_1")
    read_payments(store)
    for narrowed in ({}, {"subject": paid.deal_id, "kind": "books"}, {"kind": "ruling"}):
        store.audit.page(**narrowed)
    store.database._connection.set_trace_callback(None)
    plans = {
        row[3] for one in statements for row in store.database.run(f"EXPLAIN QUERY PLAN {one}")
    }
    small = ("secret", "audit_head", "CONSTANT", "(subquery", "waits")
    scans = [p for p in plans if p.startswith("SCAN") and not p[5:].startswith(small)]
    assert [p for p in scans if not p.endswith(("_unfinished", "_undelivered"))] == []


def test_a_journal_that_is_read_again_has_anothers_rows_and_none_that_were_rolled_back(store):
    journal, events = StoredJournal(store.database, "me"), [Declined(name, "x") for name in "abc"]
    journal.append("s", events[0])
    assert journal.read("s") == events[:1]
    with suppress(InterruptedError), store.database.transaction():
        journal.append("s", events[2])
        assert len(journal.read("s")) == 2
        raise InterruptedError
    with Store(store.folder) as other:
        StoredJournal(other.database, "me").append("s", events[1])
    assert journal.read("s") == events[:2]
