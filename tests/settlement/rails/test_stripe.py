import asyncio
import contextlib
import random
import socket
from typing import get_args

import pytest
from msgspec.structs import replace
from starlette.responses import HTMLResponse, JSONResponse

from protocol.http.server import serve
from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_kinds import SIMULATOR_KEY
from settlement.rails.stripe_sim.faults import Fault
from settlement.rails.stripe_sim.params import SUCCEEDS

pytestmark = pytest.mark.anyio

TWO_DAYS = 48 * 60 * 60


async def persist(call, *args):
    """Repeat a call as a resumed payment would."""
    for _ in range(9):
        with contextlib.suppress(RailError):
            return await call(*args)
    return await call(*args)


async def test_the_receipt_says_where_the_deposit_went(rail, transfer):
    reference = await rail.open(transfer)
    address = (await rail.look_up(reference, transfer.payee)).address
    receipt = await rail.fund(transfer, reference)
    assert address.startswith("0x")
    assert (receipt.network, receipt.address) == ("base", address)
    assert receipt.transaction_hash == SUCCEEDS


async def test_an_intent_on_another_account_is_not_paid(rail, transfer, deposits):
    reference = await rail.open(replace(transfer, payee="acct_1Birch"))
    with pytest.raises(RailError, match=r"no PaymentIntent .* for acct_1Alder"):
        await rail.fund(replace(transfer, payee="acct_1Alder"), reference)
    assert await rail.look_up(reference, "did:key:zAlder") is None
    assert deposits() == 0


@pytest.mark.parametrize("payee", ["", "Alder Mills", "acct_", "acct_é"])
async def test_a_payee_is_an_account_or_a_did(rail, transfer, payee):
    with pytest.raises(RailError, match="neither a connected account"):
        await rail.open(replace(transfer, payee=payee))


async def test_processing_is_waited_out(rail, simulator, clock, transfer):
    simulator.processing_seconds = 15
    reference = await rail.open(transfer)
    funding = asyncio.create_task(rail.fund(transfer, reference))
    await asyncio.wait([funding], timeout=0.2)
    assert not funding.done()
    while not funding.done():
        clock.now += 15
        await asyncio.wait([funding], timeout=0.05)
    assert funding.result().status == "paid"


async def test_a_slow_deposit_is_finished_days_later_without_a_second(
    http, url, simulator, clock, transfer, deposits
):
    simulator.processing_seconds = 15
    rail = StripeRail(http, SIMULATOR_KEY, url, deadline_seconds=0)
    reference = await rail.open(transfer)
    assert (await rail.fund(transfer, reference)).status == "processing"
    assert (await rail.fund(transfer, reference)).status == "processing"
    clock.now += TWO_DAYS
    assert (await rail.fund(transfer, reference)).status == "paid"
    assert deposits() == 1


async def test_a_failed_deposit_is_final_and_a_new_key_pays(rail, simulator, transfer, deposits):
    simulator.faults.add("deposit", "failed_deposit")
    reference = await rail.open(transfer)
    for _ in range(2):
        receipt = await rail.fund(transfer, reference)
        assert (receipt.status, receipt.detail) == ("failed", "The crypto deposit failed.")
    assert deposits() == 1
    again = replace(transfer, key="k2")
    assert (await rail.fund(again, await rail.open(again))).status == "paid"


@pytest.mark.parametrize("operation", ["create", "retrieve", "deposit"])
@pytest.mark.parametrize("fault", ["lost_request", "lost_reply", "rate_limit"])
async def test_a_passing_fault_is_retried_unseen(
    rail, simulator, transfer, deposits, operation, fault
):
    simulator.faults.add(operation, fault)
    assert (await rail.fund(transfer, await rail.open(transfer))).status == "paid"
    assert simulator.faults.take(operation) is None
    assert (len(simulator.state.newest("", 10)), deposits()) == (1, 1)


async def test_a_replayed_500_does_not_block_the_payment(rail, simulator, transfer, deposits):
    simulator.faults.add("create", "error_before")
    simulator.faults.add("deposit", "error_before")
    with pytest.raises(RailError, match="outcome is unknown"):
        await rail.open(transfer)
    reference = await rail.open(transfer)
    with pytest.raises(RailError, match="outcome is unknown"):
        await rail.fund(transfer, reference)
    assert deposits() == 0
    assert (await rail.fund(transfer, reference)).status == "paid"
    assert deposits() == 1


async def test_a_deposit_that_landed_behind_a_500_is_paid(rail, simulator, transfer, deposits):
    simulator.faults.add("deposit", "error_after")
    assert (await rail.fund(transfer, await rail.open(transfer))).status == "paid"
    assert deposits() == 1


async def test_twenty_racing_payers_make_one_deposit(rail, simulator, transfer, deposits):
    simulator.faults.add("create", "stall")
    simulator.faults.add("deposit", "stall")

    async def pay():
        return await persist(rail.fund, transfer, await persist(rail.open, transfer))

    receipts = await asyncio.gather(*(pay() for _ in range(20)))
    assert len({receipt.reference for receipt in receipts}) == 1
    assert {receipt.status for receipt in receipts} == {"paid"}
    assert deposits() == 1


@pytest.mark.parametrize("seed", range(8))
async def test_money_moves_once_under_faults_races_and_expiring_keys(
    rail, simulator, clock, transfer, deposits, seed
):
    draw = random.Random(seed)
    simulator.faults.stall_seconds = 0.02
    faults = [fault for fault in get_args(Fault) if not fault.startswith("failed")]
    for operation in ("create", "retrieve", "deposit"):
        for fault in draw.choices(faults, k=3):
            simulator.faults.add(operation, fault)
    reference = await persist(rail.open, transfer)

    async def fund_days_later():
        clock.now += TWO_DAYS
        return await rail.fund(transfer, reference)

    receipts = await asyncio.gather(*(persist(fund_days_later) for _ in range(3)))
    assert {receipt.status for receipt in receipts} == {"paid"}
    assert deposits() == 1


@pytest.fixture
async def paid(rail, transfer):
    reference = await rail.open(transfer)
    await rail.fund(transfer, reference)
    return reference


@pytest.mark.parametrize("fault", ["lost_reply", "error_before", "error_after", "stall"])
async def test_refunds_that_race_through_a_fault_do_not_overshoot(
    rail, simulator, transfer, paid, fault
):
    simulator.faults.add("refund", fault)
    await asyncio.gather(*(persist(rail.refund, transfer, paid, total) for total in (300, 500)))
    assert sum(one["amount"] for one in simulator.state.refunds("", paid)) == 500


async def test_a_refund_on_its_way_is_neither_counted_nor_repeated(
    http, url, simulator, clock, transfer, paid
):
    simulator.processing_seconds = 15
    rail = StripeRail(http, SIMULATOR_KEY, url, deadline_seconds=0)
    for _ in range(2):
        assert (await rail.refund(transfer, paid, 300)).refunded_minor == 0
    assert (await rail.look_up(paid, transfer.payee)).refunded_minor == 0
    clock.now += TWO_DAYS
    assert (await rail.refund(transfer, paid, 300)).refunded_minor == 300
    assert len(simulator.state.refunds("", paid)) == 1


async def test_a_failed_refund_is_reported_and_can_be_asked_for_again(
    rail, simulator, transfer, paid
):
    simulator.faults.add("refund", "failed_refund")
    with pytest.raises(RailError, match=r"Refund pyr_\w+ of pi_\w+ failed"):
        await rail.refund(transfer, paid, 300)
    assert (await rail.refund(transfer, paid, 300)).refunded_minor == 300


async def test_a_replayed_500_does_not_block_a_void(rail, simulator, transfer):
    simulator.faults.add("cancel", "error_before")
    reference = await rail.open(transfer)
    with pytest.raises(RailError, match="outcome is unknown"):
        await rail.void(transfer, reference)
    assert (await rail.void(transfer, reference)).status == "failed"


async def test_lasting_rate_limits_are_reported(rail, simulator, transfer):
    simulator.faults.add("create", "rate_limit", times=4)
    with pytest.raises(RailError, match="limiting requests"):
        await rail.open(transfer)


async def test_an_account_without_the_preview_is_told_so(rail, simulator, transfer):
    simulator.faults.preview_access = False
    with pytest.raises(RailError, match="private preview for US businesses"):
        await rail.open(transfer)


async def test_no_answer_is_not_taken_for_no_intent(http):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rail = StripeRail(http, SIMULATOR_KEY, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(RailError, match="did not answer"):
            await rail.look_up("pi_1", "did:key:zAlder")


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (JSONResponse({"error": {"message": "Bad sk_test_hush"}}, 401), "refused the key"),
        (JSONResponse({"error": {"message": "Bad sk_test_hush"}}, 403), r"Bad \[key\]"),
        (JSONResponse({"id": "pi_1"}), "no usable reply"),
        (HTMLResponse("<p>Welcome</p>"), "outcome is unknown"),
        (HTMLResponse("Not Found", 404), "refused the request"),
    ],
)
async def test_a_bad_reply_is_explained_without_the_key(http, reply, told):
    async with serve(reply) as url:
        with pytest.raises(RailError, match=told) as raised:
            await StripeRail(http, "sk_test_hush", url).look_up("pi_1", "did:key:zAlder")
    assert "hush" not in str(raised.value)
    assert raised.value.__cause__ is None
