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
        self.paid[reference] = transfer
        return TransferReceipt("paid", reference, transfer.amount_minor, transfer.payee)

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
        status: Status = "paid" if reference in self.paid else "open"
        return TransferReceipt(status, reference, transfer.amount_minor, transfer.payee)
