"""The wallet's rail on a real chain. What every rail must do is in `../test_rail.py`."""

import asyncio
import logging
import socket
import time
from contextlib import contextmanager
from itertools import count

import pytest
from msgspec.structs import replace

from settlement.rails.rail import RailError
from tests.wallets import TOKEN

pytestmark = pytest.mark.anyio


async def pay(rail, transfer):
    return await rail.fund(transfer, await rail.open(transfer))


@contextmanager
def no_mining(chain):
    chain.ask("evm_setAutomine", False)
    try:
        yield
    finally:
        chain.ask("evm_mine")
        chain.ask("evm_setAutomine", True)


class Died(BaseException):
    pass


def dying(rail, last_step):
    """Let a rail die as its call to the chain or to Stripe of that number returns."""
    steps = count(1)
    for caller in (rail._node, rail._stripe._api):

        async def call(*arguments, real=caller.call, **named):
            answer = await real(*arguments, **named)
            if next(steps) == last_step:
                raise Died
            return answer

        caller.call = call
    return rail


async def test_a_payment_moves_its_amount_to_the_payees_own_address(
    wallet_rail, wallet, chain, transfer
):
    transfer = replace(transfer, payee=f"acct_{wallet.address}")
    receipt = await pay(wallet_rail, transfer)
    assert wallet.spent_minor() == 885_000
    assert chain.usdc.balanceOf(receipt.address).call() == 8_850_000_000
    assert chain.web3.eth.get_transaction_receipt(receipt.transaction_hash)["status"] == 1


async def test_dying_at_any_step_hides_no_money_and_moves_it_once(
    make_wallet_rail, wallet, transfer
):
    for step in count(1):
        one = replace(transfer, key=f"k{step}", amount_minor=100, payee=f"acct_{step}")
        try:
            await pay(dying(make_wallet_rail(), step), one)
            break
        except Died:
            rail = make_wallet_rail()
        shown = [n.transfer for n in await rail.requests(0, [one.payee]) if n.receipt.has_moved]
        assert shown == [one] * int(wallet.spent_minor() == 100 * step)
        assert (await pay(rail, one)).status == "paid"
        assert (wallet.spent_minor(), wallet.transactions()) == (100 * step, step)
    assert step > 20


async def test_racing_payers_of_one_wallet_pay_each_transfer_once(
    make_wallet_rail, wallet, transfer
):
    transfers = [replace(transfer, key=key) for key in "aabbc"]
    receipts = await asyncio.gather(*(pay(make_wallet_rail(), one) for one in transfers))
    assert {one.status for one in receipts} == {"paid"}
    assert wallet.spent_minor() == 3 * 885_000


async def test_a_ceiling_holds_against_racing_payers_and_later_ones(
    make_wallet_rail, wallet, transfer
):
    def attempt(key, ceiling_minor=2 * 885_000):
        return pay(make_wallet_rail(ceiling_minor=ceiling_minor), replace(transfer, key=key))

    ends = await asyncio.gather(*map(attempt, "abcd"), return_exceptions=True)
    assert sum("over its ceiling of 17,700.00 USDC" in str(one) for one in ends) == 2
    with pytest.raises(RailError, match=r"17,700.00 USDC has left it.*HIGGLE_REAL_MONEY_CEILING"):
        await attempt("e", 3 * 885_000 - 1)
    assert wallet.spent_minor() == 2 * 885_000


async def test_a_transaction_that_waits_for_a_block_is_neither_missed_nor_repeated(
    make_wallet_rail, wallet, chain, transfer
):
    rail = make_wallet_rail(deadline_seconds=0.02)
    reference = await rail.open(transfer)
    with no_mining(chain):
        for call in (rail.fund, rail.fund, rail.void, lambda *_: rail.requests(0)):
            with pytest.raises(RailError, match="not in a block yet"):
                await call(transfer, reference)
    assert (await make_wallet_rail().void(transfer, reference)).status == "paid"
    assert (wallet.spent_minor(), wallet.transactions()) == (885_000, 1)


@pytest.fixture
async def signed(make_wallet_rail, provider, transfer):
    """An authorisation that a node has seen, and did not send."""
    seen = []

    def keep(method, params):
        if method == "eth_estimateGas":
            seen.append(params[0])
            return {"error": {"message": "Not now"}}
        return None

    provider.before = keep
    with pytest.raises(RailError, match="Not now"):
        await pay(make_wallet_rail(provider.url), transfer)
    return seen[0]


async def test_a_void_makes_a_signed_authorisation_unusable(wallet_rail, chain, signed, transfer):
    chain.web3.eth.call(signed)
    assert (await wallet_rail.void(transfer, await wallet_rail.open(transfer))).status == "failed"
    with pytest.raises(Exception, match="authorization is used or canceled"):
        chain.web3.eth.call(signed)


async def test_an_authorisation_that_another_submits_is_the_payment(
    wallet_rail, wallet, chain, signed, transfer
):
    sent = chain.web3.eth.send_transaction(signed | {"from": chain.web3.eth.accounts[1]})
    chain.web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.005)
    assert (await pay(wallet_rail, transfer)).status == "paid"
    assert [one.transfer for one in await wallet_rail.requests(0)] == [transfer]
    assert (wallet.spent_minor(), wallet.transactions()) == (885_000, 0)


async def test_too_little_eth_is_said_and_the_request_stays_open(
    wallet_rail, wallet, chain, transfer
):
    chain.ask("anvil_setBalance", wallet.address, "0x0")
    with pytest.raises(RailError, match="too little ETH"):
        await pay(wallet_rail, transfer)
    chain.ask("anvil_setBalance", wallet.address, hex(10**18))
    assert (await pay(wallet_rail, transfer)).status == "paid"


async def test_a_transaction_that_reverts_loses_nothing_and_is_tried_with_the_same_nonce(
    make_wallet_rail, wallet, chain, provider, transfer
):
    def block_the_wallet(method, params):
        if method == "eth_sendRawTransaction":
            chain.as_owner(chain.usdc.blacklist(wallet.address))

    provider.before, rail = block_the_wallet, make_wallet_rail()
    with pytest.raises(RailError, match=r"0x\w{64} reverted, so no USDC moved"):
        await pay(make_wallet_rail(provider.url), transfer)
    with pytest.raises(RailError, match=r"account is blacklisted.*no USDC moved"):
        await pay(rail, transfer)
    assert (await rail.look_up(await rail.open(transfer), transfer.payee)).status == "open"
    assert wallet.spent_minor() == 0
    chain.as_owner(chain.usdc.unBlacklist(wallet.address))
    assert (await pay(rail, transfer)).status == "paid"


async def test_money_that_stripe_declines_is_never_called_failed(
    wallet_rail, wallet, simulator, transfer, monkeypatch
):
    verify = simulator.state.verify
    monkeypatch.setattr(simulator.state, "verify", lambda account, id, _: verify(account, id, None))
    receipt = await pay(wallet_rail, transfer)
    assert "Stripe declined it" in receipt.detail
    (request,) = await wallet_rail.requests(0)
    later = [await wallet_rail.void(transfer, receipt.reference), request.receipt]
    later.append(await wallet_rail.look_up(receipt.reference, transfer.payee))
    assert {one.status for one in (receipt, *later)} == {"processing"}


async def test_stripe_is_told_once_even_after_it_drops_its_keys(
    make_wallet_rail, simulator, clock, transfer
):
    simulator.faults.add("create", "error_after")
    with pytest.raises(RailError, match=r"The USDC has moved, in 0x.*safe to retry"):
        await pay(make_wallet_rail(), transfer)
    for _ in range(2):
        assert (await pay(make_wallet_rail(), transfer)).status == "paid"
        clock.now += 48 * 3600
    assert len(simulator.state.newest("", 10)) == 1


@pytest.mark.parametrize(
    "change", [{"livemode": True}, {"supported_tokens": []}, {"address": "0x12"}]
)
async def test_nothing_is_signed_for_an_address_that_takes_other_money(
    wallet_rail, wallet, simulator, transfer, monkeypatch, change
):
    real = simulator.watcher.deposit_address
    monkeypatch.setattr(simulator.watcher, "deposit_address", lambda *given: real(*given) | change)
    with pytest.raises(RailError, match="nothing was signed"):
        await pay(wallet_rail, transfer)
    assert wallet.transactions() == 0


async def test_nothing_is_signed_for_a_simulator_that_would_not_see_it(
    make_wallet_rail, wallet, simulator, provider, transfer
):
    other = {"result": {"number": "0x0", "timestamp": "0x0", "hash": "0x" + "7" * 64}}
    provider.before = lambda method, params: other if params == ["0x0", False] else None
    with pytest.raises(RailError, match="watches another chain"):
        await pay(make_wallet_rail(provider.url), transfer)
    simulator.watcher = None
    with pytest.raises(RailError, match="has no chain"):
        await pay(make_wallet_rail(), transfer)
    assert wallet.transactions() == 0


async def test_a_supplier_reads_and_refunds_with_no_key_and_no_chain(
    wallet_rail, rail, wallet, transfer
):
    reference = (await pay(wallet_rail, transfer)).reference
    assert (await rail.look_up(reference, transfer.payee)).status == "paid"
    (request,) = await rail.requests(0, [transfer.payee])
    assert (request.transfer, request.receipt.reference) == (transfer, reference)
    assert (await rail.refund(transfer, reference, 85_000)).refunded_minor == 85_000
    assert wallet.spent_minor() == 800_000


async def test_a_node_that_searches_few_blocks_at_once_shows_every_payment(
    make_wallet_rail, wallet_rail, chain, provider, transfer, monkeypatch
):
    def limit(method, params):
        span = params[0] if method == "eth_getLogs" else {"fromBlock": "0", "toBlock": "0"}
        is_wide = int(span["toBlock"], 16) - int(span["fromBlock"], 16) > 3
        return {"error": {"message": "Range too wide"}} if is_wide else None

    await pay(wallet_rail, transfer)
    chain.ask("anvil_mine", 10, 0)
    await wallet_rail.void(second := replace(transfer, key="k2"), await wallet_rail.open(second))
    provider.before = limit
    # This computer's clock is a month ahead of the chain's.
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 30 * 86_400)
    found = await make_wallet_rail(provider.url).requests(int(time.time()) - 600)
    assert [(n.transfer, n.receipt.has_moved) for n in found] == [(transfer, True), (second, False)]


@pytest.mark.parametrize(
    ("method", "reply", "told"),
    [
        ("eth_chainId", {"result": "0x1"}, "wrong chain: its id is 1"),
        ("eth_chainId", {"result": hex(8453)}, "real money. A simulator or a sandbox"),
        ("eth_getCode", {"result": "0x"}, "no USDC contract"),
        ("eth_chainId", {"result": "soon"}, "no usable reply"),
        ("eth_chainId", {"error": {"message": f"Bad token {TOKEN}"}}, r"Bad token \[hidden\]"),
    ],
)
async def test_an_unfit_chain_is_named_without_its_url(
    make_wallet_rail, provider, transfer, caplog, method, reply, told
):
    caplog.set_level(logging.DEBUG)
    provider.answers(method, **reply)
    with pytest.raises(RailError, match=told) as raised:
        await pay(make_wallet_rail(provider.url), transfer)
    assert TOKEN not in f"{raised.value} {raised.value.__cause__} {caplog.text}"


async def test_no_answer_is_not_taken_for_no_payment(make_wallet_rail):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rail = make_wallet_rail(f"http://127.0.0.1:{deaf.getsockname()[1]}/{TOKEN}")
        with pytest.raises(RailError, match="HIGGLE_CHAIN_URL did not answer") as raised:
            await rail.requests(0)
    assert TOKEN not in f"{raised.value} {raised.value.__cause__}"


async def test_a_live_key_is_refused_on_a_test_chain(wallet_rail, transfer):
    wallet_rail._stripe.is_live = True
    with pytest.raises(RailError, match="is a test chain, and STRIPE_SECRET_KEY is a live key"):
        await wallet_rail.open(transfer)
