"""The supplier's end of plain sessions: it opens them, gives each its turns, and posts our acts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol
from weakref import WeakValueDictionary

from msgspec import json
from msgspec.structs import asdict

from protocol import handshake
from protocol.a2cn import PROTOCOL_VERSION, Message, in_use, timestamp
from protocol.channel import PENDING, UNAVAILABLE
from protocol.errors import PeerError
from protocol.record import Heading
from protocol.rulebook import MAX_WIRE_ROUNDS
from protocol.signing import Identity, hash_json
from protocol.terms import Party
from protocol.transports.messages import log_failure
from protocol.transports.rest.admission import check_init, read_mandate
from protocol.transports.rest.discovery import MEDIA_TYPE
from protocol.transports.rest.plain.interpreter import Interpreter, Seller, blank_enquiry
from protocol.transports.rest.plain.outbound import NOT_ALLOWED, Outbound
from protocol.transports.rest.plain.session import Charter, Init, PlainSession, read_init
from protocol.transports.rest.plain.store import SessionStore
from protocol.transports.rest.plain.web_dids import Resolver
from protocol.transports.rest.resources import Transcript
from protocol.transports.rest.tokens import Token, TokenChecker, write_token

_MAX_INIT_BYTES = 16 * 1024
# Every request reads its session's messages back, and each is kept for good.
_MAX_MESSAGE_BYTES = 256 * 1024
# A reply that takes longer is made after the offer has been acknowledged.
_REPLY_WAIT_SECONDS = 2
_RETRY_SECONDS = 5
_MOST_POSTS = 6
_MOST_TENDED = 64


class Limits(Protocol):
    @property
    def open_sessions(self) -> int: ...

    @property
    def sessions_per_buyer(self) -> int: ...

    @property
    def idle_seconds(self) -> int: ...


class PlainResponder:
    """Call `tend` often, and `close` at the end."""

    def __init__(
        self,
        seller: Seller,
        store: SessionStore,
        limits: Limits,
        outbound: Outbound,
        resolver: Resolver,
    ) -> None:
        self.seller = seller
        self.find = store.get
        self._store = store
        self._limits = limits
        self._outbound = outbound
        self._resolver = resolver
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[None]] = set()
        self._tended: set[str] = set()

    async def open(self, message: Message, token: Token, tokens: TokenChecker) -> Message:
        """The `session_ack`. The supplier goes by whichever of its DIDs the token is for."""
        seller = self.seller
        # All that can be checked without the initiator's key comes first, as that may cost a call.
        tokens.check_claims(token, None, is_plain=True)
        init_hash = _bounded_hash(message, _MAX_INIT_BYTES)
        check_init(message)
        init, mandate = read_init(message), read_mandate(message, seller.clock())
        initiator = init.initiator
        if initiator.did != token.claims.iss:
            raise PeerError("wrong_sender")
        signer = await self._resolver.signer(initiator.did, initiator.verification_method)
        tokens.issuer(token, None, signer)
        id = seller.session_id(blank_enquiry(init, 1))
        if (known := self._store.get(id)) is not None:
            if known.charter.init_hash != init_hash:
                raise PeerError("reused_id")
            return known.charter.ack
        self._check_room(initiator.did)
        identity = seller.identity if seller.identity.did in token.audiences else seller.web
        heading, ack = _opening(id, init, seller, identity)
        key = dict(signer.key.as_dict(private=False))
        self._store.add(Charter(heading, init, init_hash, mandate, key, ack))
        return ack

    async def post(self, id: str, message: Message) -> Transcript:
        """The session as this message left it, however often it is sent."""
        _bounded_hash(message, _MAX_MESSAGE_BYTES)
        async with self._turn(id):
            session = self._session(id)
            interpreter = Interpreter(session, self.seller, self._store)
            await interpreter.recover()
            if session.as_left_by(message) is None:
                await interpreter.take(message)
        await asyncio.wait([self._start(self._advance, id)], timeout=_REPLY_WAIT_SECONDS)
        left = session.as_left_by(message)
        assert left is not None, "The message has been kept."
        return left

    async def tend(self) -> None:
        """Start the work that is due: replies that had to wait, posts, and timeouts."""
        due = self._store.due(self.seller.clock(), 2 * _MOST_TENDED)
        for id in [id for id in due if id not in self._tended][: _MOST_TENDED - len(self._tended)]:
            self._tended.add(id)
            self._start(self._tend, id)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _check_room(self, buyer: str) -> None:
        """The supplier's own limit counts a session only from its first offer."""
        limits = self._limits
        count, own = self._store.silent_since(self.seller.clock() - limits.idle_seconds, buyer)
        if count >= limits.open_sessions or own >= limits.sessions_per_buyer:
            raise PeerError("busy")

    def _turn(self, id: str) -> asyncio.Lock:
        return self._turns.setdefault(id, asyncio.Lock())

    def _session(self, id: str) -> PlainSession:
        session = self._store.get(id)
        assert session is not None, "No session is ever removed."
        return session

    def _start(self, work: Callable[[str], Awaitable[None]], id: str) -> asyncio.Task[None]:
        async def logged() -> None:
            try:
                await work(id)
            except Exception as error:
                log_failure(error)
                self._store.schedule(id, self.seller.clock() + _RETRY_SECONDS)

        task = asyncio.create_task(logged())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _advance(self, id: str) -> None:
        async with self._turn(id):
            try:
                await Interpreter(self._session(id), self.seller, self._store).advance()
            except PeerError as error:
                if error.code not in (PENDING, UNAVAILABLE):
                    raise

    async def _tend(self, id: str) -> None:
        began = self.seller.clock()
        try:
            await self._advance(id)
            session = self._session(id)
            pause = await self._deliver(session)
        finally:
            self._tended.discard(id)
        # A message that came meanwhile has made the session due again.
        if len(self._session(id).entries) == len(session.entries) and not self._turn(id).locked():
            self._store.schedule(id, _next_due(session, pause, began, self.seller.clock()))

    async def _deliver(self, session: PlainSession) -> int | None:
        """Post our last act to the initiator. Returns the pause before any further try."""
        id, place, initiator = session.id, len(session.entries), session.initiator
        if not (initiator.endpoint and session.spoke_last()):
            return None
        if (posts := self._store.posts(id, place) + 1) > _MOST_POSTS:
            return None
        message, identity = session.messages[-1], self.seller.identity_in(session)
        token = write_token(identity, initiator.did, id, self.seller.clock())
        headers = {
            "authorization": f"Bearer {token}",
            "content-type": MEDIA_TYPE,
            "idempotency-key": message["message_id"],
        }
        url = f"{initiator.endpoint.rstrip('/')}/sessions/{id}/messages"
        try:
            reply = await self._outbound.call("POST", url, headers, json.encode(message))
            is_done = reply.is_success
        except PeerError as error:
            is_done = log_failure(error) == NOT_ALLOWED
        self._store.set_posts(id, place, _MOST_POSTS if is_done else posts)
        return None if is_done else 2 ** (posts - 1)


def _next_due(session: PlainSession, pause: int | None, began: int, now: int) -> int | None:
    """A session that was open when the work `began` may still hold stock."""
    times = [] if pause is None else [now + pause]
    if session.is_open(began):
        times.append(now + _RETRY_SECONDS if session.awaits_reply() else session.deadline + 1)
    return min(times, default=None)


def _bounded_hash(message: Message, most_bytes: int) -> str:
    try:
        if len(json.encode(message)) > most_bytes:
            raise PeerError("oversized")
        return hash_json(message)
    except (ValueError, RecursionError) as error:
        raise PeerError("malformed") from error


def _opening(id: str, init: Init, seller: Seller, identity: Identity) -> tuple[Heading, Message]:
    """The record's heading, and the ack from which the initiator derives the same."""
    asked, now, party = init.session_params, seller.clock(), Party(seller.name, identity.did)
    responder = handshake.write_party(party) | {"verification_method": identity.key_id}
    accepted = (
        handshake.parameters(asked.currency)
        | in_use({"basis": asked.basis})
        | {
            "max_rounds": min(asked.max_rounds, 2 * MAX_WIRE_ROUNDS),
            "session_timeout_seconds": asked.session_timeout_seconds,
            "round_timeout_seconds": asked.round_timeout_seconds,
        }
    )
    ack = {
        "message_type": "session_ack",
        "message_id": id,
        "session_id": id,
        "in_reply_to": init.message_id,
        "protocol_version": PROTOCOL_VERSION,
        "session_params_accepted": accepted,
        "responder": responder | {"endpoint": seller.url.rstrip("/")},
        "responder_mandate": handshake.declared_mandate(party, asked.currency),
        "session_created_at": timestamp(now),
        "current_turn": "initiator",
    }
    initiator = {
        name: value for name, value in asdict(init.initiator).items() if name != "endpoint"
    }
    parties = [one | {"mandate_type": "declared"} for one in (initiator, responder)]
    subject = (asked.subject, asked.subject_reference)
    return Heading(id, now, parties[0], parties[1], asked.currency, *subject, asked.basis), ack
