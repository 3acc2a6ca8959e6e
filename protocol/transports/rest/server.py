"""A supplier as an A2CN responder."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from protocol import a2cn, handshake
from protocol.a2cn import Id, Message, parse
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.http.limits import read_body
from protocol.http.replies import json_response
from protocol.rulebook import BUYER, SUPPLIER
from protocol.session import Session
from protocol.terms import Enquiry, Opening, Party
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder, log_failure
from protocol.transports.rest import resources
from protocol.transports.rest.admission import admit
from protocol.transports.rest.bodies import parse_body, read_act
from protocol.transports.rest.discovery import DISCOVERY_PATH, MEDIA_TYPE, write_discovery
from protocol.transports.rest.errors import write_error
from protocol.transports.rest.tokens import TokenChecker

SessionFinder = Callable[[str], Session]
"""Gives the session with an id as it stands now, or raises `PeerError`."""

_JSON_TYPES = {MEDIA_TYPE, "application/json"}
_ACCEPTABLE_TYPES = _JSON_TYPES | {"application/*", "*/*"}
_MAX_PAGE = 50
# In all of a page's messages together.
_MAX_PAGE_LINES = 1000
_STATUS_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}}


class _Identified(msgspec.Struct):
    message_id: Id


class _Paging(msgspec.Struct):
    after_sequence: Annotated[int, msgspec.Meta(ge=0)] = 0
    limit: Annotated[int, msgspec.Meta(ge=1)] = _MAX_PAGE


class _Endpoints:
    def __init__(
        self, responder: Responder, find: SessionFinder, did: str, clock: Callable[[], int]
    ) -> None:
        self._responder = responder
        self._find = find
        self._clock = clock
        self._tokens = TokenChecker(did, clock)

    async def open(self, request: Request) -> Message:
        issuer = self._tokens.issuer(request.headers.get("authorization", ""), None)
        return await self._responder.open(admit(await _posted(request), issuer, self._clock()))

    async def post(self, request: Request) -> Message:
        """The answer is the session as this message and its reply left it, however often asked."""
        session = self._authorised(request)
        opening = session.opening
        act = _read_act(await _posted(request), opening)
        repeated = _place(session.acts, act) is not None
        if not repeated and resources.state_of(session.acts) in resources.TERMINAL_STATES:
            raise PeerError("session_over")
        # A repeat is passed on too, as a crash may have come before its reply.
        await self._responder.send(opening.session_id, act)
        acts = self._find(opening.session_id).acts
        if (place := _place(acts, act)) is None:
            raise PeerError("session_over")
        answered = place + 1 < len(acts) and acts[place + 1].sender is SUPPLIER
        return _session_object(opening, acts[: place + 1 + answered])

    async def state(self, request: Request) -> Message:
        session = self._authorised(request)
        return _session_object(session.opening, session.acts)

    async def messages(self, request: Request) -> Message:
        session = self._authorised(request)
        try:
            paging = msgspec.convert(dict(request.query_params), _Paging, strict=False)
        except msgspec.ValidationError as error:
            raise PeerError("malformed") from error
        lines = len(session.opening.list_terms.lines)
        limit = min(paging.limit, _MAX_PAGE, max(_MAX_PAGE_LINES // lines, 1))
        return resources.message_page(session.opening, session.acts, paging.after_sequence, limit)

    async def record(self, request: Request) -> Message:
        return await self._record(self._authorised(request))

    async def order(self, request: Request) -> Message:
        opening, message = self._authorised(request).opening, await _posted(request)
        if message.get("session_id") != opening.session_id:
            raise PeerError("wrong_session")
        return await self._responder.report(message, opening.buyer.did)

    async def audit(self, request: Request) -> Message:
        session = self._authorised(request)
        state = resources.state_of(session.acts)
        if state not in resources.TERMINAL_STATES:
            raise PeerError("session_open")
        record_id = (await self._record(session))["record_id"] if state == "COMPLETED" else None
        return resources.audit_log(session.opening, session.acts, record_id)

    async def _record(self, session: Session) -> Message:
        return await self._responder.record(session.opening.session_id, session.opening.buyer.did)

    def _authorised(self, request: Request) -> Session:
        session_id = request.path_params["session_id"]
        issuer = self._tokens.issuer(request.headers.get("authorization", ""), session_id)
        session = self._find(session_id)
        if issuer != session.opening.buyer.did:
            raise PeerError("not_a_party")
        return session


def rest_routes(
    responder: Responder, find: SessionFinder, party: Party, url: str, clock: Callable[[], int]
) -> list[Route]:
    """`url` is where the routes will be reached; the discovery document says so."""
    endpoints = _Endpoints(responder, find, party.did, clock)
    document = write_discovery(party, url, clock())

    async def discovery(request: Request) -> Message:
        return document

    session = "/sessions/{session_id}"
    table = (
        ("GET", DISCOVERY_PATH, discovery, 200),
        ("POST", "/sessions", endpoints.open, 201),
        ("GET", session, endpoints.state, 200),
        ("POST", f"{session}/messages", endpoints.post, 200),
        ("GET", f"{session}/messages", endpoints.messages, 200),
        ("GET", f"{session}/record", endpoints.record, 200),
        ("GET", f"{session}/audit", endpoints.audit, 200),
        ("POST", f"{session}/order", endpoints.order, 200),
    )
    return [
        Route(path, partial(_answer, handle, status, clock), methods=[method])
        for method, path, handle, status in table
    ]


async def _answer(
    handle: Callable[[Request], Awaitable[Message]],
    status: int,
    clock: Callable[[], int],
    request: Request,
) -> Response:
    try:
        if not _media_types(request.headers.get("accept") or "*/*") & _ACCEPTABLE_TYPES:
            raise PeerError("not_acceptable")
        body = await handle(request)
    except Exception as error:
        ids = request.path_params.get("session_id"), request.headers.get("idempotency-key")
        status, body = write_error(log_failure(error), clock(), *ids)
    headers = {"Cache-Control": "no-store"} | _STATUS_HEADERS.get(status, {})
    return json_response(body, status, headers, MEDIA_TYPE)


def _media_types(header: str) -> set[str]:
    return {part.partition(";")[0].strip().lower() for part in header.split(",")}


async def _posted(request: Request) -> Message:
    if not _media_types(request.headers.get("content-type", "")) <= _JSON_TYPES:
        raise PeerError("wrong_media")
    message = parse_body(await read_body(request, MAX_MESSAGE_BYTES))
    if request.headers.get("idempotency-key") != parse(message, _Identified).message_id:
        raise PeerError("wrong_key")
    return message


def _read_act(message: Message, opening: Opening) -> Act:
    if message.get("session_id") != opening.session_id:
        raise PeerError("wrong_session")
    if message.get("sender_did") != opening.buyer.did:
        raise PeerError("wrong_sender")
    if message.get("protocol_version", a2cn.PROTOCOL_VERSION) != a2cn.PROTOCOL_VERSION:
        raise PeerError("wrong_version")
    kind, first = message.get("message_type"), message.get("sequence_number") == 1
    if kind not in ("offer" if first else "counteroffer", "acceptance", "withdrawal"):
        raise PeerError("wrong_type")
    return read_act(message, BUYER)


def _place(acts: Sequence[Act], act: Act) -> int | None:
    """Where the session already holds this act. Raises if its id names another."""
    for place, known in enumerate(acts):
        if known.reference.id == act.reference.id:
            if known.reference != act.reference:
                raise PeerError("reused_id")
            return place
    return None


def _session_object(opening: Opening, acts: Sequence[Act]) -> Message:
    enquiry = Enquiry(
        "", opening.buyer, opening.list_terms.lines[:1], opening.currency, opening.rounds
    )
    parameters = handshake.write_enquiry(enquiry)["session_params"]
    return resources.session_object(opening, acts, parameters)
