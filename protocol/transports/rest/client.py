"""An A2CN responder as a `Channel`. The responder's acts are fetched, so a buyer needs no port."""

import asyncio
from collections.abc import Callable
from urllib.parse import quote
from uuid import uuid4

import httpx
import msgspec

from protocol import handshake
from protocol.a2cn import PROTOCOL_VERSION, Message, parse
from protocol.acts import Act
from protocol.channel import RemoteChannel
from protocol.errors import PeerError
from protocol.fulfilment import Report, write_report
from protocol.http.client import retry
from protocol.record import Record
from protocol.rulebook import SUPPLIER
from protocol.signing import Identity
from protocol.terms import Enquiry, Opening
from protocol.transports.messages import (
    REPLY_TIMEOUT_SECONDS,
    SUPPLIER_PEER,
)
from protocol.transports.rest.bodies import parse_body, read_act, write_act
from protocol.transports.rest.discovery import DISCOVERY_PATH, MEDIA_TYPE, read_endpoint
from protocol.transports.rest.errors import read_error
from protocol.transports.rest.tokens import write_token

_RETRY_PAUSES_SECONDS = (0.2, 1.0)
_FIRST_POLL_SECONDS = 0.05
_LONGEST_POLL_SECONDS = 2.0


class _Page(msgspec.Struct):
    messages: list[Message]


class RestConnector(msgspec.Struct, frozen=True):
    """Makes one buyer's channels, which share an HTTP client."""

    http: httpx.AsyncClient
    identity: Identity
    clock: Callable[[], int]
    timeout_seconds: float = REPLY_TIMEOUT_SECONDS

    def connect(self, did: str, url: str) -> RemoteChannel:
        """`url` is the base of the discovery document, which must name `did`."""
        return _RestChannel(self, did, url.rstrip("/"))


class _RestChannel:
    """Each request carries a token, which does the work of a signature on it."""

    def __init__(self, connector: RestConnector, did: str, url: str) -> None:
        self._connector = connector
        self._did = did
        self._url = url
        self._endpoint = ""

    async def open(self, enquiry: Enquiry) -> Opening:
        init = handshake.write_enquiry(enquiry)
        async with SUPPLIER_PEER.deadline(self._connector.timeout_seconds):
            ack = await self._call(None, "", init)
        if ack.get("protocol_version") != PROTOCOL_VERSION:
            raise PeerError("wrong_version", f"The session is not in A2CN {PROTOCOL_VERSION}.")
        accepted = parse(ack.get("session_params_accepted"), Message)
        asked = {name: value for name, value in init["session_params"].items() if name != "subject"}
        if "basis" in accepted or not asked.items() <= accepted.items():
            raise PeerError("invalid_terms", "The supplier changed the session's parameters.")
        return handshake.read_opening(ack, enquiry)

    async def send(self, session_id: str, act: Act) -> Act | None:
        sent = write_act(act)
        async with SUPPLIER_PEER.deadline(self._connector.timeout_seconds):
            try:
                state = (await self._call(session_id, "/messages", sent)).get("state")
            except PeerError as error:
                # If the supplier left first, its signed withdrawal is what frees the buyer.
                if error.code == "session_over" and (withdrawal := await self._reply_to(sent)):
                    return withdrawal
                raise
            kind = sent["message_type"]
            if kind == "withdrawal" or (kind, state) == ("acceptance", "COMPLETED"):
                return None
            pause = _FIRST_POLL_SECONDS
            while (reply := await self._reply_to(sent)) is None:
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_POLL_SECONDS)
            return reply

    async def record(self, session_id: str) -> Record:
        async with SUPPLIER_PEER.deadline(self._connector.timeout_seconds):
            return await self._call(session_id, "/record")

    async def report(self, report: Report) -> Message:
        message = write_report(report) | {"message_id": str(uuid4())}
        async with SUPPLIER_PEER.deadline(self._connector.timeout_seconds):
            return await self._call(report.session_id, "/order", message)

    async def _reply_to(self, sent: Message) -> Act | None:
        """The reply follows the act, or took its place if the supplier withdrew first."""
        for after in (sent["sequence_number"], sent["sequence_number"] - 1):
            # One at a time, since two of the longest offers would not fit one reply.
            page = await self._call(sent["session_id"], f"/messages?after_sequence={after}&limit=1")
            for message in parse(page, _Page).messages:
                if message.get("sender_did") != sent["sender_did"]:
                    return read_act(message, SUPPLIER)
        return None

    async def _call(
        self, session_id: str | None, path: str, body: Message | None = None
    ) -> Message:
        connector = self._connector
        # Nothing is sent to an agent that has not said that it honours a non-binding offer.
        if not self._endpoint:
            document = await self._request(self._url + DISCOVERY_PATH, dict)
            self._endpoint = read_endpoint(document, self._did, self._url)

        def headers() -> dict[str, str]:
            token = write_token(connector.identity, self._did, session_id, connector.clock())
            posting = body and {"content-type": MEDIA_TYPE, "idempotency-key": body["message_id"]}
            return {"authorization": f"Bearer {token}"} | (posting or {})

        # The supplier chose the session's id, and ".." must not climb the path.
        segment = "" if session_id is None else "/" + quote(session_id, "").replace(".", "%2E")
        return await self._request(f"{self._endpoint}/sessions{segment}{path}", headers, body)

    async def _request(
        self, url: str, headers: Callable[[], dict[str, str]], body: Message | None = None
    ) -> Message:
        """A retry is the same message with a new token."""
        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))

        async def exchange() -> httpx.Response:
            http, sent = self._connector.http, {"accept": MEDIA_TYPE} | headers()
            return await SUPPLIER_PEER.fetch(http, method, url, sent, content=content, timeout=None)

        response = await retry(exchange, ("unreachable",), _RETRY_PAUSES_SECONDS)
        reply = parse_body(response.content)
        if not response.is_success:
            raise read_error(reply)
        return reply
