"""A session under A2CN's own rules, as its responder holds it. No I/O.

The responder answers each offer with one message, and rejects only in the last round. So the
initiator's offers are the odd rounds, and it has the turn unless its offer is the last message.
"""

from typing import Annotated, Literal

from joserfc.jwk import ECKey, OKPKey
from msgspec import Meta, Struct

from protocol import a2cn, handshake
from protocol.a2cn import OFFER_TYPES, Id, Message, Name, Time, parse, read_time
from protocol.errors import PeerError
from protocol.record import Heading
from protocol.rulebook import OFFER_LIFETIME_SECONDS
from protocol.signing import check_signature
from protocol.transports.rest.admission import Mandate
from protocol.transports.rest.plain.terms import check_basis, check_money
from protocol.transports.rest.resources import OPEN_STATES, Transcript
from protocol.transports.rest.tokens import CLOCK_SKEW_SECONDS, Signer

_TIMEOUT = "timeout_notification"
_ENDINGS = {"acceptance": "COMPLETED", "withdrawal": "WITHDRAWN", _TIMEOUT: "TIMED_OUT"}
_SIGNATURES = frozenset(field for _, field in a2cn.SIGNED_FIELDS.values())
_Count = Annotated[int, Meta(ge=1)]


class Parameters(Struct, frozen=True):
    currency: Id
    subject: Name
    max_rounds: _Count
    session_timeout_seconds: Annotated[int, Meta(ge=60, le=handshake.SESSION_TIMEOUT_SECONDS)]
    round_timeout_seconds: Annotated[int, Meta(ge=30, le=OFFER_LIFETIME_SECONDS)]
    subject_reference: Annotated[str, Meta(max_length=1000)] | None = None
    basis: str = ""


class Initiator(Struct, frozen=True):
    organization_name: Name
    did: Id
    verification_method: Name
    agent_id: Annotated[str, Meta(max_length=1000)] = ""
    endpoint: Annotated[str, Meta(max_length=1000)] | None = None


class Init(Struct, frozen=True):
    message_id: Id
    session_params: Parameters
    initiator: Initiator


class Charter(Struct, frozen=True):
    """What stays fixed for a session. `key` is the initiator's, as a JWK: A2CN pins it."""

    heading: Heading
    init: Init
    init_hash: str
    mandate: Mandate
    key: Message
    ack: Message


class Entry(Struct, frozen=True):
    """A message as it was signed, and when this side took or made it."""

    message: Message
    at: int


class _Header(Struct):
    message_type: Id
    timestamp: Time


class _Numbers(Struct):
    round_number: _Count
    sequence_number: _Count


class _Offer(Struct):
    expires_at: Time
    terms: Message


class _Timeout(Struct):
    timeout_type: Literal["round", "session"]


def read_init(message: Message) -> Init:
    check_basis(message["session_params"])
    return parse(message, Init)


class PlainSession:
    def __init__(self, charter: Charter, entries: list[Entry]) -> None:
        self.charter = charter
        self.entries = entries
        self.id = charter.heading.session_id
        self.initiator = charter.init.initiator
        self.parameters = charter.init.session_params
        self.max_rounds: int = charter.ack["session_params_accepted"]["max_rounds"]

    @property
    def signer(self) -> Signer:
        jwk = self.charter.key
        key = OKPKey.import_key(jwk) if jwk["kty"] == "OKP" else ECKey.import_key(jwk)
        return Signer(self.initiator.did, self.initiator.verification_method, key)

    @property
    def messages(self) -> list[Message]:
        return [entry.message for entry in self.entries]

    @property
    def offers(self) -> list[Message]:
        return a2cn.offers_in(self.messages)

    @property
    def deadline(self) -> int:
        """The last second at which a message is taken, with A2CN's allowance for slow clocks."""
        ends = [self.charter.heading.created_at + self.parameters.session_timeout_seconds]
        ends += [last.at + self.parameters.round_timeout_seconds for last in self.entries[-1:]]
        return min(ends) + CLOCK_SKEW_SECONDS

    def state(self, now: int) -> str:
        kind = self._last_type()
        if kind == "rejection" and len(self.offers) == self.max_rounds:
            return "REJECTED_FINAL"
        if kind in _ENDINGS:
            return _ENDINGS[kind]
        return "TIMED_OUT" if now > self.deadline else "NEGOTIATING" if kind else "ACTIVE"

    def is_open(self, now: int) -> bool:
        return self.state(now) in OPEN_STATES

    def awaits_reply(self) -> bool:
        return self._last_type() in OFFER_TYPES and not self.spoke_last()

    def spoke_last(self) -> bool:
        return any(last.message["sender_did"] != self.initiator.did for last in self.entries[-1:])

    def transcript(self, now: int) -> Transcript:
        charter, state = self.charter, self.state(now)
        updated_at = self.entries[-1].at if self.entries else charter.heading.created_at
        if state == "TIMED_OUT" and self._last_type() != _TIMEOUT:
            updated_at = self.deadline
        parameters = charter.ack["session_params_accepted"]
        return Transcript(charter.heading, parameters, self.messages, state, updated_at)

    def as_left_by(self, message: Message) -> Transcript | None:
        """The session just after this message, if it holds it. Raises if its id names another."""
        for place, entry in enumerate(self.entries, 1):
            if entry.message["message_id"] == message["message_id"]:
                if entry.message != message:
                    raise PeerError("reused_id")
                return PlainSession(self.charter, self.entries[:place]).transcript(entry.at)
        return None

    def check(self, message: Message, now: int) -> None:
        """Raise `PeerError` unless the initiator may send this message next."""
        header = parse(message, _Header)
        kind, sent_at = header.message_type, read_time(header.timestamp)
        if kind != _TIMEOUT and kind not in a2cn.SIGNED_FIELDS:
            raise PeerError("wrong_type")
        if not self.is_open(now):
            raise PeerError("session_over")
        if kind == _TIMEOUT:
            parse(message, _Timeout)
            return
        numbers = parse(message, _Numbers)
        self._check_signature(message, kind)
        # A withdrawal can cross another message, so its place in the sequence does not matter.
        if kind == "withdrawal":
            return
        if self.awaits_reply():
            raise PeerError("out_of_turn")
        if numbers.sequence_number != len(self.entries) + 1:
            raise PeerError("wrong_sequence")
        if numbers.round_number != len(self.offers) + (kind in OFFER_TYPES):
            raise PeerError("wrong_round")
        if kind in OFFER_TYPES:
            self._check_offer(message, sent_at, now)
        else:
            self._check_answer(message, now)

    def _last_type(self) -> str:
        return str(self.entries[-1].message["message_type"]) if self.entries else ""

    def _check_signature(self, message: Message, kind: str) -> None:
        field, signer = a2cn.SIGNED_FIELDS[kind][1], self.signer
        if message.keys() & (_SIGNATURES - {field}):
            raise PeerError("bad_signature", "It carries another type's signature.")
        if field not in message and kind in ("rejection", "withdrawal"):
            # A2CN lets these go unsigned. The request's token vouches for them.
            return
        if field not in message or message.get("sender_verification_method") != signer.method:
            raise PeerError("bad_signature", "It is not signed with the session's key.")
        digest = a2cn.digest_of(message)
        check_signature(a2cn.signature_of(message), digest, signer.key)
        if kind in OFFER_TYPES and message.get("protocol_act_hash") != digest:
            raise PeerError("bad_signature", "protocol_act_hash does not match the offer.")

    def _check_offer(self, message: Message, sent_at: int, now: int) -> None:
        offer, parameters = parse(message, _Offer), self.parameters
        if message["message_type"] != ("counteroffer" if self.entries else "offer"):
            raise PeerError("wrong_type")
        if message["round_number"] > self.max_rounds:
            raise PeerError("too_many_offers")
        check_money(offer.terms, parameters.currency, parameters.basis)
        expires_at = read_time(offer.expires_at)
        if not 0 < expires_at - sent_at <= parameters.round_timeout_seconds + CLOCK_SKEW_SECONDS:
            raise PeerError("malformed", "An offer expires within the round's timeout.")
        if now > expires_at:
            raise PeerError("offer_expired")
        self._check_mandate(offer.terms, now)

    def _check_answer(self, message: Message, now: int) -> None:
        """An acceptance or a rejection answers our offer, and an offer is answered once."""
        if self._last_type() not in OFFER_TYPES:
            raise PeerError("out_of_turn")
        offer = self.entries[-1].message
        if message["message_type"] == "rejection":
            if message.get("rejected_offer_id") != offer["message_id"]:
                raise PeerError("stale_offer")
            return
        named = (message["accepted_offer_id"], message["accepted_protocol_act_hash"])
        if named != (offer["message_id"], offer["protocol_act_hash"]):
            raise PeerError("stale_offer")
        if has_expired(offer, now):
            raise PeerError("offer_expired")
        self._check_mandate(offer["terms"], now)

    def _check_mandate(self, terms: Message, now: int) -> None:
        mandate = self.charter.mandate
        if mandate.has_lapsed(now):
            raise PeerError("bad_mandate")
        if mandate.max_commitment_value is not None and (
            terms["total_value"] > mandate.max_commitment_value
            or mandate.max_commitment_currency not in (None, terms["currency"])
        ):
            raise PeerError("over_mandate")

    def may_bind(self, offer: Message, now: int) -> bool:
        """Whether the initiator's offer stands, and needs nothing more from its own people."""
        mandate = self.charter.mandate
        threshold = mandate.requires_human_approval_above
        needs_person = threshold is not None and offer["terms"]["total_value"] > threshold
        return not (has_expired(offer, now) or mandate.has_lapsed(now) or needs_person)


def has_expired(offer: Message, now: int) -> bool:
    return now > read_time(parse(offer, _Offer).expires_at)
