"""Pay in USDC through Stripe's deposit flow. The only module that imports the SDK."""

import asyncio
import re
import time
from collections.abc import Mapping
from typing import Any

import httpx
import msgspec
import stripe

from settlement.rails.intent import (
    NETWORK,
    TOKEN,
    Intent,
    check_intent,
    connected_account,
    creation_params,
    to_receipt,
)
from settlement.rails.rail import RailError, Receipt, Transfer, check_amount

# Later previews refuse `payment_method_types`.
API_VERSION = "2026-07-29.preview"

_RETRIES = 3
_KEYS_PER_REQUEST = 10
_INTENTS = "/v1/payment_intents"
_PAYEE = re.compile(r"acct_[A-Za-z0-9_]+|did:\S+")
_KEY = re.compile(r"[sr]k_(test|live)_[\w*]+")
_SANDBOX_DEPOSIT = {
    "network": NETWORK,
    "token_currency": TOKEN,
    "buyer_wallet": "0x" + "0" * 40,
    "transaction_hash": "0x" + "testsuccess".rjust(64, "0"),
}

# The SDK has this switch only for the whole process. Left on, it writes an id to the home folder.
stripe.enable_telemetry = False


class _Wire(stripe.HTTPClient):
    """The SDK's own httpx client always obeys proxy settings, even for loopback."""

    name = "httpx"

    def __init__(self, http: httpx.AsyncClient, pause_scale: float) -> None:
        super().__init__()
        self._http = http
        self._pause_scale = pause_scale

    async def request_async(
        self, method: str, url: str, headers: Mapping[str, str], post_data: str | None = None
    ) -> tuple[bytes, int, Mapping[str, str]]:
        try:
            reply = await self._http.request(method, url, headers=headers, content=post_data)
        except httpx.HTTPError as error:
            raise stripe.APIConnectionError(  # type: ignore[no-untyped-call]
                type(error).__name__, should_retry=True
            ) from error
        return reply.content, reply.status_code, reply.headers

    async def sleep_async(self, secs: float) -> None:
        await asyncio.sleep(secs * self._pause_scale)


class StripeRail:
    """Talks to the simulator at `url`, or without one to a Stripe sandbox.

    An intent takes one deposit, and that is what makes money move once. Idempotency keys only
    cover the moments in which two requests both saw it unpaid, so their expiry does no harm.
    """

    min_transfer_minor = 50
    max_transfer_minor = 1_000_000

    def __init__(
        self, http: httpx.AsyncClient, key: str, url: str | None, deadline_seconds: float = 45
    ) -> None:
        addresses: Any = None
        if url is None:
            self.name = "stripe-sandbox"
            self.description = "Stripe sandbox: test USDC on Base, no real money moved"
            self._where = "Stripe"
        else:
            self.name = "stripe-simulator"
            self.description = "Stripe simulator on this computer, not Stripe: no money moved"
            self._where = f"The Stripe simulator at {url}"
            addresses = {"api": url, "connect": url, "files": url, "meter_events": url}
        self._deadline_seconds = deadline_seconds
        # Pauses that are polite to Stripe are only a wait on loopback.
        self._wire = _Wire(http, pause_scale=1 if url is None else 0.05)
        self._client = stripe.StripeClient(
            key,
            stripe_version=API_VERSION,
            base_addresses=addresses,
            max_network_retries=_RETRIES,
            http_client=self._wire,
        )

    async def open(self, transfer: Transfer) -> str:
        check_amount(self, transfer)
        _check_payee(transfer)
        params = creation_params(transfer)
        for attempt in range(_KEYS_PER_REQUEST):
            key = f"{transfer.key}-open-{attempt}"
            try:
                return (await self._request("post", _INTENTS, transfer.payee, params, key)).id
            except stripe.StripeError as error:
                if not _key_is_spoiled(error):
                    raise self._explain(error) from None
        raise self._keeps_failing(transfer)

    async def fund(self, transfer: Transfer, reference: str) -> Receipt:
        _check_payee(transfer)
        receipt = await self._checked_receipt(transfer, reference)
        address = receipt.address
        if receipt.status == "open":
            await self._deposit(transfer, reference)
        give_up = time.monotonic() + self._deadline_seconds
        pause_seconds = 1.0
        while receipt.status in ("open", "processing"):
            await self._wire.sleep_async(pause_seconds)
            pause_seconds = min(pause_seconds * 1.5, 5)
            receipt = await self._checked_receipt(transfer, reference)
            if receipt.status in ("open", "processing") and time.monotonic() >= give_up:
                detail = "The deposit was sent and is not settled yet."
                receipt = msgspec.structs.replace(receipt, status="processing", detail=detail)
                break
        return msgspec.structs.replace(receipt, address=address)

    async def look_up(self, reference: str, payee: str) -> Receipt | None:
        intent = await self._retrieve(reference, payee)
        return to_receipt(intent, connected_account(payee)) if intent else None

    async def _checked_receipt(self, transfer: Transfer, reference: str) -> Receipt:
        # Asking as the payee is what proves that the intent, and so its address, is the payee's.
        intent = await self._retrieve(reference, transfer.payee)
        if intent is None:
            raise RailError(
                f"{self._where} has no PaymentIntent {reference} for {transfer.payee}. "
                "Use the key or the simulator's state with which this payment began."
            )
        check_intent(intent, transfer)
        return to_receipt(intent, connected_account(transfer.payee))

    async def _deposit(self, transfer: Transfer, reference: str) -> None:
        path = f"/v1/test_helpers/payment_intents/{reference}/simulate_crypto_deposit"
        for attempt in range(_KEYS_PER_REQUEST):
            key = f"{transfer.key}-{reference}-deposit-{attempt}"
            try:
                await self._request("post", path, transfer.payee, _SANDBOX_DEPOSIT, key)
                return
            except stripe.StripeError as error:
                # The deposit may have landed all the same, or a rival's before it.
                if (await self._checked_receipt(transfer, reference)).status != "open":
                    return
                if not _key_is_spoiled(error):
                    raise self._explain(error) from None
        raise self._keeps_failing(transfer)

    async def _retrieve(self, reference: str, payee: str | None) -> Intent | None:
        if not re.fullmatch(r"pi_[A-Za-z0-9_]+", reference):
            return None
        try:
            return await self._request("get", f"{_INTENTS}/{reference}", payee, {})
        except stripe.StripeError as error:
            if error.code == "resource_missing":
                return None
            raise self._explain(error) from None

    async def _request(
        self,
        method: str,
        path: str,
        payee: str | None,
        params: Mapping[str, Any],
        idempotency_key: str | None = None,
    ) -> Intent:
        retries = 0
        while True:
            try:
                reply = await self._client.raw_request_async(
                    method,
                    path,
                    stripe_account=connected_account(payee),
                    idempotency_key=idempotency_key,
                    expand=["latest_charge"],
                    **params,
                )
                return msgspec.json.decode(reply.body, type=Intent)
            except msgspec.DecodeError as error:
                raise RailError(f"{self._where} sent no usable PaymentIntent: {error}") from None
            except stripe.RateLimitError:
                # The SDK retries lost replies, 409 and 5xx, but leaves a plain 429 to us.
                if retries == _RETRIES:
                    raise
                await self._wire.sleep_async(2**retries)
                retries += 1

    def _explain(self, error: stripe.StripeError) -> RailError:
        said = _KEY.sub("[key]", error.user_message or "no reason given")[:300]
        if isinstance(error, stripe.AuthenticationError):
            problem = "refused the key. Check STRIPE_SECRET_KEY."
        elif isinstance(error, stripe.APIConnectionError):
            problem = f"did not answer ({said}), so the outcome is unknown. It is safe to retry."
        elif isinstance(error, stripe.RateLimitError):
            problem = "is limiting requests. It is safe to retry in a minute."
        elif _lacks_preview(error):
            problem = (
                "does not offer deposit-mode stablecoin payments to this account. They are a "
                "private preview for US businesses: ask Stripe for access, or unset "
                "STRIPE_SECRET_KEY to use the bundled simulator."
            )
        elif error.http_status in (400, 402, 403, 404):
            problem = f"refused the request: {said}"
        else:
            problem = f"failed ({said}), so the outcome is unknown. It is safe to retry."
        return RailError(f"{self._where} {problem}")

    def _keeps_failing(self, transfer: Transfer) -> RailError:
        return RailError(
            f"{self._where} has failed {_KEYS_PER_REQUEST} times on deal {transfer.deal_id}, and "
            "repeats those failures for 24 hours. It is safe to retry after that."
        )


def read_event(payload: bytes, signature: str | None, secret: str) -> str | None:
    """Verify a webhook, and return the id of the intent that it is about, if any.

    Ask `look_up` for that intent's state: events come twice and out of order.
    """
    try:
        event = stripe.Webhook.construct_event(payload, signature, secret)
    except (stripe.SignatureVerificationError, ValueError, TypeError):
        # The SDK lets the last two out for a body that is not UTF-8 or a header that is not ASCII.
        raise RailError(
            "The webhook is not an event signed with this secret in the last five minutes. "
            "Check the endpoint's signing secret, and pass the body unchanged."
        ) from None
    return str(event.data.object["id"]) if event.type.startswith("payment_intent.") else None


def _check_payee(transfer: Transfer) -> None:
    if not _PAYEE.fullmatch(transfer.payee):
        raise RailError(
            f"Deal {transfer.deal_id}: the payee {transfer.payee!r} is neither a connected "
            "account (acct_...) nor a DID (did:...)."
        )


def _key_is_spoiled(error: stripe.StripeError) -> bool:
    """Stripe replays a key's first 500 for a day, so only the next key can get further."""
    replayed = (error.headers or {}).get("Idempotent-Replayed") == "true"
    return replayed and (error.http_status or 0) >= 500


def _lacks_preview(error: stripe.StripeError) -> bool:
    # The wording is what users report; Stripe documents no code for this case.
    return re.search(r"unknown parameters?: payment_method_options\[crypto", str(error)) is not None
