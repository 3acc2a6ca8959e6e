"""A rail for sweeps and tests: no I/O, and no call ever suspends."""

from collections.abc import Collection

from protocol.money import MAX_AMOUNT_MINOR
from settlement.rails.rail import (
    PaymentRequest,
    RailError,
    Status,
    Transfer,
    TransferReceipt,
    check_amount,
)


class MemoryRail:
    """Pays at once. `paid` holds each transfer that was paid, by reference."""

    name = "memory"

    def __init__(
        self, min_transfer_minor: int = 1, max_transfer_minor: int = MAX_AMOUNT_MINOR
    ) -> None:
        self.min_transfer_minor = min_transfer_minor
        self.max_transfer_minor = max_transfer_minor
        self.paid: dict[str, Transfer] = {}
        self._opened: dict[str, Transfer] = {}
        self._voided: set[str] = set()
        self._refunded: dict[str, int] = {}

    async def account(self) -> str:
        return self.name

    async def open(self, transfer: Transfer) -> str:
        check_amount(self, transfer)
        reference = f"mem_{transfer.key}"
        if self._opened.setdefault(reference, transfer) != transfer:
            raise RailError(f"Key {transfer.key} was already used for another transfer.")
        return reference

    async def fund(self, transfer: Transfer, reference: str) -> TransferReceipt:
        if self._opened.get(reference) != transfer:
            raise RailError(f"{reference} was not opened for this transfer, so it was not paid.")
        if reference not in self._voided:
            self.paid[reference] = transfer
        return self._receipt(reference)

    async def void(self, transfer: Transfer, reference: str) -> TransferReceipt:
        if self._opened.get(reference) != transfer:
            raise RailError(f"{reference} was not opened for this transfer.")
        if reference not in self.paid:
            self._voided.add(reference)
        return self._receipt(reference)

    async def refund(self, transfer: Transfer, reference: str, total_minor: int) -> TransferReceipt:
        if self.paid.get(reference) != transfer or total_minor > transfer.amount_minor:
            raise RailError(f"{reference} did not pay that much, so it was not refunded.")
        self._refunded[reference] = max(self._refunded.get(reference, 0), total_minor)
        return self._receipt(reference)

    async def look_up(self, reference: str, payee: str) -> TransferReceipt | None:
        return self._receipt(reference) if reference in self._opened else None

    async def requests(
        self, since: int, payees: Collection[str] | None = None
    ) -> list[PaymentRequest]:
        return [
            PaymentRequest(one, self._receipt(reference)) for reference, one in self._opened.items()
        ]

    def _receipt(self, reference: str) -> TransferReceipt:
        transfer = self._opened[reference]
        unpaid: Status = "failed" if reference in self._voided else "open"
        return TransferReceipt(
            "paid" if reference in self.paid else unpaid,
            reference,
            transfer.amount_minor,
            transfer.payee,
            refunded_minor=self._refunded.get(reference, 0),
        )
