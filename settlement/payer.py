"""Pay a cleared deal exactly once, in as many parts as the rail needs."""

import secrets
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from protocol.money import format_money
from settlement.gate import Clearance
from settlement.ledger import Attempt, Ledger
from settlement.rails.rail import Rail, RailError, Transfer

PaymentStatus = Literal["paid", "partly_paid", "processing", "failed"]

MAX_PARTS = 100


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
                if attempt.transfer.part == part and _status(attempt) != "failed":
                    return attempt
            key, payee = secrets.token_hex(16), deal.opening.payee
            transfer = Transfer(
                key, deal.id, part, len(amounts), amounts[part - 1], payee, clearance.record_hash
            )
            attempt = Attempt(transfer, self._rail.name)
            self._ledger.save_attempt(attempt)
            return attempt

    async def _complete(self, attempt: Attempt) -> None:
        if _status(attempt) == "paid":
            return
        transfer = attempt.transfer
        reference = attempt.reference or self._pin(transfer, await self._rail.open(transfer))
        receipt = await self._rail.fund(transfer, reference)
        self._ledger.save_attempt(replace(attempt, reference=reference, receipt=receipt))
        if receipt.status != "paid":
            part = f"Part {transfer.part} of {transfer.parts}"
            raise RailError(f"{part} is {receipt.status}. {receipt.detail}".strip())

    def _pin(self, transfer: Transfer, reference: str) -> str:
        """Store the reference before it is funded. If a racing payer stored one, use that."""
        with self._ledger.transaction():
            attempts = self._ledger.attempts(transfer.deal_id)
            stored = next(one for one in attempts if one.transfer.key == transfer.key)
            if stored.reference is None:
                self._ledger.save_attempt(replace(stored, reference=reference))
            return stored.reference or reference


def split(total_minor: int, most_minor: int) -> list[int]:
    """The fewest parts, as equal as can be, so that no remainder falls under a rail's minimum."""
    parts = -(-total_minor // most_minor)
    each, extra = divmod(total_minor, parts)
    return [each + (index < extra) for index in range(parts)]


def payment_status(attempts: Sequence[Attempt]) -> PaymentStatus:
    paid = {attempt.transfer.part for attempt in attempts if _status(attempt) == "paid"}
    if paid:
        return "paid" if len(paid) == attempts[0].transfer.parts else "partly_paid"
    return "failed" if _status(attempts[-1]) == "failed" else "processing"


def _status(attempt: Attempt) -> str:
    return attempt.receipt.status if attempt.receipt else "open"
