"""USDC's contract: the networks that have it, what it says, and the calls that change it."""

from itertools import pairwise
from typing import Any, Self

from eth_abi.abi import encode
from eth_utils.address import to_checksum_address
from eth_utils.crypto import keccak
from msgspec import Struct

from protocol.withheld import CHAIN_URL
from settlement.rails.rail import RailError
from settlement.rails.wallet.node import THE_CHAIN, Log, Node, Quantity, Receipt, RefusedError

UNITS_PER_CENT = 10_000

_TRANSFER = "0x" + keccak(text="Transfer(address,address,uint256)").hex()
_USED = "0x" + keccak(text="AuthorizationUsed(address,bytes32)").hex()
_CANCELED = "0x" + keccak(text="AuthorizationCanceled(address,bytes32)").hex()


class Network(Struct, frozen=True):
    """`token_name` is the one that signatures must give."""

    name: str
    chain_id: int
    contract: str
    token_name: str
    is_test: bool


BASE = Network("Base", 8453, "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", "USD Coin", False)
BASE_SEPOLIA = Network(
    "Base Sepolia", 84532, "0x036CbD53842c5426634e7929541eC2318f3dCF7e", "USDC", True
)


class Use(Struct, frozen=True):
    """The end of an authorisation: it was carried out, or cancelled. Each nonce has one."""

    nonce: bytes
    transaction_hash: str
    has_paid: bool


class Movement(Struct, frozen=True):
    sender: str
    recipient: str
    units: int


class Usdc:
    """`chain` tells two local chains apart, though they give the same id."""

    def __init__(self, node: Node, network: Network, chain: str) -> None:
        self.node = node
        self.network = network
        self.chain = chain

    @classmethod
    async def find(cls, node: Node, *, is_live: bool = False) -> Self:
        """Refuse a chain that has no USDC, or whose money is not of the kind that Stripe takes."""
        wanted, chain_id = (
            BASE if is_live else BASE_SEPOLIA,
            await node.call(Quantity, "eth_chainId"),
        )
        if chain_id != wanted.chain_id:
            raise RailError(_wrong_chain(chain_id, wanted))
        if await node.call(str, "eth_getCode", wanted.contract, "latest") == "0x":
            raise RailError(
                f"{THE_CHAIN} has no USDC contract at {wanted.contract}. "
                "`higgle serve chain` starts a local chain that has one."
            )
        if is_live:
            return cls(node, wanted, wanted.name)
        return cls(node, wanted, f"the test chain {(await node.block(0)).hash[2:10]}")

    async def balance(self, owner: str, block: int) -> int:
        return await self._read(call_data("balanceOf(address)", owner), block)

    async def is_used(self, owner: str, nonce: bytes, block: int) -> bool:
        asking = call_data("authorizationState(address,bytes32)", owner, nonce)
        return bool(await self._read(asking, block))

    async def uses(
        self, owner: str, first: int, last: int, nonce: bytes | None = None
    ) -> list[Use]:
        """Within a range of blocks, oldest first."""
        only = [] if nonce is None else ["0x" + nonce.hex()]
        logs = await self._logs(owner, [[_USED, _CANCELED], _topic(owner), *only], first, last)
        return [
            Use(bytes.fromhex(one.topics[2][2:]), one.transaction_hash, one.topics[0] == _USED)
            for one in logs
        ]

    async def spent(self, owner: str, block: int) -> int:
        """All that has ever left an address."""
        logs = await self._logs(owner, [_TRANSFER, _topic(owner)], 0, block)
        return sum(int(one.data, 16) for one in logs)

    def movements(self, receipt: Receipt) -> list[Movement]:
        """Of USDC alone: any contract can log an event with the same name."""
        return [_movement(one) for one in self._own_logs(receipt) if one.topics[0] == _TRANSFER]

    async def movement(self, use: Use) -> Movement:
        """What an authorisation moved. The contract logs that straight after its use."""
        receipt = await self.node.receipt(use.transaction_hash)
        logs = self._own_logs(receipt) if receipt else []
        for one, following in pairwise(logs):
            is_the_use = (one.topics[0], one.topics[-1]) == (_USED, "0x" + use.nonce.hex())
            if is_the_use and following.topics[0] == _TRANSFER:
                return _movement(following)
        raise RailError(f"{THE_CHAIN} does not show {use.transaction_hash} yet. Try again.")

    def _own_logs(self, receipt: Receipt) -> list[Log]:
        contract = self.network.contract.lower()
        return [one for one in receipt.logs if one.address.lower() == contract]

    async def _read(self, data: bytes, block: int) -> int:
        call = {"to": self.network.contract, "data": "0x" + data.hex()}
        return await self.node.call(Quantity, "eth_call", call, hex(block))

    async def _logs(self, owner: str, topics: list[Any], first: int, last: int) -> list[Log]:
        """Public nodes search few blocks at once. Then only where the owner sent anything."""
        if first > last:
            return []
        span = {"fromBlock": hex(first), "toBlock": hex(last)}
        query = span | {"address": self.network.contract, "topics": topics}
        try:
            return await self.node.call(list[Log], "eth_getLogs", query)
        except RefusedError:
            if first == last:
                raise
        before = await self.node.sent_by(owner, first - 1) if first else 0
        if before == await self.node.sent_by(owner, last):
            return []
        middle = (first + last) // 2
        earlier = await self._logs(owner, topics, first, middle)
        return earlier + await self._logs(owner, topics, middle + 1, last)


def call_data(function: str, *arguments: object) -> bytes:
    """A call to a function such as "balanceOf(address)"."""
    types = function.partition("(")[2].removesuffix(")").split(",")
    return keccak(text=function)[:4] + encode(types, arguments)


def _topic(address: str) -> str:
    return "0x" + address[2:].lower().rjust(64, "0")


def _movement(log: Log) -> Movement:
    sender, recipient = (to_checksum_address("0x" + topic[-40:]) for topic in log.topics[1:])
    return Movement(sender, recipient, int(log.data, 16))


def _wrong_chain(chain_id: int, wanted: Network) -> str:
    if chain_id == BASE.chain_id:
        return (
            f"{THE_CHAIN} is Base, where USDC is real money. A simulator or a sandbox would give "
            "nothing for it. Use a test chain, or see docs/wallet.md on paying real money."
        )
    if chain_id == BASE_SEPOLIA.chain_id:
        return (
            f"{THE_CHAIN} is a test chain, and STRIPE_SECRET_KEY is a live key. Use a sandbox key, "
            "or unset it to use the simulator."
        )
    return (
        f"{THE_CHAIN} is the wrong chain: its id is {chain_id}. Set {CHAIN_URL} to "
        f"{wanted.name} (id {wanted.chain_id})"
        + (", or to the chain that `higgle serve chain` starts." if wanted.is_test else ".")
    )
