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
    initiator_mandate: object = None
    metadata: Message | None = None


class _Mandate(Struct):
    mandate_type: str
    authorized_deal_types: list[str]
    valid_until: Time | None = None


def admit(message: Message, issuer: str, now: int) -> Enquiry:
    """The enquiry. Raises `PeerError` unless this initiator may open this session."""
    if message.get("message_type") != "session_init":
        raise PeerError("wrong_type")
    init = parse(message, _Init)
    if init.protocol_version != PROTOCOL_VERSION:
        raise PeerError("wrong_version")
    if init.session_params.get("deal_type") != DEAL_TYPE:
        raise PeerError("wrong_deal_type")
    # A plain initiator would take each of our counters as one that it can bind.
    if not {"quantity", "rounds"} <= (init.metadata or {}).keys():
        raise PeerError("no_extension")
    enquiry = handshake.read_enquiry(message)
    if enquiry.buyer.did != issuer:
        raise PeerError("wrong_sender")
    # A responder may not change the timeouts, and the rulebook knows only one set.
    ours = handshake.write_enquiry(enquiry)["session_params"]
    if any(init.session_params.get(name) != ours[name] for name in _FIXED_PARAMETERS):
        raise PeerError("wrong_parameters")
    _check_mandate(init.initiator_mandate, now)
    return enquiry


def _check_mandate(value: object, now: int) -> None:
    try:
        mandate = parse(value, _Mandate)
    except PeerError as error:
        raise PeerError("bad_mandate") from error
    lapsed = mandate.valid_until is not None and mandate.valid_until.timestamp() <= now
    covers = mandate.mandate_type == "declared" and DEAL_TYPE in mandate.authorized_deal_types
    if lapsed or not covers:
        raise PeerError("bad_mandate")
