"""Pay a cleared deal exactly once, in as many parts as the rail needs."""

import secrets
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from protocol.money import format_money
from settlement.gate import Clearance
from settlement.ledger import Attempt, Ledger
from settlement.rails.rail import Rail, RailError, Receipt, Transfer

PaymentStatus = Literal["paid", "partly_paid", "processing", "failed"]

MAX_PARTS = 100

_FINAL = ("paid", "failed")


class Payer:
    def __init__(self, ledger: Ledger, rail: Rail) -> None:
        self._ledger = ledger
        self._rail = rail

    def obstacle(self, total_minor: int) -> str | None:
        """Why this total cannot be paid. Ask before committing to it."""
        least, most = self._rail.min_transfer_minor, self._rail.max_transfer_minor * MAX_PARTS
        if least <= total_minor <= most:
            return None
        return (
            f"A total of {format_money(total_minor)} cannot be paid: "
            f"the rail takes from {format_money(least)} to {format_money(most)} a deal."
        )

    async def pay(self, clearance: Clearance) -> None:
        """Return once the rail says that every part is paid. Call it again after a `RailError`."""
        amounts = split(clearance.deal.terms.total_minor, self._rail.max_transfer_minor)
        for part in range(1, len(amounts) + 1):
            await self._complete(self._attempt(clearance, part, amounts))

    def _attempt(self, clearance: Clearance, part: int, amounts: Sequence[int]) -> Attempt:
        """The part's standing attempt. A new one is made only once the last has failed for good."""
        deal = clearance.deal
        with self._ledger.transaction():
            attempts = self._ledger.attempts(deal.id)
            if attempts and attempts[0].rail != self._rail.name:
                raise RailError(
                    f"This payment began on {attempts[0].rail}, and cannot go on through "
                    f"{self._rail.name}. Set STRIPE_SECRET_KEY as it was then."
                )
            for attempt in attempts:
                if attempt.transfer.part == part and attempt.status != "failed":
                    return attempt
            key, payee = secrets.token_hex(16), deal.opening.payee
            transfer = Transfer(
                key, deal.id, part, len(amounts), amounts[part - 1], payee, clearance.record_hash
            )
            attempt = Attempt(transfer, self._rail.name)
            self._ledger.save_attempt(attempt)
            return attempt

    async def _complete(self, attempt: Attempt) -> None:
        if attempt.status == "paid":
            return
        transfer = attempt.transfer
        reference = attempt.reference or self._pin(transfer, await self._rail.open(transfer))
        receipt = self._record(transfer, await self._rail.fund(transfer, reference))
        if receipt.status != "paid":
            part = f"Part {transfer.part} of {transfer.parts}"
            problem = f"{part} is {receipt.status}. {receipt.detail}".strip()
            raise RailError(f"{problem} Run `higgle resume` to carry on.")

    async def refresh(self, attempt: Attempt) -> bool:
        """Store what the rail now says of an attempt, and move nothing. True if newly paid."""
        transfer, reference = attempt.transfer, attempt.reference
        if reference is None or attempt.status in _FINAL or attempt.rail != self._rail.name:
            return False
        receipt = await self._rail.look_up(reference, transfer.payee)
        if receipt is None or receipt.status == "open":
            return False
        if receipt.status == "paid":
            # For a paid request, `fund` only checks it against the transfer, as `look_up` cannot.
            receipt = await self._rail.fund(transfer, reference)
        return self._record(transfer, receipt).status == "paid"

    def _pin(self, transfer: Transfer, reference: str) -> str:
        """Store the reference before it is funded. If a racing payer stored one, use that."""
        with self._ledger.transaction():
            stored = self._stored(transfer)
            if stored.reference is None:
                self._ledger.save_attempt(replace(stored, reference=reference))
            return stored.reference or reference

    def _record(self, transfer: Transfer, receipt: Receipt) -> Receipt:
        """A final receipt stands against late or repeated news, so a part is posted once."""
        ledger = self._ledger
        with ledger.transaction():
            stored = self._stored(transfer)
            if stored.receipt and (stored.status in _FINAL or stored.receipt == receipt):
                return stored.receipt
            ledger.save_attempt(replace(stored, receipt=receipt))
            if receipt.status == "paid" and (held := ledger.reservation(transfer.deal_id)):
                ledger.enter(held.posting("posted", transfer.amount_minor))
            return receipt

    def _stored(self, transfer: Transfer) -> Attempt:
        attempts = self._ledger.attempts(transfer.deal_id)
        return next(one for one in attempts if one.transfer.key == transfer.key)


def split(total_minor: int, most_minor: int) -> list[int]:
    """The fewest parts, as equal as can be, so that no remainder falls under a rail's minimum."""
    parts = -(-total_minor // most_minor)
    each, extra = divmod(total_minor, parts)
    return [each + (index < extra) for index in range(parts)]


def payment_status(attempts: Sequence[Attempt]) -> PaymentStatus:
    paid = {attempt.transfer.part for attempt in attempts if attempt.status == "paid"}
    if paid:
        return "paid" if len(paid) == attempts[0].transfer.parts else "partly_paid"
    return "failed" if attempts[-1].status == "failed" else "processing"
