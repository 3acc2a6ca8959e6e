"""Tell another system of each wait, by a webhook signed as Standard Webhooks specifies."""

import json
import ssl
from base64 import b64decode
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property

import httpx
from standardwebhooks import Webhook

from higgle.operations.approvals import amounts_of, deal_fields
from higgle.operations.notifications.channel import ANNOUNCED, DeliveryFailed, Notification
from higgle.operations.waiting import WaitKind
from higgle.store.notifications import WEBHOOK
from protocol.a2cn import timestamp
from protocol.errors import InputError
from protocol.urls import is_loopback

_TYPES = {
    "approval": "approval.requested",
    "conversation": "conversation.waiting",
    "quote": "quote.waiting",
}
_MIN_SECRET_BYTES = 24


class Receiver:
    """Where announcements go. No message repeats its URL, which often holds a token."""

    def __init__(self, url: str, secret: str, hears_all: bool = False) -> None:
        self.name = WEBHOOK
        # One that was written for approvals alone might refuse other events, and so delay those.
        self.kinds: Collection[WaitKind] = ANNOUNCED if hears_all else ["approval"]
        self._url = _check_url(url)
        self._signer = Webhook(_check_secret(secret))

    async def send(self, notification: Notification, now: int) -> None:
        id, body = notification.id, json.dumps(_event(notification), default=str)
        headers = {
            "content-type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": str(now),
            "webhook-signature": self._signer.sign(id, datetime.fromtimestamp(now, UTC), body),
        }
        # A proxy named in the environment cannot reach this computer's loopback.
        by_proxy = not is_loopback(self._url.host)
        try:
            async with (
                httpx.AsyncClient(trust_env=by_proxy, verify=self._tls, timeout=None) as http,
                # Streamed, so that the reply's body is never read.
                http.stream("POST", self._url, content=body, headers=headers) as reply,
            ):
                if not reply.is_success:
                    raise DeliveryFailed(f"The receiver answered with status {reply.status_code}.")
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise DeliveryFailed(f"The receiver could not be reached ({cause}).") from error

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Reading the certificates is slow, and plain HTTP needs none."""
        if self._url.scheme == "http":
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.create_ssl_context()


def _event(notification: Notification) -> dict[str, object]:
    one = notification.wait
    data: dict[str, object] = {
        f"{one.kind}_id": one.id,
        "buyer": one.buyer,
        "supplier": one.supplier,
    }
    if (approval := one.approval) is None:
        data |= {"what": one.what, "whom": one.whom}
    else:
        first = None if approval.others else approval.deal.terms.lines[0]
        data |= {
            "deal_id": approval.deal.purchase_id,
            "what": one.what,
            "item": first.item if first else None,
            "quantity": first.quantity if first else None,
            **amounts_of(approval),
            "deals": [deal_fields(deal) for deal in approval.deals],
            "expires_at": timestamp(approval.expires_at),
        }
    data["url"] = notification.url
    return {"type": _TYPES[one.kind], "timestamp": timestamp(one.since), "data": data}


def _check_url(typed: str) -> httpx.URL:
    problem = "The webhook's URL must begin with https://, or with http:// for this computer."
    try:
        url = httpx.URL(typed.strip())
    except httpx.InvalidURL as error:
        raise InputError(problem) from error
    schemes = ("http", "https") if is_loopback(url.host) else ("https",)
    if url.scheme not in schemes or not url.host:
        raise InputError(problem)
    if url.port is not None and not 0 < url.port < 2**16:
        raise InputError("The port in the webhook's URL must be from 1 to 65535.")
    return url


def _check_secret(typed: str) -> bytes:
    problem = (
        f"A webhook needs HIGGLE_WEBHOOK_SECRET: whsec_ and then {_MIN_SECRET_BYTES} or more "
        'random bytes in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"'
    )
    try:
        secret = b64decode(typed.strip().removeprefix("whsec_"), validate=True)
    except ValueError as error:
        raise InputError(problem) from error
    if len(secret) < _MIN_SECRET_BYTES:
        raise InputError(problem)
    return secret
