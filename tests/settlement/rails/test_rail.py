"""What every rail must do."""

import pytest
from msgspec.structs import replace

from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["memory", "stripe"])
def any_rail(request, rail):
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
    await any_rail.open(transfer)
    with pytest.raises(RailError, match="used"):
        await any_rail.open(replace(transfer, amount_minor=100))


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
