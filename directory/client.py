"""A directory across the network. Neither it nor its records are taken on trust."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TypeVar
from urllib.parse import quote

import httpx
import msgspec

from directory import limits
from directory.content import Record, cid
from directory.errors import STATUS_OF_CODE, DirectoryError, InvalidRecord
from directory.listing import Listing, NoSuchItem, cheapest_first
from directory.messages import RECORDS_PATH, Failure, Page, Receipt
from directory.oasf import JSON_ERRORS, fault
from directory.proof import (
    MICROSECONDS,
    Action,
    Claim,
    Entry,
    RecordProof,
    issue,
    verified_listings,
)
from protocol.http.client import Peer
from protocol.names import name_key
from protocol.signing import Identity
from protocol.urls import check_url

_Reply = TypeVar("_Reply")

_log = logging.getLogger(__name__)

_HEADERS = {"content-type": "application/json"}


class DirectoryClient:
    """A `Directory` at a URL. A failure or refusal is a `PeerError`."""

    def __init__(
        self,
        url: str,
        http: httpx.AsyncClient,
        *,
        clock: Callable[[], float] = time.time,
        role: str = "directory",
    ) -> None:
        """`role` is what errors call the server: a supplier answers searches too."""
        self._role = role
        self._url = check_url(url, f"The {role}")
        self._peer = Peer(f"The {role} at {self._url}", limits.MAX_REPLY_BYTES, "too_large")
        self._http = http
        self._clock = clock
        self._issued_at_us = 0

    async def publish(
        self,
        record: Record,
        identity: Identity,
        lifetime_seconds: int = limits.DEFAULT_LIFETIME_SECONDS,
    ) -> str:
        """Publish, update or renew a record, and return its CID."""
        proof = self._prove("directory.publish", cid(record), identity, lifetime_seconds)
        await self._post(RECORDS_PATH, Entry(record, proof))
        return proof.claim.cid

    async def withdraw(self, cid: str, identity: Identity) -> None:
        proof = self._prove("directory.withdraw", cid, identity, limits.MAX_CLOCK_GAP_SECONDS)
        await self._post(f"{RECORDS_PATH}/{quote(cid, safe='')}/withdrawal", proof)

    async def find(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        """For several items it reads every record once, as each has all of its supplier's."""
        # For each DID, when its newest record was issued, and that record's listings of the items.
        newest: dict[str, tuple[int, list[Listing]]] = {}
        wanted = {(name_key(one), currency) for one in (item, *also)}
        faults: list[str] = []
        async with self._peer.deadline(limits.MAX_CALL_SECONDS):
            async for page in self._pages({} if also else {"item": item, "currency": currency}):
                for raw in page.entries:
                    try:
                        claim, listings = self._verify(raw)
                    except (InvalidRecord, DirectoryError, *JSON_ERRORS) as error:
                        faults.append(fault(error))
                        continue
                    if listings and claim.issued_at_us > newest.get(claim.owner, (-1,))[0]:
                        matches = [x for x in listings if (name_key(x.item), x.currency) in wanted]
                        newest[claim.owner] = (claim.issued_at_us, matches)
        found = cheapest_first(listing for _, matches in newest.values() for listing in matches)
        if faults:
            problem = f"sent {len(faults)} record(s) that failed verification. First: {faults[0]}"
            if not found:
                raise self._peer.error("bad_signature", problem)
            _log.warning("%s %s", self._peer.name, problem)
        if not found and also:
            return await self.find(item, currency)  # for its error, which names the nearest items
        if not found:
            raise NoSuchItem(item, currency, page.nearest, sorted(set(page.currencies)))
        return found

    def _verify(self, raw: msgspec.Raw) -> tuple[Claim, list[Listing]]:
        entry = msgspec.json.decode(raw, type=Entry)
        if entry.proof.claim.expires_at_us <= self._clock() * MICROSECONDS:
            raise DirectoryError("stale_proof", "The record has expired.")
        return entry.proof.claim, verified_listings(entry)

    def _prove(
        self, action: Action, cid: str, identity: Identity, lifetime_seconds: int
    ) -> RecordProof:
        # Claims are ordered by their time, so two must differ even on a coarse clock.
        self._issued_at_us = max(int(self._clock() * MICROSECONDS), self._issued_at_us + 1)
        return issue(action, cid, identity, self._issued_at_us, lifetime_seconds)

    async def _pages(self, query: dict[str, str]) -> AsyncIterator[Page]:
        size = 0
        for _ in range(limits.MAX_CALL_PAGES):
            body = await self._send("GET", RECORDS_PATH, params=query)
            size += len(body)
            if size > limits.MAX_CALL_BYTES:
                break
            page = self._parse(body, Page)
            yield page
            if page.next is None:
                return
            if page.next <= query.get("after", ""):
                raise self._peer.error("malformed", "sent pages that do not advance.")
            query = query | {"after": page.next}
        raise self._peer.error("too_large", "sent more results than a directory can hold.")

    async def _post(self, path: str, message: Entry | RecordProof) -> None:
        body = msgspec.json.encode(message)
        if len(body) > limits.MAX_BODY_BYTES:
            raise InvalidRecord(
                f"The signed record takes {len(body):,} bytes, and a directory accepts "
                f"{limits.MAX_BODY_BYTES:,}. List fewer items."
            )
        async with self._peer.deadline(limits.MAX_CALL_SECONDS):
            self._parse(await self._send("POST", path, content=body), Receipt)

    async def _send(self, method: str, path: str, **options: object) -> bytes:
        reply = await self._peer.fetch(self._http, method, self._url + path, _HEADERS, **options)
        if reply.is_success:
            return reply.content
        failure = self._parse(reply.content, Failure, reply.status_code)
        code = failure.code if failure.code in STATUS_OF_CODE else "malformed"
        raise self._peer.error(code, f"refused the request: {fault(failure.message)}")

    def _parse(self, body: bytes, shape: type[_Reply], status: int = 200) -> _Reply:
        try:
            return msgspec.json.decode(body, type=shape)
        except JSON_ERRORS as error:
            problem = f"did not answer as a {self._role} (HTTP {status}: {fault(error)})."
            raise self._peer.error("malformed", f"{problem} Check the URL.") from error
