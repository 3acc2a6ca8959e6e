"""One order's transfers, as the ledger keeps them. Each method is one transaction.

Parts are numbered through the whole order, however many instalments it is paid in. The order's
paid, underway and refunded amounts are always the sums over these attempts.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Literal

from msgspec.structs import replace

from protocol.currencies import USD
from protocol.money import format_money
from settlement.deal import Deal
from settlement.ledger import Attempt, Ledger
from settlement.orders import life
from settlement.orders.order import Note, Order
from settlement.rails.rail import PaymentRequest, Rail, RailError, Transfer, TransferReceipt

PaymentStatus = Literal["paid", "partly_paid", "processing", "failed"]


class Attempts:
    def __init__(self, ledger: Ledger, rail: Rail, deal_id: str, clock: Callable[[], int]) -> None:
        self._ledger = ledger
        self._rail = rail
        self._deal_id = deal_id
        self._clock = clock

    @property
    def order(self) -> Order:
        order = self._ledger.order(self._deal_id)
        assert order is not None, "Only an order is paid."
        return order

    def all(self) -> list[Attempt]:
        return self._ledger.attempts(self._deal_id)

    def next(self, may_pay: bool) -> tuple[Attempt, bool] | None:
        """The attempt to see to its end, and whether to pay it or else to void it.

        A new one is made only once every other is final, and never for more than is due.
        """
        with self._ledger.transaction():
            order, attempts = self.order, self.all()
            due = order.due_minor(self._clock()) if may_pay else 0
            paid = {one.transfer.part for one in attempts if one.status == "paid"}
            if standing := [one for one in attempts if not one.is_final]:
                one = min(standing, key=lambda one: (one.status == "open", one.transfer.part))
                return one, one.transfer.amount_minor <= due and one.transfer.part not in paid
            if not due:
                return None
            if due < (least := self._rail.min_transfer_minor):
                amounts = format_money(due, USD), format_money(least, USD)
                advice = "It is paid with the next delivery." if order.is_open else "Write it off."
                raise RailError(
                    f"{amounts[0]} is due, and the rail takes no less than {amounts[1]}. {advice}"
                )
            attempt = self._new(order, attempts, max(paid, default=0) + 1, due)
            self._ledger.save_attempt(attempt)
            return attempt, True

    def pin(self, transfer: Transfer, reference: str) -> Attempt:
        """Store the reference before it is funded. If a racing payer stored one, that stands.

        None is stored for an order that was cancelled or disputed while the request was opened.
        """
        with self._ledger.transaction():
            stored = self._stored(transfer)
            is_due = transfer.amount_minor <= self.order.due_minor(self._clock())
            if stored.reference is None and not stored.is_final and is_due:
                self._save(stored := replace(stored, reference=reference))
            return stored

    def record(self, transfer: Transfer, receipt: TransferReceipt) -> TransferReceipt:
        """A final receipt stands against late or repeated news, but for a larger refund."""
        with self._ledger.transaction():
            stored = self._stored(transfer)
            if stored.receipt and stored.is_final:
                refunded = max(stored.refunded_minor, receipt.refunded_minor)
                receipt = replace(stored.receipt, refunded_minor=refunded)
            if receipt != stored.receipt:
                self._save(replace(stored, receipt=receipt))
            return receipt

    def take_over(self, requests: Sequence[PaymentRequest]) -> None:
        """Enter what the rail has for this deal. It is posted only once `fund` has checked it."""
        moved = {one.receipt.reference for one in requests if one.receipt.has_moved}
        with self._ledger.transaction():
            by_key = {one.transfer.key: one for one in self.all()}
            for request in sorted(requests, key=lambda one: one.receipt.has_moved):
                transfer, receipt = request.transfer, request.receipt
                kept = by_key.get(transfer.key)
                if kept and kept.reference == receipt.reference and kept.is_final:
                    if receipt.refunded_minor > kept.refunded_minor:
                        self.record(transfer, receipt)
                    continue
                # A key may have opened several requests. The ledger keeps the one with the money.
                is_rival = kept is not None and kept.reference not in (None, receipt.reference)
                if kept and is_rival and (not receipt.has_moved or kept.reference in moved):
                    continue
                if receipt.has_moved:
                    receipt = replace(receipt, status="processing", refunded_minor=0)
                attempt = Attempt(transfer, self._rail.name, receipt.reference, receipt)
                if kept is None or (kept.reference, kept.status) != (
                    receipt.reference,
                    receipt.status,
                ):
                    self._ledger.save_attempt(attempt)
                    by_key[transfer.key] = attempt
            self._recount()

    def note(self, kind: Literal["payment", "refund"], error: RailError | None) -> None:
        """Keep why the rail was no help, for the screens that list what waits."""
        with self._ledger.transaction():
            order = self.order
            if error is not None and (order.needs_rail(self._clock()) or not order.written_off):
                self._ledger.save_order(order.in_trouble(kind, str(error), self._clock()))
            elif order.trouble and order.trouble.kind == kind:
                self._ledger.save_order(replace(order, trouble=None))

    def _new(self, order: Order, attempts: Sequence[Attempt], part: int, due: int) -> Attempt:
        deal, amounts = order.deal, split(due, self._rail.max_transfer_minor)
        used, stem = {one.transfer.key for one in attempts}, key_stem(deal)
        key = next(key for n in count(1) if (key := f"{stem}{part}-{n}") not in used)
        whose = (deal.opening.payee, order.record_hash, self._ledger.id)
        transfer = Transfer(key, deal.id, part, part + len(amounts) - 1, amounts[0], *whose)
        return Attempt(transfer, self._rail.name)

    def _stored(self, transfer: Transfer) -> Attempt:
        return next(one for one in self.all() if one.transfer.key == transfer.key)

    def _save(self, attempt: Attempt) -> None:
        self._ledger.save_attempt(attempt)
        self._recount()

    def _recount(self) -> None:
        order, now = self.order, self._clock()
        if (counted := with_sums(order, self.all(), now)) != order:
            self._ledger.save_order(counted)


def with_sums(order: Order, attempts: Sequence[Attempt], now: int) -> Order:
    paid = underway = refunded = 0
    for one in attempts:
        if one.status == "paid":
            paid, refunded = paid + one.transfer.amount_minor, refunded + one.refunded_minor
        elif one.reference and not one.is_final:
            underway += one.transfer.amount_minor
    is_late = paid > order.paid_minor and not order.written_off
    paid_at = now if paid > order.paid_minor else order.paid_at
    order = replace(
        order, paid_minor=paid, paid_at=paid_at, underway_minor=underway, refunded_minor=refunded
    )
    if is_late and order.closed:
        order = life.close(order, order.closed)
    if not refunded:
        return order
    # A refund that has arrived was agreed to, whether or not this store heard of that.
    supplier = order.deal.opening.supplier.name
    order = life.grant(order, refunded, Note(now, supplier, "Refunded.", theirs=True))
    is_met = order.request is not None and order.request.total_minor <= refunded
    return replace(order, request=None) if is_met else order


def key_stem(deal: Deal) -> str:
    """How each of a deal's keys begins. The part and the try follow."""
    return f"{deal.id}-{deal.digest[:12]}-"


def split(total_minor: int, most_minor: int) -> list[int]:
    """The fewest parts, as equal as can be, so that no remainder falls under a rail's minimum."""
    parts = -(-total_minor // most_minor)
    each, extra = divmod(total_minor, parts)
    return [each + (index < extra) for index in range(parts)]


def payment_status(order: Order, attempts: Sequence[Attempt]) -> PaymentStatus:
    if order.paid_minor:
        return "paid" if order.paid_minor >= order.worth_minor else "partly_paid"
    return "failed" if attempts[-1].status == "failed" else "processing"
