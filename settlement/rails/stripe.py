"""Pay in USDC through Stripe's deposit flow.

Money moves once because the ledger stores an intent's id before it is funded, and an intent takes
one deposit. Idempotency keys cover races, but nothing relies on their lasting. Intents whose ids
were lost are found in Stripe's list, since its search can lag by an hour.
"""

import re
from collections.abc import Collection
from typing import Any

import httpx
import msgspec
from msgspec.structs import replace

from settlement.rails.rail import PaymentRequest, RailError, Transfer, TransferReceipt, check_amount
from settlement.rails.stripe_api import KEYS_PER_REQUEST, ApiError, StripeApi
from settlement.rails.stripe_intent import (
    INTENTS,
    NETWORK,
    TOKEN,
    PaymentIntent,
    check_intent,
    check_payee,
    connected_account,
    creation_params,
    to_receipt,
    to_transfer,
)
from settlement.rails.stripe_kinds import SANDBOX, SERVED, is_live
from settlement.rails.stripe_refunds import Refunds
from settlement.rails.stripe_transactions import Transactions
from settlement.rails.wallet.references import read_reference

_SANDBOX_DEPOSIT = {
    "network": NETWORK,
    "token_currency": TOKEN,
    "buyer_wallet": "0x" + "0" * 40,
    "transaction_hash": "0x" + "testsuccess".rjust(64, "0"),
}


class _Account(msgspec.Struct):
    id: str


class StripeRail:
    """Pays through the simulator at `url`, or without one through a Stripe sandbox.

    An intent takes one deposit, and that is what makes money move once. Idempotency keys only
    cover the moments in which two requests both saw it unpaid, so their expiry does no harm.

    It also reads and refunds what a wallet has paid, under the wallet's reference.
    """

    min_transfer_minor = SANDBOX.min_transfer_minor
    max_transfer_minor = SANDBOX.max_transfer_minor

    def __init__(
        self, http: httpx.AsyncClient, key: str, url: str | None, deadline_seconds: float = 45
    ) -> None:
        self.name = SERVED.name if url else SANDBOX.name
        self._api = StripeApi(http, key, url)
        self.is_live = is_live(key)
        self.transactions = Transactions(self._api)
        self._deadline_seconds = deadline_seconds

    async def account(self) -> str:
        """The id of the key's own account, which tells one sandbox or simulator from another."""
        return (await self._api.call(_Account, "get", "/v1/account")).id

    async def open(self, transfer: Transfer) -> str:
        check_amount(self, transfer)
        check_payee(transfer)
        params = creation_params(transfer)
        for attempt in range(KEYS_PER_REQUEST):
            key = f"{transfer.key}-open-{attempt}"
            try:
                return (await self._post(INTENTS, transfer.payee, key, params)).id
            except ApiError as error:
                if not error.key_is_spoiled:
                    raise
        raise self._api.keeps_failing(f"deal {transfer.deal_id}")

    async def fund(self, transfer: Transfer, reference: str) -> TransferReceipt:
        check_payee(transfer)
        receipt = await self._checked_receipt(transfer, reference)
        address = receipt.address
        if receipt.status == "open":
            path = f"/v1/test_helpers/payment_intents/{reference}/simulate_crypto_deposit"
            await self._close(transfer, reference, "deposit", path, _SANDBOX_DEPOSIT)
        if receipt.status in ("open", "processing"):
            async for _ in self._api.polls(self._deadline_seconds):
                receipt = await self._checked_receipt(transfer, reference)
                if receipt.status not in ("open", "processing"):
                    break
            else:
                detail = "The deposit was sent and is not settled yet."
                receipt = replace(receipt, status="processing", detail=detail)
        return replace(receipt, address=address)

    async def void(self, transfer: Transfer, reference: str) -> TransferReceipt:
        """Stripe takes a deposit or a cancellation, and refuses whichever comes second."""
        receipt = await self._checked_receipt(transfer, reference)
        if receipt.status == "open":
            path, reason = f"{INTENTS}/{reference}/cancel", {"cancellation_reason": "abandoned"}
            await self._close(transfer, reference, "cancel", path, reason)
            receipt = await self._checked_receipt(transfer, reference)
        if receipt.status == "open":
            raise RailError(f"{self._api.where} has not cancelled {reference} yet. Try again.")
        return receipt

    async def refund(self, transfer: Transfer, reference: str, total_minor: int) -> TransferReceipt:
        intent, account = (
            await self._checked(transfer, reference),
            connected_account(transfer.payee),
        )
        receipt = to_receipt(intent, account)
        if receipt.status != "paid" or total_minor > receipt.amount_minor:
            raise RailError(f"{reference} did not pay that much, so it was not refunded.")
        refunds = Refunds(self._api, intent.id, account)
        arrived_minor = await refunds.raise_to(total_minor, self._deadline_seconds)
        return replace(receipt, refunded_minor=arrived_minor)

    async def look_up(self, reference: str, payee: str) -> TransferReceipt | None:
        intent = await self._retrieve(reference, payee)
        return await self._receipt(intent, connected_account(payee)) if intent else None

    async def requests(
        self, since: int, payees: Collection[str] | None = None
    ) -> list[PaymentRequest]:
        """Lists by creation time, because Stripe's search can lag by an hour."""
        if payees is None:
            payees = ["", *[one.id async for one in self._api.every(_Account, "/v1/accounts")]]
        found, recent = [], {"created": {"gte": since}, "expand": ["data.latest_charge"]}
        for account in dict.fromkeys(map(connected_account, payees)):
            async for intent in self._api.every(PaymentIntent, INTENTS, account, **recent):
                self.transactions.note(intent.id, intent.metadata, account)
                if (transfer := to_transfer(intent)) is not None:
                    found.append(PaymentRequest(transfer, await self._receipt(intent, account)))
        return found[::-1]

    async def _checked_receipt(self, transfer: Transfer, reference: str) -> TransferReceipt:
        intent = await self._checked(transfer, reference)
        return await self._receipt(intent, connected_account(transfer.payee))

    async def _checked(self, transfer: Transfer, reference: str) -> PaymentIntent:
        # Asking as the payee is what proves that the intent, and so its address, is the payee's.
        intent = await self._retrieve(reference, transfer.payee)
        if intent is None:
            raise RailError(
                f"{self._api.where} has no PaymentIntent {reference} for {transfer.payee}. "
                "Use the key or the simulator's state with which this payment began."
            )
        check_intent(intent, transfer, self.is_live)
        return intent

    async def _receipt(self, intent: PaymentIntent, account: str | None) -> TransferReceipt:
        receipt = to_receipt(intent, account)
        if not (intent.latest_charge and intent.latest_charge.amount_refunded):
            return receipt
        arrived_minor = await Refunds(self._api, intent.id, account).arrived_minor()
        return replace(receipt, refunded_minor=arrived_minor)

    async def _close(
        self, transfer: Transfer, reference: str, action: str, path: str, params: dict[str, Any]
    ) -> None:
        """Deposit or cancel, unless the intent has stopped waiting meanwhile."""
        for attempt in range(KEYS_PER_REQUEST):
            key = f"{transfer.key}-{reference}-{action}-{attempt}"
            try:
                await self._post(path, transfer.payee, key, params)
                return
            except ApiError as error:
                # The call may have landed all the same, or a rival's before it.
                if (await self._checked_receipt(transfer, reference)).status != "open":
                    return
                if not error.key_is_spoiled:
                    raise
        raise self._api.keeps_failing(f"deal {transfer.deal_id}")

    async def _retrieve(self, reference: str, payee: str) -> PaymentIntent | None:
        account = connected_account(payee)
        if read_reference(reference) is not None:
            reference = await self.transactions.intent_id(reference, account) or ""
        if not re.fullmatch(r"pi_[A-Za-z0-9_]+", reference):
            return None
        path = f"{INTENTS}/{reference}"
        try:
            return await self._api.call(
                PaymentIntent, "get", path, account, expand=["latest_charge"]
            )
        except ApiError as error:
            if error.code == "resource_missing":
                return None
            raise

    async def _post(self, path: str, payee: str, key: str, params: dict[str, Any]) -> PaymentIntent:
        params = params | {"idempotency_key": key, "expand": ["latest_charge"]}
        return await self._api.call(PaymentIntent, "post", path, connected_account(payee), **params)
