"""The simulator's view of a test chain, which is all that it believes about a wallet's money.

Its file can be turned back while the chain is not. So a deposit address follows from the account
alone, and a refund's nonce from the payment and the refund's place, by which it is found again.
"""

import asyncio
import logging
from collections import defaultdict
from hashlib import sha256

from settlement.rails.rail import RailError
from settlement.rails.stripe_sim import objects
from settlement.rails.stripe_sim.api_replies import Json, TurnedDown
from settlement.rails.stripe_sim.state import SimulatorState
from settlement.rails.wallet.node import Node, Quantity
from settlement.rails.wallet.usdc import UNITS_PER_CENT, Usdc, Use
from settlement.rails.wallet.wallet import Wallet, address_of, await_pending

_log = logging.getLogger(__name__)

_HASH_BYTES_IN_NONCE = 28
_ENOUGH_FOR_FEES_WEI = 10**15
_WAIT_SECONDS = 10


class ChainWatcher:
    def __init__(self, state: SimulatorState, node: Node) -> None:
        self._state = state
        self._node = node
        self._found: Usdc | None = None
        self._one_at_a_time = asyncio.Lock()
        self._logged: set[str] = set()
        self._next_block: defaultdict[str, int] = defaultdict(int)
        self._unentered: defaultdict[str, list[Use]] = defaultdict(list)

    async def usdc(self) -> Usdc:
        """Raises for any but a test chain."""
        self._found = self._found or await Usdc.find(self._node)
        return self._found

    def deposit_address(self, account: str, created: int) -> Json:
        """Only after `usdc` has answered."""
        assert self._found is not None
        usdc, address = self._found, address_of(_key_of(account))
        return objects.standing_address(address, usdc.network.contract, usdc.chain, created)

    async def prepare_refund(self, account: str) -> None:
        """A local chain's own accounts pay the fee. On a public one, somebody has to send it."""
        node, address = self._node, address_of(_key_of(account))
        await self.usdc()
        if await node.call(Quantity, "eth_getBalance", address, "latest") >= _ENOUGH_FOR_FEES_WEI:
            return
        try:
            donor = (await node.call(list[str], "eth_accounts"))[0]
        except (RailError, IndexError):
            raise TurnedDown(f"Send 0.001 test ETH to {address}, for a refund's fee.") from None
        gift = {"from": donor, "to": address, "value": hex(100 * _ENOUGH_FOR_FEES_WEI)}
        await node.call(str, "eth_sendTransaction", gift)
        await await_pending(await self.usdc(), donor, _WAIT_SECONDS)

    async def catch_up(self, account: str) -> None:
        """Whatever the chain will not settle now stays pending, and is tried at the next call."""
        async with self._one_at_a_time:
            for step in (self._verify, self._send_refunds, self._enter_refunds):
                try:
                    await step(account)
                except RailError as error:
                    if str(error) not in self._logged:
                        self._logged.add(str(error))
                        _log.warning("The Stripe simulator cannot follow the chain. %s", error)

    async def _verify(self, account: str) -> None:
        for intent in self._state.transactions.undecided(account):
            usdc, address = await self.usdc(), address_of(_key_of(account))
            if (receipt := await self._node.receipt(objects.transaction_of(intent))) is None:
                continue
            received = [one for one in usdc.movements(receipt) if one.recipient == address]
            is_exact = sum(one.units for one in received) == intent["amount"] * UNITS_PER_CENT
            payer = received[0].sender if receipt.status and is_exact else None
            with self._state.transaction():
                self._state.verify(account, intent["id"], payer)

    async def _send_refunds(self, account: str) -> None:
        for intent_id in self._state.transactions.owing_refunds(account):
            intent = self._state.retrieve(account, intent_id)
            wallet = Wallet(await self.usdc(), _key_of(account), None, _WAIT_SECONDS)
            start = bytes.fromhex(objects.transaction_of(intent)[2:])[:_HASH_BYTES_IN_NONCE]
            payer = objects.deposit_of(intent)["buyer_address"]
            for place, refund in enumerate(self._state.refunds(account, intent_id)[::-1]):
                if refund["status"] == "pending":
                    nonce = start + place.to_bytes(32 - _HASH_BYTES_IN_NONCE)
                    await wallet.pay(nonce, payer, refund["amount"])

    async def _enter_refunds(self, account: str) -> None:
        if not self._state.transactions.has_any(account):
            return
        usdc, last = await self.usdc(), (await self._node.block()).number
        address, waiting = address_of(_key_of(account)), self._unentered[account]
        waiting += await usdc.uses(address, self._next_block[account], last)
        self._next_block[account] = last + 1
        # The others are for payments that this file has not been told of, or not yet.
        for use in [one for one in waiting if one.has_paid]:
            start = "0x" + use.nonce[:_HASH_BYTES_IN_NONCE].hex()
            if intent_id := self._state.transactions.paid_by(account, start):
                await self._enter_refund(account, intent_id, use)
                waiting.remove(use)

    async def _enter_refund(self, account: str, intent_id: str, use: Use) -> None:
        state, place = self._state, int.from_bytes(use.nonce[_HASH_BYTES_IN_NONCE:])
        known = state.refunds(account, intent_id)[::-1]
        if place < len(known) and known[place]["status"] == "succeeded":
            return
        moved = await (await self.usdc()).movement(use)
        payer = objects.deposit_of(state.retrieve(account, intent_id))["buyer_address"]
        if moved.recipient == payer:
            amount_minor = moved.units // UNITS_PER_CENT
            with state.transaction():
                state.enter_refund(account, intent_id, place, amount_minor, use.transaction_hash)


def _key_of(account: str) -> bytes:
    """Anybody can work it out, which is one reason why real USDC is refused."""
    return sha256(f"The Stripe simulator's deposit address for {account!r}".encode()).digest()
