"""Tell another system of each wait, by a webhook signed as Standard Webhooks specifies."""

import asyncio
import json
import logging
from base64 import b64decode
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from higgle.operations.approvals import amounts_of, deal_fields
from higgle.operations.waiting import EVERY_KIND, Waiting, WaitKind, waiting
from higgle.services.json_logging import log_event
from higgle.store.store import Store
from higgle.web.console.context import ConsoleSite
from protocol.a2cn import timestamp
from protocol.errors import HiggleError, InputError
from protocol.urls import is_loopback

_TYPES = {
    "approval": "approval.requested",
    "conversation": "conversation.waiting",
    "quote": "quote.waiting",
}
_MIN_SECRET_BYTES = 24
_POLL_SECONDS = 1
_TIMEOUT_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 300


class Receiver:
    """Where announcements go. No message repeats its URL, which often holds a token."""

    def __init__(self, url: str, secret: str, hears_all: bool = False) -> None:
        # One that was written for approvals alone might refuse other events, and so delay those.
        self.kinds: Collection[WaitKind] = EVERY_KIND if hears_all else ["approval"]
        self.url = _check_url(url)
        self._signer = Webhook(_check_secret(secret))

    def headers(self, id: str, body: str, now: int) -> dict[str, str]:
        return {
            "content-type": "application/json",
            "webhook-id": id,
            "webhook-timestamp": str(now),
            "webhook-signature": self._signer.sign(id, datetime.fromtimestamp(now, UTC), body),
        }


class Webhooks:
    """At least once: a crash just after a delivery repeats it, with the same `webhook-id`."""

    def __init__(self, context: ConsoleSite, receiver: Receiver, http: httpx.AsyncClient) -> None:
        self._context = context
        self._receiver = receiver
        self._http = http

    async def run(self) -> None:
        pause = _POLL_SECONDS
        while True:
            try:
                delivered = await self.announce_waiting()
            except HiggleError as error:
                log_event("webhook failed", logging.WARNING, problem=str(error))
                delivered = False
            pause = _POLL_SECONDS if delivered else min(2 * pause, _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    async def announce_waiting(self) -> bool:
        """Whether the receiver now knows of every wait."""
        delivered = True
        for one in await self._context.with_store(_unannounced, self._receiver.kinds):
            if await self._deliver(one):
                await self._context.with_store(_note_announced, one)
            else:
                delivered = False
        return delivered

    async def _deliver(self, one: Waiting) -> bool:
        body, url = json.dumps(self._event(one), default=str), self._receiver.url
        headers = self._receiver.headers(_event_id(one), body, self._context.clock())
        try:
            # Streamed, so that the reply's body is never read.
            async with self._http.stream(
                "POST", url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS
            ) as reply:
                if reply.is_success:
                    return True
                problem = f"status {reply.status_code}"
        except httpx.HTTPError as error:
            problem = type(error).__name__
        log_event("webhook failed", logging.WARNING, id=one.id, problem=problem)
        return False

    def _event(self, one: Waiting) -> dict[str, object]:
        """Without `why`, which may name a threshold or a margin."""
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
        data["url"] = self._context.url + one.page
        return {"type": _TYPES[one.kind], "timestamp": timestamp(one.since), "data": data}


@asynccontextmanager
async def announcing(context: ConsoleSite, receiver: Receiver) -> AsyncIterator[None]:
    # A proxy named in the environment cannot reach this computer's loopback.
    async with httpx.AsyncClient(trust_env=not is_loopback(receiver.url.host)) as http:
        task = asyncio.create_task(Webhooks(context, receiver, http).run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])


def _event_id(one: Waiting) -> str:
    """A request waits once. A quote or a conversation may wait again, which is another event."""
    return one.id if one.approval else f"{one.id}-{one.since}"


def _unannounced(store: Store, kinds: Collection[WaitKind]) -> list[Waiting]:
    query = "SELECT 1 FROM announced WHERE id = ?"
    return [one for one in waiting(store, kinds) if not store.database.run(query, _event_id(one))]


def _note_announced(store: Store, one: Waiting) -> None:
    store.database.run("INSERT OR IGNORE INTO announced VALUES (?)", _event_id(one))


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
