"""Refund a PaymentIntent up to a total, once, however many ask for it."""

import msgspec

from settlement.rails.rail import RailError
from settlement.rails.stripe_api import KEYS_PER_REQUEST, ApiError, StripeApi

_REFUNDS = "/v1/refunds"


class _Refund(msgspec.Struct):
    id: str
    amount: int
    status: str | None = None
    failure_reason: str | None = None


class Refunds:
    """One intent's refunds. The charge's own total will not do, as it counts pending ones."""

    def __init__(self, api: StripeApi, reference: str, account: str | None) -> None:
        self._api = api
        self._reference = reference
        self._account = account

    async def arrived_minor(self) -> int:
        return _arrived_minor(await self._all())

    async def raise_to(self, total_minor: int, deadline_seconds: float) -> int:
        """Ask for what is lacking of the total, wait for it, and return what has arrived."""
        refunds = before = await self._all()
        while _promised_minor(refunds) < total_minor:
            self._check_none_failed(refunds[: len(refunds) - len(before)])
            refunds = await self._add(refunds, total_minor)
        async for _ in self._api.polls(deadline_seconds):
            if _arrived_minor(refunds) >= total_minor:
                break
            refunds = await self._all()
            if _promised_minor(refunds) < total_minor:
                self._check_none_failed(refunds)
        return _arrived_minor(refunds)

    async def _add(self, seen: list[_Refund], total_minor: int) -> list[_Refund]:
        """Return the refunds once there is another, whoever made it.

        The key names the refund's place in the list, and not its amount. So of all callers that
        saw this list, whatever their totals, one gets through, and the others must look again.
        """
        wanted = {"payment_intent": self._reference, "amount": total_minor - _promised_minor(seen)}
        for attempt in range(KEYS_PER_REQUEST):
            key, refusal = f"{self._reference}-refund-{len(seen)}-{attempt}", None
            try:
                await self._api.call(
                    _Refund, "post", _REFUNDS, self._account, idempotency_key=key, **wanted
                )
            except ApiError as error:
                refusal = error
            if len(refunds := await self._all()) > len(seen):
                return refunds
            if refusal is None:
                raise RailError(f"{self._api.where} took a refund, and does not list it yet.")
            # A key that has had its answer, and made no refund, never will.
            if not (refusal.key_is_spoiled or refusal.key_was_used):
                raise refusal
        raise self._api.keeps_failing(f"the refund of {self._reference}")

    async def _all(self) -> list[_Refund]:
        """Newest first."""
        every = self._api.every(_Refund, _REFUNDS, self._account, payment_intent=self._reference)
        return [one async for one in every]

    def _check_none_failed(self, refunds: list[_Refund]) -> None:
        if failed := next(filter(_has_failed, refunds), None):
            raise RailError(
                f"Refund {failed.id} of {self._reference} failed "
                f"({failed.failure_reason or failed.status}). It is safe to ask for it again."
            )


def _has_failed(refund: _Refund) -> bool:
    return refund.status in ("failed", "canceled")


def _promised_minor(refunds: list[_Refund]) -> int:
    return sum(one.amount for one in refunds if not _has_failed(one))


def _arrived_minor(refunds: list[_Refund]) -> int:
    return sum(one.amount for one in refunds if one.status == "succeeded")
