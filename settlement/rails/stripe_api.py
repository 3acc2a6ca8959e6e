"""Calls to Stripe, and its errors in a user's words. The only module that imports the SDK."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any, Generic, TypeVar

import httpx
import msgspec
import stripe

from protocol.errors import PeerError
from protocol.http.client import Peer
from settlement.rails.rail import RailError

# Later previews refuse `payment_method_types`.
API_VERSION = "2026-07-29.preview"
KEYS_PER_REQUEST = 10

_T = TypeVar("_T")

_RETRIES = 3
_PAGE_SIZE = 100
_STRIPE = Peer("it", max_reply_bytes=16 * 2**20)
_KEY = re.compile(r"[sr]k_(test|live)_[\w*]+")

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
            reply = await _STRIPE.fetch(self._http, method, url, dict(headers), content=post_data)
        except PeerError as error:
            # Only the kind of fault: httpx's own words could quote a header, and so the key.
            fault = type(error.__cause__).__name__ if error.__cause__ else str(error)
            raise stripe.APIConnectionError(  # type: ignore[no-untyped-call]
                fault, should_retry=True
            ) from error
        return reply.content, reply.status_code, reply.headers

    async def sleep_async(self, secs: float) -> None:
        await asyncio.sleep(secs * self._pause_scale)


class _Page(msgspec.Struct, Generic[_T]):
    data: list[_T]
    has_more: bool


class ApiError(RailError):
    """Stripe refused a call, or did not answer it."""

    def __init__(self, message: str, error: stripe.StripeError) -> None:
        super().__init__(message)
        self.code = error.code
        replayed = (error.headers or {}).get("Idempotent-Replayed") == "true"
        # Stripe replays a key's first 500 for a day, so only the next key can get further.
        self.key_is_spoiled = replayed and (error.http_status or 0) >= 500
        self.key_was_used = isinstance(error, stripe.IdempotencyError)


class StripeApi:
    """Talks to the simulator at `url`, or without one to a Stripe sandbox."""

    def __init__(self, http: httpx.AsyncClient, key: str, url: str | None) -> None:
        addresses: Any = url and dict.fromkeys(("api", "connect", "files", "meter_events"), url)
        self.where = f"The Stripe simulator at {url}" if url else "Stripe"
        # Pauses that are polite to Stripe are only a wait on loopback.
        self._wire = _Wire(http, pause_scale=0.05 if url else 1)
        self._client = stripe.StripeClient(
            key,
            stripe_version=API_VERSION,
            base_addresses=addresses,
            max_network_retries=_RETRIES,
            http_client=self._wire,
        )

    async def pause(self, seconds: float) -> None:
        await self._wire.sleep_async(seconds)

    async def polls(self, deadline_seconds: float) -> AsyncIterator[None]:
        """Yields at once, and then after growing pauses, the last of them past the deadline."""
        give_up, pause_seconds = time.monotonic() + deadline_seconds, 1.0
        yield
        while True:
            await self.pause(pause_seconds)
            yield
            if time.monotonic() >= give_up:
                return
            pause_seconds = min(pause_seconds * 1.5, 5)

    def keeps_failing(self, what: str) -> RailError:
        return RailError(
            f"{self.where} has failed {KEYS_PER_REQUEST} times on {what}, "
            "and repeats those failures for 24 hours. It is safe to retry after that."
        )

    async def call(
        self, shape: type[_T], method: str, path: str, account: str | None = None, **params: Any
    ) -> _T:
        """One request, as a connected `account` or as the key's own."""
        retries = 0
        while True:
            try:
                reply = await self._client.raw_request_async(
                    method, path, stripe_account=account, **params
                )
                return msgspec.json.decode(reply.body, type=shape)
            except msgspec.DecodeError as error:
                raise RailError(f"{self.where} sent no usable reply: {error}") from None
            except stripe.StripeError as error:
                # The SDK retries lost replies, 409 and 5xx, but leaves a plain 429 to us.
                if retries == _RETRIES or not isinstance(error, stripe.RateLimitError):
                    raise self._explain(error) from None
            await self.pause(2**retries)
            retries += 1

    async def every(
        self, shape: type[_T], path: str, account: str | None = None, **params: Any
    ) -> AsyncIterator[_T]:
        """Each object of a list, newest first. `shape` must have an `id`."""
        paged: Any = _Page[shape]  # type: ignore[valid-type]
        while True:
            page = await self.call(paged, "get", path, account, limit=_PAGE_SIZE, **params)
            for one in page.data:
                yield one
            if not (page.has_more and page.data):
                return
            params["starting_after"] = page.data[-1].id

    def _explain(self, error: stripe.StripeError) -> ApiError:
        said = _KEY.sub("[key]", error.user_message or "no reason given")[:300]
        if isinstance(error, stripe.AuthenticationError):
            problem = "refused the key. Check STRIPE_SECRET_KEY."
        elif isinstance(error, stripe.APIConnectionError):
            problem = f"did not answer ({said}), so the outcome is unknown. It is safe to retry."
        elif isinstance(error, stripe.RateLimitError):
            problem = "is limiting requests. It is safe to retry in a minute."
        elif isinstance(error, stripe.IdempotencyError):
            problem = (
                "says that this payment's key was used before, as by another copy of this store. "
                "`higgle resume` takes that payment over, and pays nothing twice."
            )
        elif _lacks_preview(error):
            problem = (
                "does not offer these stablecoin payments to this account. Deposit mode is a "
                "private preview for US businesses: ask Stripe for access, or unset "
                "STRIPE_SECRET_KEY to use the bundled simulator."
            )
        elif error.http_status in (400, 402, 403, 404):
            problem = f"refused the request: {said}"
        else:
            problem = f"failed ({said}), so the outcome is unknown. It is safe to retry."
        return ApiError(f"{self.where} {problem}", error)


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


def _lacks_preview(error: stripe.StripeError) -> bool:
    # Several unknown parameters come back in one error, by their bare names.
    param = getattr(error, "param", None) or ""
    names = ("payment_method_options[crypto", "mode", "deposit_options", "transaction_verification")
    return error.code == "parameter_unknown" and param.startswith(names)
