import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from settlement.attempts import payment_status, split
from settlement.books import Balance
from settlement.gate import Clearance
from settlement.payer import MAX_PARTS, Payer
from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError, TransferReceipt
from tests.settlement.shop import Clock, deal

BUYER = "USD buyer did:key:zShop"


class FailsPartTwoOnce(MemoryRail):
    failed = False

    async def fund(self, transfer, reference):
        if transfer.part == 2 and not self.failed:
            self.failed = True
            return TransferReceipt("failed", reference, transfer.amount_minor, transfer.payee)
        return await super().fund(transfer, reference)


class Forgetful(MemoryRail):
    """Each `open` is a new request, as when Stripe has dropped a key. Every call yields."""

    async def open(self, transfer):
        await asyncio.sleep(0)
        reference = f"mem_{len(self._opened)}"
        self._opened[reference] = transfer
        return reference

    async def fund(self, transfer, reference):
        await asyncio.sleep(0)
        return await super().fund(transfer, reference)


@pytest.fixture
def clearance(gate):
    gate().admit(deal(total=300_00))
    gate().place(clearance := Clearance(deal(total=300_00), "hash"))
    return clearance


@given(st.integers(50, 10**8))
def test_parts_add_up_and_each_fits_the_rail(total):
    parts = split(total, 10**6)
    assert sum(parts) == total
    assert 50 <= min(parts) <= max(parts) <= 10**6


def test_a_total_beyond_the_most_parts_is_known_beforehand(ledger):
    payer = Payer(ledger, MemoryRail(50, 100_00), Clock())
    assert payer.obstacle(100_00 * MAX_PARTS) is None
    assert "cannot be paid" in payer.obstacle(100_00 * MAX_PARTS + 1)


@pytest.mark.anyio
async def test_a_failed_part_leaves_a_partly_paid_deal_that_can_be_finished(
    gate, ledger, clearance
):
    rail = FailsPartTwoOnce(1, 100_00)
    with pytest.raises(RailError, match="Part 2 of 3 is failed"):
        await Payer(ledger, rail, Clock()).pay(clearance)
    assert payment_status(ledger.order("deal_1"), ledger.attempts("deal_1")) == "partly_paid"
    assert ledger.balance(BUYER) == Balance(200_00, 100_00)
    gate().release("deal_1")
    assert ledger.balance(BUYER) == Balance(200_00, 100_00)
    await Payer(ledger, rail, Clock()).pay(clearance)
    assert [one.part for one in rail.paid.values()] == [1, 2, 3]
    assert ledger.balance(BUYER) == Balance(0, 300_00)


@pytest.mark.anyio
async def test_payers_that_race_with_no_lock_pay_and_post_each_part_once(ledger, clearance):
    rail = Forgetful(1, 100_00)
    await asyncio.gather(*(Payer(ledger, rail, Clock()).pay(clearance) for _ in range(5)))
    assert [one.part for one in rail.paid.values()] == [1, 2, 3]
    assert ledger.balance(BUYER) == Balance(0, 300_00)


@pytest.mark.anyio
async def test_a_payment_does_not_move_to_another_rail(ledger, clearance):
    with pytest.raises(RailError):
        await Payer(ledger, FailsPartTwoOnce(1, 100_00), Clock()).pay(clearance)
    other = MemoryRail()
    other.name = "other"
    with pytest.raises(RailError, match="began on memory"):
        await Payer(ledger, other, Clock()).pay(clearance)


@pytest.mark.anyio
async def test_refreshing_an_unfunded_attempt_moves_nothing(ledger, clearance):
    rail = FailsPartTwoOnce(1, 100_00)
    with pytest.raises(RailError):
        await Payer(ledger, rail, Clock()).pay(clearance)
    unfunded = replace(ledger.attempts("deal_1")[1], receipt=None)
    assert not await Payer(ledger, rail, Clock()).refresh(unfunded)
    assert len(rail.paid) == 1
