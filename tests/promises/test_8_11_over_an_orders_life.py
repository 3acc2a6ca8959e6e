"""Nothing is paid twice or before it is due, and whatever waits can be seen and has a way out."""

import pytest

from higgle.operations import waiting
from higgle.operations.orders import actions, suppliers
from higgle.operations.orders.upkeep import Upkeep
from settlement.orders.order import Order
from settlement.payer import Payer
from tests.settlement.faults import NETWORK_FAULTS
from tests.settlement.lives import Life, run_seeds

pytestmark = pytest.mark.anyio


async def nothing(*arguments):
    return []


async def test_they_hold_through_crashes_restores_and_a_bad_network():
    tally = await run_seeds(range(80))
    assert all(tally[fault] for fault in (*NETWORK_FAULTS, "crash", "restore"))
    assert all(tally[f"ended: {one}"] for one in ("paid", "refunded", "cancelled", "written_off"))


@pytest.mark.parametrize(
    ("owner", "guard", "without_it", "failure"),
    [
        (Payer, "_requests", nothing, "twice|freed what was paid"),
        (Order, "credit_days", 0, "early"),
        (
            waiting,
            "waiting",
            lambda store, real=waiting.waiting: real(store, ["order"]),
            "no owner",
        ),
    ],
    ids=["asking the rail", "the due date", "listing purchases"],
)
async def test_without_a_guard_they_fail(monkeypatch, owner, guard, without_it, failure):
    monkeypatch.setattr(owner, guard, without_it)
    with pytest.raises(AssertionError, match=failure):
        await run_seeds(range(400))


async def test_nothing_is_freed_before_the_rail_is_asked(monkeypatch):
    await Life(0).cancel_what_a_lost_copy_paid()
    monkeypatch.setattr(Upkeep, "withdraw", nothing)
    with pytest.raises(AssertionError, match="freed what was paid"):
        await Life(0).cancel_what_a_lost_copy_paid()


async def test_without_restocking_stock_is_held_with_no_owner(monkeypatch):
    for module in (actions, suppliers):
        monkeypatch.setattr(module, "keep_stock", lambda store, order: None)
    with pytest.raises(AssertionError, match="stock is held with no owner"):
        await run_seeds(range(400))
