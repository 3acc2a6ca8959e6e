import asyncio
import json

import pytest
from msgspec.structs import replace

from higgle.operations.reconcile import reconcile
from higgle.store.store import Store
from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError
from tests.settlement.shop import NO_LIMIT, buy


@pytest.fixture
def rail():
    return MemoryRail()


@pytest.fixture
def store(tmp_path, rail):
    with Store(tmp_path / ".higgle") as store:
        buy(store, rail, approval_threshold_minor=NO_LIMIT)
        yield store


def kinds(store, rail):
    return [one.kind for one in asyncio.run(reconcile(store, rail)).differences]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        (lambda receipt: receipt, []),
        (lambda receipt: None, ["missing"]),
        (lambda receipt: replace(receipt, status="failed"), ["status"]),
        (lambda receipt: replace(receipt, amount_minor=1, payee="acct_1"), ["amount", "payee"]),
    ],
)
def test_each_difference_from_the_rail_is_named(store, rail, answer, found):
    async def look_up(reference, payee):
        return answer(await MemoryRail.look_up(rail, reference, payee))

    rail.look_up = look_up
    assert kinds(store, rail) == found


def test_a_rail_that_does_not_answer_is_no_agreement(store, rail):
    async def look_up(*_):
        raise RailError("No answer.")

    rail.look_up = look_up
    assert kinds(store, rail) == ["unchecked"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE accounts SET posted_minor = posted_minor + 1",
        "DELETE FROM postings WHERE phase = 'posted'",
        "DELETE FROM reservations",
    ],
)
def test_books_that_do_not_balance_are_named(store, rail, statement):
    store.database.run(statement)
    assert set(kinds(store, rail)) == {"books"}


def test_a_payment_that_the_ledger_has_lost_is_found_on_the_rail(store, rail):
    store.database.run("DELETE FROM attempts")
    assert set(kinds(store, rail)) == {"books", "unrecorded"}


def test_a_part_paid_twice_is_named(store, rail):
    (attempt,) = store.ledger.attempts(store.ledger.deals_with_attempts()[0])
    store.ledger.save_attempt(replace(attempt, transfer=replace(attempt.transfer, key="again")))
    assert "paid_twice" in kinds(store, rail)


def test_the_command_fails_for_a_payment_on_another_rail(store, cli):
    done = cli("reconcile", "--json")
    (difference,) = json.loads(done.stdout)["differences"]
    assert done.exit_code == 1
    assert "went through memory" in difference["detail"]
