"""Pay a cleared deal exactly once, in as many parts as the rail needs."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.currencies import USD
from protocol.money import format_money
from settlement.deal import Deal, purchase_id_of
from settlement.gate import Clearance
from settlement.ledger import Attempt, Ledger
from settlement.rails.rail import PaymentRequest, Rail, RailError, Transfer, TransferReceipt

PaymentStatus = Literal["paid", "partly_paid", "processing", "failed"]

MAX_PARTS = 100

_FINAL = ("paid", "failed")
_PROGRESS = {"failed": 0, "open": 1, "processing": 2, "paid": 3}
# How far this computer's clock may be ahead of the rail's.
_CLOCK_SKEW_SECONDS = 24 * 3600


class Past(Struct, frozen=True):
    """Where another copy of the store may have paid for a purchase: since when, and to whom."""

    since: int
    payees: Collection[str]


class Payer:
    """A store can be put back from an older copy, so the ledger may not know of every payment.

    The payer therefore asks the rail before it funds anything, and takes over what it finds.
    Only a purchase that began in this very run has no `past` to ask about.
    """

    def __init__(self, ledger: Ledger, rail: Rail, past: Past | None = None) -> None:
        self._ledger = ledger
        self._rail = rail
        self._past = past

    def obstacle(self, total_minor: int) -> str | None:
        """Why this total cannot be paid. Ask before committing to it."""
        least, most = self._rail.min_transfer_minor, self._rail.max_transfer_minor * MAX_PARTS
        if least <= total_minor <= most:
            return None
        return (
            f"A total of {format_money(total_minor, USD)} cannot be paid: "
            f"the rail takes from {format_money(least, USD)} to {format_money(most, USD)} a deal."
        )

    async def pay(self, clearance: Clearance) -> int:
        """Pay every part, and return how much of it another copy of the store had paid already.

        Call it again after a `RailError`.
        """
        deal, attempts = clearance.deal, self._ledger.attempts(clearance.deal.id)
        if self.is_paid(deal):
            return 0
        await self._check_rail(attempts)
        requests = await self._requests(deal.purchase_id)
        taken_over_minor = self._take_over(
            deal, [one for one in requests if one.transfer.deal_id == deal.id]
        )
        amounts = self._amounts(deal)
        for part in range(1, len(amounts) + 1):
            await self._complete(self._attempt(clearance, part, amounts))
        return taken_over_minor

    async def unrecorded(self, purchase_id: str) -> list[PaymentRequest]:
        """The money that the rail has moved for a purchase, and that the ledger does not know."""
        return self._unrecorded(await self._requests(purchase_id))

    def is_paid(self, deal: Deal) -> bool:
        attempts = self._ledger.attempts(deal.id)
        return bool(attempts) and payment_status(attempts) == "paid"

    def is_for(self, request: PaymentRequest, deal: Deal) -> bool:
        """Whether the request is for one of this deal's parts, to this deal's payee."""
        transfer, amounts = request.transfer, self._amounts(deal)
        return (
            (transfer.payee, transfer.parts) == (deal.opening.payee, len(amounts))
            and request.receipt.payee == transfer.payee
            and (transfer.part, transfer.amount_minor) in enumerate(amounts, 1)
        )

    def _amounts(self, deal: Deal) -> list[int]:
        return split(deal.payable_minor, self._rail.max_transfer_minor)

    async def _check_rail(self, attempts: Sequence[Attempt]) -> None:
        """A payment goes on only through a rail that knows how it began."""
        first = next((one for one in attempts if one.reference), None)
        if attempts and attempts[0].rail != self._rail.name:
            problem = f"and cannot go on through {self._rail.name}"
        elif first and not await self._rail.look_up(str(first.reference), first.transfer.payee):
            problem = f"as {first.reference}, which this {self._rail.name} does not know"
        else:
            return
        raise RailError(
            f"This payment began on {attempts[0].rail}, {problem}. "
            "Set the variables that choose a rail, such as STRIPE_SECRET_KEY and "
            "HIGGLE_STRIPE_URL, as they were then, and resume it."
        )

    async def _requests(self, purchase_id: str) -> list[PaymentRequest]:
        if self._past is None:
            return []
        since = max(self._past.since - _CLOCK_SKEW_SECONDS, 0)
        found = await self._rail.requests(since, self._past.payees)
        return [one for one in found if purchase_id_of(one.transfer.deal_id) == purchase_id]

    def _unrecorded(self, requests: Sequence[PaymentRequest]) -> list[PaymentRequest]:
        deal_ids = {one.transfer.deal_id for one in requests}
        known = {one.reference for id in deal_ids for one in self._ledger.attempts(id)}
        return [r for r in requests if r.receipt.has_moved and r.receipt.reference not in known]

    def _take_over(self, deal: Deal, requests: Sequence[PaymentRequest]) -> int:
        """Enter the rail's requests as this ledger's attempts, and return what they newly moved."""
        if not requests:
            return 0
        with self._ledger.transaction():
            moved = self._unrecorded(requests)
            if not all(self.is_for(one, deal) for one in moved):
                raise RailError(f"{describe_unrecorded(moved)} Nothing more was paid.")
            # Failures first, so that a part's stale "processing" does not hide a later payment.
            for request in sorted(requests, key=lambda one: one.receipt.has_moved):
                if self.is_for(request, deal):
                    self._enter(request)
        return sum(one.transfer.amount_minor for one in moved)

    def _enter(self, request: PaymentRequest) -> None:
        transfer, receipt = request.transfer, request.receipt
        attempts = self._ledger.attempts(transfer.deal_id)
        own = [one for one in attempts if one.transfer.part == transfer.part]
        if receipt.has_moved:
            # It is posted only once `fund` has checked it against the transfer.
            receipt = replace(receipt, status="processing")
            is_news = not any(one.receipt and one.receipt.has_moved for one in own)
        else:
            # A key may have opened several requests, and the ledger keeps to the one that it has.
            kept = next((one for one in own if one.transfer.key == transfer.key), None)
            is_news = (
                kept is None
                or kept.reference is None
                or (kept.reference == receipt.reference and receipt.status == "failed")
            )
        attempt = Attempt(transfer, self._rail.name, receipt.reference, receipt)
        if is_news and attempt not in own:
            self._ledger.save_attempt(attempt)

    def _attempt(self, clearance: Clearance, part: int, amounts: Sequence[int]) -> Attempt:
        """The part's standing attempt. A new one is made only once the last has failed for good."""
        deal, ledger = clearance.deal, self._ledger
        with ledger.transaction():
            own = [one for one in ledger.attempts(deal.id) if one.transfer.part == part]
            standing = max(own, key=lambda one: _PROGRESS[one.status], default=None)
            if standing is not None and standing.status != "failed":
                return standing
            keys = (f"{deal.id}-{deal.digest[:12]}-{part}-{number}" for number in count(1))
            transfer = Transfer(
                next(key for key in keys if all(one.transfer.key != key for one in own)),
                deal.id,
                part,
                len(amounts),
                amounts[part - 1],
                deal.opening.payee,
                clearance.record_hash,
                ledger.id,
            )
            attempt = Attempt(transfer, self._rail.name)
            ledger.save_attempt(attempt)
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

    def _record(self, transfer: Transfer, receipt: TransferReceipt) -> TransferReceipt:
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


def describe_unrecorded(moved: Sequence[PaymentRequest]) -> str:
    total = format_money(sum(one.transfer.amount_minor for one in moved), USD)
    references = ", ".join(one.receipt.reference for one in moved[:3]) + ", ..." * (len(moved) > 3)
    return (
        f"Another copy of this store has paid {total} for this purchase, "
        f"to {moved[0].transfer.payee} ({references})."
    )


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
