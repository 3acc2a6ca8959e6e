"""What every rail must do."""

import asyncio

import pytest
from msgspec.structs import replace

from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["memory", "stripe", "wallet"])
def any_rail(request, rail):
    if request.param == "wallet":
        return request.getfixturevalue("wallet_rail")
    return rail if request.param == "stripe" else MemoryRail(50, 1_000_000)


@pytest.mark.parametrize("payee", ["did:key:zAlder", "acct_1Alder"])
async def test_a_transfer_is_open_until_it_is_funded(any_rail, transfer, payee):
    transfer = replace(transfer, payee=payee)
    reference = await any_rail.open(transfer)
    assert await any_rail.open(transfer) == reference
    assert (await any_rail.look_up(reference, payee)).status == "open"

    for receipt in (
        await any_rail.fund(transfer, reference),
        await any_rail.fund(transfer, reference),
        await any_rail.look_up(reference, payee),
    ):
        assert (receipt.status, receipt.reference) == ("paid", reference)
        assert (receipt.amount_minor, receipt.payee) == (885_000, payee)


async def test_a_reference_pays_only_the_transfer_it_was_opened_for(any_rail, transfer):
    reference = await any_rail.open(transfer)
    changes = {
        "key": "other",
        "deal_id": "deal-2",
        "part": 2,
        "parts": 3,
        "amount_minor": 885_001,
        "payee": "did:key:zBirch",
        "record_hash": "cd" * 32,
    }
    for name, value in changes.items():
        with pytest.raises(RailError):
            await any_rail.fund(replace(transfer, **{name: value}), reference)
    assert (await any_rail.look_up(reference, transfer.payee)).status == "open"


async def test_a_key_cannot_be_used_for_another_amount(any_rail, transfer):
    await any_rail.fund(transfer, await any_rail.open(transfer))
    other = replace(transfer, amount_minor=100)
    with pytest.raises(RailError, match="used"):
        await any_rail.fund(other, await any_rail.open(other))


async def test_the_limits_are_inclusive(any_rail, transfer):
    for amount in (50, 1_000_000):
        within = replace(transfer, key=f"k{amount}", amount_minor=amount)
        assert (await any_rail.fund(within, await any_rail.open(within))).amount_minor == amount
    for amount in (49, 1_000_001):
        with pytest.raises(RailError, match=r"from \$0.50 to \$10,000.00"):
            await any_rail.open(replace(transfer, amount_minor=amount))


async def test_an_unknown_reference_is_neither_found_nor_paid(any_rail, transfer):
    for reference in ("pi_missing", "", "pi_a/b?c"):
        assert await any_rail.look_up(reference, "did:key:zAlder") is None
        with pytest.raises(RailError):
            await any_rail.fund(transfer, reference)


async def test_a_voided_request_cannot_be_paid(any_rail, transfer):
    reference = await any_rail.open(transfer)
    for call in (any_rail.void, any_rail.void, any_rail.fund):
        assert (await call(transfer, reference)).status == "failed"
    (request,) = await any_rail.requests(0)
    assert not request.receipt.has_moved


async def test_voiding_says_when_the_money_has_moved(any_rail, transfer):
    reference = await any_rail.open(transfer)
    await any_rail.fund(transfer, reference)
    assert (await any_rail.void(transfer, reference)).status == "paid"


async def test_a_void_and_a_fund_that_race_agree(any_rail, transfer):
    for key, order in (("a", 1), ("b", -1)):
        one = replace(transfer, key=key)
        reference = await any_rail.open(one)
        calls = (any_rail.fund, any_rail.void)[::order]
        first, second = await asyncio.gather(*(call(one, reference) for call in calls))
        assert first.has_moved == second.has_moved
        assert "open" not in (first.status, second.status)


@pytest.mark.parametrize("payee", ["did:key:zAlder", "acct_1Alder"])
async def test_a_refund_rises_to_its_total_and_never_falls(any_rail, transfer, payee):
    transfer = replace(transfer, payee=payee)
    reference = await any_rail.open(transfer)
    await any_rail.fund(transfer, reference)
    for total, refunded in ((0, 0), (100, 100), (100, 100), (1, 100), (885_000, 885_000)):
        receipt = await any_rail.refund(transfer, reference, total)
        assert (receipt.status, receipt.refunded_minor) == ("paid", refunded)
        (request,) = await any_rail.requests(0)
        assert request.receipt.refunded_minor == refunded
        assert (await any_rail.look_up(reference, payee)).refunded_minor == refunded


async def test_racing_refunds_stop_at_the_highest_total(any_rail, transfer):
    reference = await any_rail.open(transfer)
    await any_rail.fund(transfer, reference)
    totals = (300, 500, 300, 400)
    await asyncio.gather(*(any_rail.refund(transfer, reference, total) for total in totals))
    assert (await any_rail.look_up(reference, transfer.payee)).refunded_minor == 500


async def test_only_what_was_paid_is_refunded(any_rail, transfer):
    reference = await any_rail.open(transfer)
    with pytest.raises(RailError, match="did not pay that much"):
        await any_rail.refund(transfer, reference, 100)
    await any_rail.fund(transfer, reference)
    with pytest.raises(RailError, match="did not pay that much"):
        await any_rail.refund(transfer, reference, 885_001)
    assert (await any_rail.look_up(reference, transfer.payee)).refunded_minor == 0
