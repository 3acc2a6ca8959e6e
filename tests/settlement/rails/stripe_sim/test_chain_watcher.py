"""With a chain, the simulator believes nothing else."""

import pytest
from msgspec.structs import replace

from settlement.rails.rail import RailError
from settlement.rails.wallet.references import reference_of

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("wallet_rail")]

UNITS = 8_850_000_000


@pytest.fixture
def send(chain):
    """A plain transfer by one of the node's accounts. Gives its hash, even if it reverts."""
    sender = chain.web3.eth.accounts[2]
    chain.mint(sender, 1_000_000)

    def transact(call):
        sent = call.transact({"from": sender, "gas": 200_000})
        chain.web3.eth.wait_for_transaction_receipt(sent, poll_latency=0.005)
        return sent.to_0x_hex()

    return transact


@pytest.fixture
async def address(wallet_rail, rail):
    return (await rail.transactions.deposit_address(None)).address


async def verdict(rail, transfer, transaction_hash):
    await rail.transactions.record(transfer, reference_of(transfer), transaction_hash)
    receipt = await rail.look_up(reference_of(transfer), transfer.payee)
    return receipt and receipt.status


async def test_a_transaction_is_counted_once(rail, chain, send, address, transfer, clock):
    sent = send(chain.usdc.transfer(address, UNITS))
    assert await verdict(rail, transfer, sent) == "paid"
    clock.now += 48 * 3600
    for again in (sent, "0x" + sent[2:].upper()):
        assert await verdict(rail, replace(transfer, key="k2"), again) is None
    assert await verdict(rail, replace(transfer, payee="acct_1Birch"), sent) is None


@pytest.mark.parametrize("wrong", ["amount", "recipient", "account", "reverted", "token"])
async def test_any_other_transaction_is_declined(rail, chain, send, address, transfer, wrong):
    owner = chain.web3.eth.accounts[0]
    call = chain.usdc.transfer(
        owner if wrong == "recipient" else address, UNITS - (wrong == "amount")
    )
    if wrong == "account":
        transfer = replace(transfer, payee="acct_1Birch")
    elif wrong == "reverted":
        call = chain.usdc.transferFrom(owner, address, UNITS)
    elif wrong == "token":
        copy = chain.web3.eth.contract("0x" + "1" * 40, abi=chain.usdc.abi)
        chain.ask("anvil_setCode", copy.address, chain.ask("eth_getCode", call.address, "latest"))
        chain.as_owner(copy.functions.initialize("USDC", "USDC", "USD", 6, *[owner] * 4))
        chain.as_owner(copy.functions.configureMinter(owner, UNITS))
        chain.as_owner(copy.functions.mint(chain.web3.eth.accounts[2], UNITS))
        call = copy.functions.transfer(address, UNITS)
    assert await verdict(rail, transfer, send(call)) == "failed"


async def test_a_transaction_that_the_chain_lacks_pays_nothing(rail, transfer, clock):
    for _ in range(2):
        assert await verdict(rail, transfer, "0x" + "ab" * 32) == "processing"
        clock.now += 3600


async def test_a_simulated_deposit_is_refused(rail, transfer, deposits):
    with pytest.raises(RailError, match="believes only its chain"):
        await rail.fund(transfer, await rail.open(transfer))
    assert deposits() == 0


async def test_without_the_chain_a_wallets_payment_is_not_refunded_on_paper(
    wallet_rail, rail, simulator, transfer
):
    reference = await wallet_rail.open(transfer)
    await wallet_rail.fund(transfer, reference)
    simulator.watcher = None
    with pytest.raises(RailError, match="has no chain"):
        await rail.refund(transfer, reference, 100)
