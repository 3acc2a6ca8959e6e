"""A supplier as an A2CN responder."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from protocol import a2cn
from protocol.a2cn import Id, Message, parse
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.http.limits import read_body
from protocol.http.replies import json_response
from protocol.record import Heading, heading_of
from protocol.rulebook import BUYER, SUPPLIER
from protocol.session import Session
from protocol.terms import Party
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder, log_failure
from protocol.transports.rest import resources
from protocol.transports.rest.admission import admit, has_extension
from protocol.transports.rest.bodies import parse_body, read_act, write_act
from protocol.transports.rest.discovery import DISCOVERY_PATH, MEDIA_TYPE, write_discovery
from protocol.transports.rest.errors import as_session_reject, write_error
from protocol.transports.rest.plain.responder import PlainResponder
from protocol.transports.rest.plain.session import PlainSession
from protocol.transports.rest.plain.web_dids import document_routes
from protocol.transports.rest.resources import Transcript
from protocol.transports.rest.tokens import Token, TokenChecker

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
        self,
        responder: Responder,
        find: SessionFinder,
        did: str,
        clock: Callable[[], int],
        plain: PlainResponder | None,
    ) -> None:
        self._responder = responder
        self._find = find
        self._clock = clock
        self._plain = plain
        self._tokens = TokenChecker([did, plain.seller.web.did] if plain else [did], clock)

    async def open(self, request: Request) -> Message:
        token, message = _token(request), await _posted(request)
        is_ours = has_extension(message) and token.claims.iss.startswith("did:key:")
        if self._plain is not None and not is_ours:
            return await self._plain.open(message, token, self._tokens)
        issuer = self._tokens.issuer(token, None)
        return await self._responder.open(admit(message, issuer, self._clock()))

    async def post(self, request: Request) -> Message:
        session, message = self._authorised(request), await _posted(request)
        _check_routing(message, _heading(session))
        if isinstance(session, Session):
            return resources.session_object(await self._post_act(session, _read_act(message)))
        assert self._plain is not None, "It found the session."
        return resources.session_object(await self._plain.post(session.id, message))

    async def state(self, request: Request) -> Message:
        return resources.session_object(self._transcript(self._authorised(request)))

    async def messages(self, request: Request) -> Message:
        session = self._authorised(request)
        try:
            paging = msgspec.convert(dict(request.query_params), _Paging, strict=False)
        except msgspec.ValidationError as error:
            raise PeerError("malformed") from error
        after, limit = paging.after_sequence, min(paging.limit, _MAX_PAGE)
        if isinstance(session, PlainSession):
            page = session.messages[after : after + limit]
            return resources.message_page(session.id, page, after, len(session.entries))
        opening, acts = session.opening, session.acts
        limit = min(limit, max(_MAX_PAGE_LINES // len(opening.list_terms.lines), 1))
        page = [write_act(act) for act in acts[after : after + limit]]
        return resources.message_page(opening.session_id, page, after, len(acts))

    async def record(self, request: Request) -> Message:
        return await self._record(_heading(self._authorised(request)))

    async def order(self, request: Request) -> Message:
        heading, message = _heading(self._authorised(request)), await _posted(request)
        if message.get("session_id") != heading.session_id:
            raise PeerError("wrong_session")
        return await self._responder.report(message, heading.initiator["did"])

    async def audit(self, request: Request) -> Message:
        session = self._transcript(self._authorised(request))
        if session.state in resources.OPEN_STATES:
            raise PeerError("session_open")
        record = await self._record(session.heading) if session.state == "COMPLETED" else {}
        return resources.audit_log(session, record.get("record_id"))

    async def _post_act(self, session: Session, act: Act) -> Transcript:
        """The session as this act and its reply left it, however often it is sent."""
        opening = session.opening
        repeated = _place(session.acts, act) is not None
        if not repeated and resources.state_of(session.acts) not in resources.OPEN_STATES:
            raise PeerError("session_over")
        # A repeat is passed on too, as a crash may have come before its reply.
        await self._responder.send(opening.session_id, act)
        acts = self._find(opening.session_id).acts
        if (place := _place(acts, act)) is None:
            raise PeerError("session_over")
        answered = place + 1 < len(acts) and acts[place + 1].sender is SUPPLIER
        return resources.transcript_of(opening, acts[: place + 1 + answered])

    async def _record(self, heading: Heading) -> Message:
        return await self._responder.record(heading.session_id, heading.initiator["did"])

    def _transcript(self, session: Session | PlainSession) -> Transcript:
        if isinstance(session, PlainSession):
            return session.transcript(self._clock())
        return resources.transcript_of(session.opening, session.acts)

    def _authorised(self, request: Request) -> Session | PlainSession:
        session_id, token = request.path_params["session_id"], _token(request)
        plain = self._plain.find(session_id) if self._plain else None
        signer = plain.signer if plain and plain.initiator.did == token.claims.iss else None
        issuer = self._tokens.issuer(token, session_id, signer)
        session = plain or self._find(session_id)
        if issuer != _heading(session).initiator["did"]:
            raise PeerError("not_a_party")
        return session


def rest_routes(
    responder: Responder,
    find: SessionFinder,
    party: Party,
    url: str,
    clock: Callable[[], int],
    plain: PlainResponder | None = None,
) -> list[Route]:
    """`url` is where the routes will be reached. Without `plain`, a peer needs the extension."""
    endpoints = _Endpoints(responder, find, party.did, clock, plain)
    # A did:web can be resolved only over HTTPS.
    web_did = plain.seller.web.did if plain and url.startswith("https:") else ""
    document = write_discovery(party, url, clock(), web_did)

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
    routes = [
        Route(path, partial(_answer, handle, status, clock), methods=[method])
        for method, path, handle, status in table
    ]
    return routes + (document_routes(plain.seller.identity, plain.seller.web) if plain else [])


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
        if request.method == "POST" and ids[0] is None and ids[1]:
            body = as_session_reject(body)
    headers = {"Cache-Control": "no-store"} | _STATUS_HEADERS.get(status, {})
    return json_response(body, status, headers, MEDIA_TYPE)


def _token(request: Request) -> Token:
    return Token(request.headers.get("authorization", ""))


def _heading(session: Session | PlainSession) -> Heading:
    return heading_of(session.opening) if isinstance(session, Session) else session.charter.heading


def _media_types(header: str) -> set[str]:
    return {part.partition(";")[0].strip().lower() for part in header.split(",")}


async def _posted(request: Request) -> Message:
    if not _media_types(request.headers.get("content-type", "")) <= _JSON_TYPES:
        raise PeerError("wrong_media")
    message = parse_body(await read_body(request, MAX_MESSAGE_BYTES))
    if request.headers.get("idempotency-key") != parse(message, _Identified).message_id:
        raise PeerError("wrong_key")
    return message


def _check_routing(message: Message, heading: Heading) -> None:
    if message.get("session_id") != heading.session_id:
        raise PeerError("wrong_session")
    if message.get("sender_did") != heading.initiator["did"]:
        raise PeerError("wrong_sender")
    if message.get("protocol_version", a2cn.PROTOCOL_VERSION) != a2cn.PROTOCOL_VERSION:
        raise PeerError("wrong_version")


def _read_act(message: Message) -> Act:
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
