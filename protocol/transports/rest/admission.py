"""What A2CN asks a responder to check in a `session_init`, beyond the enquiry in it."""

from msgspec import Struct

from protocol import handshake
from protocol.a2cn import DEAL_TYPE, PROTOCOL_VERSION, Message, Time, parse
from protocol.errors import PeerError
from protocol.terms import Enquiry

_FIXED_PARAMETERS = ("max_rounds", "session_timeout_seconds", "round_timeout_seconds")


class _Init(Struct):
    protocol_version: str
    session_params: Message


class Mandate(Struct, frozen=True):
    """What an initiator says of its own authority. No negotiator is shown it."""

    mandate_type: str
    authorized_deal_types: list[str]
    valid_until: Time | None = None
    max_commitment_value: int | None = None
    max_commitment_currency: str | None = None
    requires_human_approval_above: int | None = None

    def has_lapsed(self, now: int) -> bool:
        return self.valid_until is not None and self.valid_until.timestamp() <= now


def has_extension(message: Message) -> bool:
    """Whether a `session_init` comes from an initiator that honours the firm-offers extension."""
    metadata = message.get("metadata")
    return isinstance(metadata, dict) and {"quantity", "rounds"} <= metadata.keys()


def check_init(message: Message) -> None:
    if message.get("message_type") != "session_init":
        raise PeerError("wrong_type")
    init = parse(message, _Init)
    if init.protocol_version != PROTOCOL_VERSION:
        raise PeerError("wrong_version")
    if init.session_params.get("deal_type") != DEAL_TYPE:
        raise PeerError("wrong_deal_type")


def admit(message: Message, issuer: str, now: int) -> Enquiry:
    """The enquiry. Raises `PeerError` unless this initiator may open this session."""
    check_init(message)
    # A plain initiator would take each of our counters as one that it can bind.
    if not has_extension(message):
        raise PeerError("no_extension")
    enquiry = handshake.read_enquiry(message)
    if enquiry.buyer.did != issuer:
        raise PeerError("wrong_sender")
    # A responder may not change the timeouts, and the rulebook knows only one set.
    ours, theirs = handshake.parameters(enquiry.currency), message["session_params"]
    if any(theirs.get(name) != ours[name] for name in _FIXED_PARAMETERS):
        raise PeerError("wrong_parameters")
    read_mandate(message, now)
    return enquiry


def read_mandate(init: Message, now: int) -> Mandate:
    try:
        mandate = parse(init.get("initiator_mandate"), Mandate)
    except PeerError as error:
        raise PeerError("bad_mandate") from error
    covers = mandate.mandate_type == "declared" and DEAL_TYPE in mandate.authorized_deal_types
    if mandate.has_lapsed(now) or not covers:
        raise PeerError("bad_mandate")
    return mandate
