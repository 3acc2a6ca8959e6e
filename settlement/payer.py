"""Bring the rail into line with an order: pay what is due, once, and void whatever is not."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from protocol.currencies import USD
from protocol.money import format_money
from settlement.attempts import Attempts, key_stem, split
from settlement.deal import Deal, purchase_id_of
from settlement.gate import Clearance
from settlement.ledger import Attempt, Ledger
from settlement.orders.order import Order
from settlement.rails.rail import PaymentRequest, Rail, RailError, Transfer, TransferReceipt

MAX_PARTS = 100

# How far this computer's clock may be ahead of the rail's.
CLOCK_SKEW_SECONDS = 24 * 3600


class Past(Struct, frozen=True):
    """Where another copy of the store may have paid for a purchase: since when, and to whom.

    `ask_supplier` is given an order's id before it is paid, since a supplier may have ended it.
    `listed` gives the rail's requests for the purchase, where a batch has one list for all.
    """

    since: int
    payees: Collection[str]
    ask_supplier: Callable[[str], Awaitable[object]] | None = None
    listed: Callable[[], Awaitable[list[PaymentRequest]]] | None = None


class Payer:
    """A store can be put back from an older copy, so the ledger may not know of every payment.

    The payer therefore asks the rail before it funds anything, and takes over what it finds.
    Only a purchase that began in this very run has no `past` to ask about.

    After a `RailError`, call the same method again.
    """

    def __init__(
        self, ledger: Ledger, rail: Rail, clock: Callable[[], int], past: Past | None = None
    ) -> None:
        self._ledger = ledger
        self._rail = rail
        self._clock = clock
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

    def order(self, deal: Deal) -> Order | None:
        return self._ledger.order(deal.id)

    def is_owed(self, deal: Deal) -> bool:
        """Whether a deal that binds the buyer has yet to become an order, or to be paid now."""
        return (order := self.order(deal)) is None or order.needs_rail(self._clock())

    async def pay(self, clearance: Clearance) -> int:
        """Pay what is due, and return how much another copy of the store had paid already."""
        if self._past and self._past.ask_supplier:
            await self._past.ask_supplier(clearance.deal.id)
        attempts = self._attempts(clearance.deal.id)
        with _noting(attempts, "payment"):
            return await self._align(attempts, may_pay=True)

    async def withdraw(self, deal_id: str) -> None:
        """Pay nothing. If it returns, the ledger has all that was paid, and no more can land."""
        attempts = self._attempts(deal_id)
        with _noting(attempts, "payment"):
            await self._align(attempts, may_pay=False)

    async def refund(self, deal_id: str) -> None:
        """Have back what the supplier has agreed to."""
        attempts = self._attempts(deal_id)
        with _noting(attempts, "refund"):
            await self._check_rail(attempts.all())
            paid = [PaymentRequest(n.transfer, n.receipt) for n in attempts.all() if n.receipt]
            for one, level in refunds_to_make(paid, attempts.order.granted_minor):
                receipt = await self._rail.refund(one.transfer, one.receipt.reference, level)
                if attempts.record(one.transfer, receipt).refunded_minor < level:
                    raise RailError("The refund was sent, and the rail has yet to confirm it.")

    async def refresh(self, attempt: Attempt) -> bool:
        """Store what the rail now says of an attempt, and move nothing. True if newly paid."""
        transfer, reference = attempt.transfer, attempt.reference
        if reference is None or attempt.is_final or attempt.rail != self._rail.name:
            return False
        receipt = await self._rail.look_up(reference, transfer.payee)
        if receipt is None or receipt.status == "open":
            return False
        receipt = await self._checked(transfer, receipt)
        return self._attempts(transfer.deal_id).record(transfer, receipt).status == "paid"

    async def unrecorded(self, purchase_id: str) -> list[PaymentRequest]:
        """The money that the rail has moved for a purchase, and that the ledger does not know."""
        return self._unrecorded(await self._requests(purchase_id))

    def is_for(self, request: PaymentRequest, deal: Deal) -> bool:
        """Whether the request is for a part of this very deal, to this deal's payee."""
        transfer = request.transfer
        if not transfer.payee == request.receipt.payee == deal.opening.payee:
            return False
        if transfer.key.startswith(key_stem(deal)):
            return transfer.amount_minor <= deal.payable_minor
        # Format 1 drew its keys at random, and paid in one instalment.
        amounts = split(deal.payable_minor, self._rail.max_transfer_minor)
        is_a_part = (transfer.part, transfer.amount_minor) in enumerate(amounts, 1)
        return is_a_part and transfer.parts == len(amounts)

    def _attempts(self, deal_id: str) -> Attempts:
        return Attempts(self._ledger, self._rail, deal_id, self._clock)

    async def _align(self, attempts: Attempts, may_pay: bool) -> int:
        await self._check_rail(attempts.all())
        taken_over_minor = await self._take_over(attempts) if self._past else 0
        while (step := attempts.next(may_pay)) is not None:
            attempt, is_due = step
            await (self._complete if is_due else self._void)(attempts, attempt)
        return taken_over_minor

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
        if self._past.listed is not None:
            return await self._past.listed()
        since = max(self._past.since - CLOCK_SKEW_SECONDS, 0)
        found = await self._rail.requests(since, self._past.payees)
        return [one for one in found if purchase_id_of(one.transfer.deal_id) == purchase_id]

    def _unrecorded(self, requests: Sequence[PaymentRequest]) -> list[PaymentRequest]:
        deal_ids = {one.transfer.deal_id for one in requests}
        known = {one.reference for id in deal_ids for one in self._ledger.attempts(id)}
        return [r for r in requests if r.receipt.has_moved and r.receipt.reference not in known]

    async def _take_over(self, attempts: Attempts) -> int:
        """Enter the rail's requests as this ledger's attempts, and return what they newly moved."""
        deal = attempts.order.deal
        found = await self._requests(deal.purchase_id)
        requests = [one for one in found if one.transfer.deal_id == deal.id]
        moved = self._unrecorded(requests)
        if not all(self.is_for(one, deal) for one in moved):
            raise RailError(f"{describe_unrecorded(moved)} Nothing more was paid.")
        attempts.take_over(requests := [one for one in requests if self.is_for(one, deal)])
        known = {one.reference for one in attempts.all()}
        # One key may have opened several, and another copy's deposit may be on its way to any.
        for one in requests:
            if one.receipt.status == "open" and one.receipt.reference not in known:
                receipt = await self._rail.void(one.transfer, one.receipt.reference)
                if receipt.has_moved:
                    attempts.take_over([late := PaymentRequest(one.transfer, receipt)])
                    moved.append(late)
        return sum(one.transfer.amount_minor for one in moved)

    async def _complete(self, attempts: Attempts, attempt: Attempt) -> None:
        transfer = attempt.transfer
        if attempt.reference is None:
            attempt = attempts.pin(transfer, await self._rail.open(transfer))
        if attempt.reference is not None:
            receipt = attempts.record(transfer, await self._rail.fund(transfer, attempt.reference))
            if receipt.status != "paid":
                raise _unfinished(transfer, receipt)

    async def _void(self, attempts: Attempts, attempt: Attempt) -> None:
        transfer = attempt.transfer
        if attempt.reference is None:
            amount, why = transfer.amount_minor, "It was withdrawn before it began."
            receipt = TransferReceipt("failed", "", amount, transfer.payee, detail=why)
        else:
            receipt = await self._rail.void(transfer, attempt.reference)
        receipt = attempts.record(transfer, await self._checked(transfer, receipt))
        if receipt.status not in ("paid", "failed"):
            raise _unfinished(transfer, receipt)

    async def _checked(self, transfer: Transfer, receipt: TransferReceipt) -> TransferReceipt:
        """For a paid request, `fund` only checks it against the transfer, as no other call does."""
        is_paid = receipt.status == "paid"
        return await self._rail.fund(transfer, receipt.reference) if is_paid else receipt


@contextmanager
def _noting(attempts: Attempts, kind: Literal["payment", "refund"]) -> Iterator[None]:
    try:
        yield
    except RailError as error:
        attempts.note(kind, error)
        raise
    attempts.note(kind, None)


def _unfinished(transfer: Transfer, receipt: TransferReceipt) -> RailError:
    problem = f"Part {transfer.part} of {transfer.parts} is {receipt.status}. {receipt.detail}"
    return RailError(f"{problem.strip()} Run `higgle resume` to carry on.")


def refunds_to_make(
    requests: Sequence[PaymentRequest], total_minor: int
) -> Iterator[tuple[PaymentRequest, int]]:
    """The paid parts that must give more back, each with its own total.

    They fill in order, so that a buyer and a supplier who both ask the rail ask for the same.
    """
    paid = [one for one in requests if one.receipt.status == "paid"]
    left = total_minor - sum([one.receipt.refunded_minor for one in paid])
    for one in sorted(paid, key=lambda one: one.transfer.part):
        back = one.receipt.refunded_minor
        if (more := min(left, one.transfer.amount_minor - back)) > 0:
            yield one, back + more
            left -= more


def describe_unrecorded(moved: Sequence[PaymentRequest]) -> str:
    total = format_money(sum(one.transfer.amount_minor for one in moved), USD)
    references = ", ".join(one.receipt.reference for one in moved[:3]) + ", ..." * (len(moved) > 3)
    return (
        f"Another copy of this store has paid {total} for this purchase, "
        f"to {moved[0].transfer.payee} ({references})."
    )
