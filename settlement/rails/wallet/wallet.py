"""A key that signs EIP-3009 authorisations through x402, and puts each on the chain once."""

import time
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import cache
from typing import Any

from eth_account import Account
from x402 import PaymentRequired, PaymentRequirements, x402Client
from x402.mechanisms.evm.default_assets import find_default_asset
from x402.mechanisms.evm.eip712 import build_typed_data_for_signing
from x402.mechanisms.evm.signers import EthAccountSigner
from x402.mechanisms.evm.types import ExactEIP3009Authorization, TypedDataDomain

from settlement.rails.rail import RailError
from settlement.rails.wallet.node import Block, Quantity, RefusedError, polls
from settlement.rails.wallet.settings import CEILING
from settlement.rails.wallet.usdc import UNITS_PER_CENT, Usdc, call_data

_VALID_SECONDS = 600
_TOKEN_VERSION = "2"
_PAY = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)"
_CANCEL = "cancelAuthorization(address,bytes32,bytes)"
_CANCELLATION: dict[str, Any] = {
    "CancelAuthorization": [
        {"name": "authorizer", "type": "address"},
        {"name": "nonce", "type": "bytes32"},
    ]
}


class _Exact:
    """x402's `exact` scheme with a given nonce. Its own draws one, so a retry would pay again."""

    scheme = "exact"
    find_default_asset = staticmethod(find_default_asset)

    def __init__(self, signer: EthAccountSigner, usdc: Usdc, nonce: bytes, now: int) -> None:
        self._signer = signer
        self._network = usdc.network
        self._nonce = nonce
        self._now = now

    def create_payment_payload(self, requirements: PaymentRequirements) -> dict[str, Any]:
        network, lapse = self._network, self._now + requirements.max_timeout_seconds
        authorisation = ExactEIP3009Authorization(
            from_address=self._signer.address,
            to=requirements.pay_to,
            value=requirements.amount,
            valid_after="0",
            valid_before=str(lapse),
            nonce="0x" + self._nonce.hex(),
        )
        typed: Any = build_typed_data_for_signing(
            authorisation, network.chain_id, network.contract, network.token_name, _TOKEN_VERSION
        )
        return {"message": typed[-1], "signature": self._signer.sign_typed_data(*typed)}


class Wallet:
    """It submits its own authorisations, so it needs a little ETH for fees.

    A transaction is numbered as of the block at which the balance and the ceiling were checked.
    The chain takes one for each number, so those checks hold against every other process.
    """

    def __init__(
        self, usdc: Usdc, key: bytes, ceiling_minor: int | None = None, deadline_seconds: float = 45
    ) -> None:
        self._account = Account.from_key(key)
        self._signer = EthAccountSigner(self._account)
        self._usdc = usdc
        self._node = usdc.node
        self._ceiling_minor = ceiling_minor
        self._deadline_seconds = deadline_seconds
        self.address: str = self._account.address

    async def pay(self, nonce: bytes, recipient: str, amount_minor: int, memo: bytes = b"") -> None:
        """Return once the nonce is used, by this call or any other. USDC ignores the memo."""
        units = amount_minor * UNITS_PER_CENT

        async def authorised(head: Block) -> bytes:
            await self._check_means(units, head.number)
            return await self._authorise(nonce, recipient, units, head) + memo

        await self._use(nonce, authorised)

    async def cancel(self, nonce: bytes, memo: bytes = b"") -> None:
        """Return once the nonce is used, which may be by a payment that came first."""
        network = self._usdc.network
        domain = TypedDataDomain(
            network.token_name, _TOKEN_VERSION, network.chain_id, network.contract
        )

        async def cancellation(head: Block) -> bytes:
            message = {"authorizer": self.address, "nonce": nonce}
            signed = self._signer.sign_typed_data(
                domain, _CANCELLATION, "CancelAuthorization", message
            )
            return call_data(_CANCEL, self.address, nonce, signed) + memo

        await self._use(nonce, cancellation)

    async def _check_means(self, units: int, block: int) -> None:
        if self._ceiling_minor is not None:
            ceiling = self._ceiling_minor * UNITS_PER_CENT
            if (spent := await self._usdc.spent(self.address, block)) + units > ceiling:
                raise RailError(
                    f"{_usdc(units)} more would take the wallet {self.address} over its ceiling of "
                    f"{_usdc(ceiling)}: {_usdc(spent)} has left it so far. To go on, raise "
                    f"{CEILING} and run `higgle resume`."
                )
        if (balance := await self._usdc.balance(self.address, block)) < units:
            raise RailError(
                f"The wallet {self.address} has too little money: it holds {_usdc(balance)}, and "
                f"this payment needs {_usdc(units)}. Add USDC to it, and run `higgle resume`."
            )

    async def _authorise(self, nonce: bytes, recipient: str, units: int, head: Block) -> bytes:
        network = self._usdc.network
        wanted = PaymentRequirements(
            scheme=_Exact.scheme,
            network=f"eip155:{network.chain_id}",
            asset=network.contract,
            amount=str(units),
            pay_to=recipient,
            max_timeout_seconds=_VALID_SECONDS,
        )
        scheme = _Exact(self._signer, self._usdc, nonce, max(int(time.time()), head.timestamp))
        client = x402Client().register(wanted.network, scheme)
        client.set_spend_controls({"max_amount_per_payment": f"${_dollars(units):f}"})
        signed = (await client.create_payment_payload(PaymentRequired(accepts=[wanted]))).payload
        fields = ("from", "to", "value", "validAfter", "validBefore", "nonce")
        return call_data(_PAY, *map(signed["message"].get, fields), signed["signature"])

    async def _use(self, nonce: bytes, make_call: Callable[[Block], Awaitable[bytes]]) -> None:
        async for _ in polls(self._deadline_seconds):
            await await_pending(self._usdc, self.address, self._deadline_seconds)
            head = await self._node.block()
            if await self._usdc.is_used(self.address, nonce, head.number):
                return
            number = await self._node.sent_by(self.address, head.number)
            try:
                sent = await self._send(await make_call(head), number, head)
            except RefusedError as refusal:
                # Another process may have taken the number, or used the nonce, meanwhile.
                if await self._node.sent_by(self.address, "pending") > number:
                    continue
                raise _not_sent(refusal.reason) from None
            await _await_count(self._usdc, self.address, number + 1, self._deadline_seconds)
            if await self._usdc.is_used(self.address, nonce, (await self._node.block()).number):
                return
            if (receipt := await self._node.receipt(sent)) and not receipt.status:
                raise RailError(
                    f"The transaction {sent} reverted, so no USDC moved. USDC may be paused, or "
                    "may have blocked an address. It is safe to run `higgle resume`."
                )
        raise RailError(f"The wallet {self.address} is busy with others. It is safe to retry.")

    async def _send(self, data: bytes, number: int, head: Block) -> str:
        node, network = self._node, self._usdc.network
        call = {"to": network.contract, "data": "0x" + data.hex()}
        gas = await node.call(Quantity, "eth_estimateGas", call | {"from": self.address}) * 3 // 2
        tip = await node.call(Quantity, "eth_maxPriorityFeePerGas")
        price = 2 * (head.base_fee_per_gas or 0) + tip
        if await node.call(Quantity, "eth_getBalance", self.address, "latest") < gas * price:
            raise RailError(
                f"The wallet {self.address} has too little ETH for the chain's fee, which may "
                f"come to {Decimal(gas * price).scaleb(-18):.2g} ETH. Add some, and try again."
            )
        fees = {"gas": gas, "maxFeePerGas": price, "maxPriorityFeePerGas": int(tip)}
        transaction = call | fees | {"chainId": network.chain_id, "nonce": int(number)}
        raw = self._account.sign_transaction(transaction).raw_transaction
        return await node.call(str, "eth_sendRawTransaction", "0x" + bytes(raw).hex())


@cache
def address_of(key: bytes) -> str:
    return str(Account.from_key(key).address)


async def await_pending(usdc: Usdc, address: str, deadline_seconds: float) -> None:
    """Wait for all that an address has sent so far, as a process that was killed may have."""
    await _await_count(usdc, address, await usdc.node.sent_by(address, "pending"), deadline_seconds)


async def _await_count(usdc: Usdc, address: str, count: int, deadline_seconds: float) -> None:
    async for _ in polls(deadline_seconds):
        if await usdc.node.sent_by(address, "latest") >= count:
            return
    raise RailError(
        f"A transaction from the wallet {address} is not in a block yet, so the outcome is "
        "unknown. It is safe to run `higgle resume` later."
    )


def _not_sent(reason: str) -> RailError:
    return RailError(
        f"The chain would not take the transaction ({reason}), so no USDC moved. "
        "Once that is mended, run `higgle resume`."
    )


def _dollars(units: int) -> Decimal:
    return Decimal(units // UNITS_PER_CENT).scaleb(-2)


def _usdc(units: int) -> str:
    return f"{_dollars(units):,} USDC"
