"""What the payer needs from any way of moving money."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Literal, Protocol

import msgspec

from protocol.currencies import USD
from protocol.errors import HiggleError
from protocol.money import format_money

Status = Literal["open", "processing", "paid", "failed"]
Environment = Mapping[str, str]


class Transfer(msgspec.Struct, frozen=True):
    """One attempt to pay one numbered part of a deal, in US cents.

    `key` follows from the deal, so every copy of a ledger derives the same one. `payee` is a
    connected account (`acct_...`) or a supplier's DID. `ledger_id` tells one ledger's transfers
    from those of others that share the rail.
    """

    key: str
    deal_id: str
    part: int
    parts: int
    amount_minor: int
    payee: str
    record_hash: str
    ledger_id: str = ""


class TransferReceipt(msgspec.Struct, frozen=True):
    """What the rail says of a transfer. "paid" and "failed" are final.

    `refunded_minor` is what has come back of a paid one. It only ever grows.
    """

    status: Status
    reference: str
    amount_minor: int
    payee: str
    network: str | None = None
    address: str | None = None
    transaction_hash: str | None = None
    detail: str = ""
    refunded_minor: int = 0

    @property
    def has_moved(self) -> bool:
        """Whether the money has arrived, or is on its way."""
        return self.status in ("processing", "paid")


class PaymentRequest(msgspec.Struct, frozen=True):
    """A request for money as the rail has it, whether or not a ledger does."""

    transfer: Transfer
    receipt: TransferReceipt


class RailError(HiggleError):
    """The rail refused, or its answer is unknown.

    Money may have moved: repeat the call with the same transfer, never with a new key.
    """


class Rail(Protocol):
    """Moves money once for each reference, however often it is asked."""

    name: str
    min_transfer_minor: int
    max_transfer_minor: int

    async def account(self) -> str:
        """An id that tells this account, on this rail, from every other. It is not a secret."""
        ...

    async def open(self, transfer: Transfer) -> str:
        """Have the payee ask for the money, and return the reference of that request.

        Moves nothing, so it is safe to repeat. A repeat may return another reference: store
        one, and only ever fund that one.
        """
        ...

    async def fund(self, transfer: Transfer, reference: str) -> TransferReceipt:
        """Pay the request if it matches the transfer and is unpaid. Safe to repeat or race.

        The receipt is "processing" if the rail has not decided by its deadline.
        """
        ...

    async def void(self, transfer: Transfer, reference: str) -> TransferReceipt:
        """Close an unpaid request, so that no `fund` can pay it, not even one on its way.

        The receipt is "failed" only once that is certain. It is never "open", and for money that
        has moved it says so. Safe to repeat, or to race with `fund`.
        """
        ...

    async def refund(self, transfer: Transfer, reference: str, total_minor: int) -> TransferReceipt:
        """Send money back until this much in all has been refunded of a paid request.

        A total that is already reached, or on its way, moves nothing. So it is safe to repeat or
        race, from any copy of a ledger. The receipt counts only what has arrived.
        """
        ...

    async def look_up(self, reference: str, payee: str) -> TransferReceipt | None:
        """Report on a request, or None if there is none.

        A connected account's requests are visible only to a call that names that payee.
        """
        ...

    async def requests(
        self, since: int, payees: Collection[str] | None = None
    ) -> list[PaymentRequest]:
        """The requests opened since that time, each payee's oldest first. None is every payee.

        It may include other payees' requests, and it must not lag behind `open`.
        """
        ...


class RailKind(msgspec.Struct, frozen=True, kw_only=True):
    """One row of the table of rails: how a rail is chosen and opened, and what people are told.

    The first three fields are those of its `Rail`, and stand in while that cannot be reached.
    `{url}` in a text is the rail's address.
    """

    name: str
    min_transfer_minor: int
    max_transfer_minor: int
    connect: Callable[[Path, Environment, str], AbstractAsyncContextManager[Rail]]
    """Opens the rail, given the state folder, the environment and the address."""
    asked_for: Callable[[Environment], str | None] = lambda environment: None
    """Its address, "" if it has none, or None if it is not asked for. May raise `InputError`."""
    can_connect: Callable[[Environment], bool] = lambda environment: True
    """Whether the environment has the key that it needs."""
    recall: Callable[[Environment, str], Environment] = lambda environment, account: environment
    """The environment to connect with, for a purchase that is known to be on this account."""
    must_answer: bool = False
    """Whether a purchase may go no further than its rail has answered."""
    on_receipt: str
    place: str
    remedy: str
    """What to do when a purchase began at `place`, and that account does not answer."""


def check_amount(rail: Rail, transfer: Transfer) -> None:
    """Refuse a transfer that the rail cannot carry."""
    if not rail.min_transfer_minor <= transfer.amount_minor <= rail.max_transfer_minor:
        raise RailError(
            f"Deal {transfer.deal_id}: cannot pay {format_money(transfer.amount_minor, USD)} "
            f"at once. A transfer must be from {format_money(rail.min_transfer_minor, USD)} "
            f"to {format_money(rail.max_transfer_minor, USD)}."
        )
