"""A `Channel` as JSON messages, for any transport that can carry one and bring back the reply."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from math import isinf
from weakref import WeakValueDictionary

from msgspec import Struct

from protocol import a2cn, handshake
from protocol.a2cn import Id, Message, parse
from protocol.acts import Act
from protocol.channel import Channel
from protocol.errors import HiggleError, PeerError
from protocol.fulfilment import REPORT, Report, write_report
from protocol.http.client import Peer
from protocol.http.limits import TOO_MANY_REQUESTS
from protocol.record import Record
from protocol.rulebook import BUYER, SUPPLIER
from protocol.signing import Identity, check_signature, hash_json, public_key
from protocol.terms import Enquiry, Opening

# Holds the longest order, with items of 500 characters that take up to six bytes each.
MAX_MESSAGE_BYTES = 4 * 2**20
# Long enough for a model to think.
REPLY_TIMEOUT_SECONDS = 120.0
SUPPLIER_PEER = Peer(
    "The supplier",
    MAX_MESSAGE_BYTES,
    if_slow="For a slow model, use --transport local, or raise a remote's timeout_seconds.",
)

# All that an error tells a peer. An exception's own text could hold a secret, and never travels.
ERRORS = {
    "malformed": "The message does not have the documented shape.",
    "wrong_version": f"This agent speaks A2CN {a2cn.PROTOCOL_VERSION}.",
    "not_sold": "This supplier does not take the item, a line, the currency or the destination.",
    "out_of_stock": "This supplier cannot fill that quantity.",
    "busy": "This supplier has too many open sessions.",
    "rate_limited": TOO_MANY_REQUESTS,
    "reused_id": "That message id already opened a different session.",
    "unknown_session": "There is no such session.",
    "bad_signature": "The signature is missing or wrong.",
    "out_of_turn": "That move is not allowed now.",
    "wrong_sequence": "The sequence number is not the next one.",
    "invalid_terms": "The terms do not fit the session or the move.",
    "too_many_offers": "The session has no offers left.",
    "stale_offer": "An acceptance must name the latest offer and its hash.",
    "offer_expired": "The offer has expired.",
    "pending": "A person has yet to answer. Send the same message again later.",
    "unavailable": "This supplier cannot reach its catalogue. Send the same message again later.",
    "no_record": "The sender has no deal in that session.",
    "internal_error": "The supplier could not handle the message.",
}

_log = logging.getLogger(__name__)


class Envelope(Struct, frozen=True):
    """A typed message, and the words that go with it."""

    message: Message
    text: str = ""


class _Routing(Struct):
    message_type: Id
    session_id: Id = ""


class _Signed(Struct):
    """A request that is not an act. Its signature covers all its other fields."""

    sender_did: Id
    recipient_did: Id
    request_signature: str


class _Error(Struct):
    code: Id


class MessageChannel:
    """The buyer's end. `carry` delivers an envelope and returns the reply."""

    def __init__(
        self, carry: Callable[[Envelope], Awaitable[Envelope]], buyer: Identity, supplier_did: str
    ) -> None:
        self._carry = carry
        self._buyer = buyer
        self._supplier_did = supplier_did

    async def open(self, enquiry: Enquiry) -> Opening:
        reply = await self._ask(self._sign(handshake.write_enquiry(enquiry)))
        return handshake.read_opening(reply.message, enquiry)

    async def send(self, session_id: str, act: Act) -> Act | None:
        reply = await self._ask(Envelope(a2cn.message_of(act), act.text))
        if reply.message.get("message_type") == "ack":
            return None
        return a2cn.read_act(reply.message, SUPPLIER, reply.text)

    async def record(self, session_id: str) -> Record:
        request = {"message_type": "record_request", "session_id": session_id}
        return (await self._ask(self._sign(request))).message

    async def report(self, report: Report) -> Message:
        return (await self._ask(self._sign(write_report(report)))).message

    def _sign(self, request: Message) -> Envelope:
        request = request | {"sender_did": self._buyer.did, "recipient_did": self._supplier_did}
        return Envelope(request | {"request_signature": self._buyer.sign(hash_json(request))})

    async def _ask(self, request: Envelope) -> Envelope:
        reply = await self._carry(request)
        if "error" in reply.message:
            code = parse(reply.message["error"], _Error).code
            code = code if code in ERRORS else "internal_error"
            raise PeerError(code, ERRORS[code])
        return reply


class Responder:
    """The supplier's end. `answer` is for a transport that cannot tell who is calling.

    `order_book` answers a report from the caller with that DID. A hosted supplier has none.
    """

    def __init__(
        self,
        supplier: Channel,
        did: str,
        order_book: Callable[[Report, str], Awaitable[Message]] | None = None,
    ) -> None:
        self._order_book = order_book
        self._supplier = supplier
        self._did = did
        # A retry can arrive while a slow negotiator still thinks about the first copy.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def answer(self, request: Envelope) -> Envelope:
        """The reply to any envelope. It never raises."""
        try:
            return await self._dispatch(request)
        except Exception as error:
            return refusal(log_failure(error))

    async def open(self, enquiry: Enquiry) -> Message:
        return handshake.write_opening(await self._supplier.open(enquiry), enquiry)

    async def send(self, session_id: str, act: Act) -> Act | None:
        async with self._turns.setdefault(session_id, asyncio.Lock()):
            return await self._supplier.send(session_id, act)

    async def record(self, session_id: str, caller: str) -> Record:
        """A stranger gets the same answer whether the session is unknown, open or a deal."""
        try:
            record = await self._supplier.record(session_id)
        except PeerError as error:
            raise PeerError("no_record") from error
        if record["parties"]["initiator"]["did"] != caller:
            raise PeerError("no_record")
        return record

    async def report(self, message: Message, caller: str) -> Message:
        if self._order_book is None:
            raise PeerError("no_record")
        return await self._order_book(parse(message, Report), caller)

    async def _dispatch(self, request: Envelope) -> Envelope:
        routing = parse(request.message, _Routing)
        if routing.message_type == "session_init":
            enquiry = handshake.read_enquiry(request.message)
            if enquiry.buyer.did != self._signer(request.message):
                raise PeerError("bad_signature")
            return Envelope(await self.open(enquiry))
        if routing.message_type == "record_request":
            return Envelope(await self.record(routing.session_id, self._signer(request.message)))
        if routing.message_type == REPORT:
            return Envelope(await self.report(request.message, self._signer(request.message)))
        act = a2cn.read_act(request.message, BUYER, request.text)
        if (reply := await self.send(routing.session_id, act)) is None:
            return Envelope({"message_type": "ack", "in_reply_to": act.reference.id})
        return Envelope(a2cn.message_of(reply), reply.text)

    def _signer(self, request: Message) -> str:
        """No clock or nonce is needed: a repeated request opens nothing, and tells nothing new."""
        if "request_signature" not in request:
            raise PeerError("bad_signature")
        signed = parse(request, _Signed)
        try:
            digest = hash_json({k: v for k, v in request.items() if k != "request_signature"})
        except ValueError as error:
            raise PeerError("malformed") from error
        check_signature(signed.request_signature, digest, public_key(signed.sender_did))
        if signed.recipient_did != self._did:
            raise PeerError("bad_signature")
        return signed.sender_did


def read_number(text: str) -> int | float:
    """In A2CN, 36000.0 is the integer 36000."""
    if isinf(number := float(text)):
        raise ValueError("A number is out of range.")
    return int(number) if number.is_integer() else number


def log_failure(error: Exception) -> str:
    """Log why a message was not handled, and return the code that its sender is told."""
    if isinstance(error, PeerError):
        _log.info("refused", extra={"fields": {"code": error.code, "detail": str(error)[:300]}})
        return error.code
    if isinstance(error, HiggleError):
        _log.error("The supplier failed to handle a message. %s", error)
    else:
        _log.error("The supplier failed to handle a message.", exc_info=error)
    return "internal_error"


def refusal(code: str) -> Envelope:
    code = code if code in ERRORS else "internal_error"
    return Envelope({"error": {"code": code, "message": ERRORS[code]}})
