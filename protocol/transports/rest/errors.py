"""Our error codes as A2CN's, and back. Every text is fixed, so none can give a limit away."""

from uuid import NAMESPACE_URL, uuid5

from msgspec import Struct

from protocol.a2cn import Id, Message, parse, timestamp
from protocol.errors import PeerError
from protocol.transports.messages import ERRORS
from protocol.transports.rest.discovery import FIRM_OFFERS_EXTENSION, MEDIA_TYPE

# Each A2CN code, with its status and our codes for it. Ours are finer, and travel in `detail`.
_CODES = {
    "INVALID_REQUEST": (
        400,
        ("malformed", "no_extension", "wrong_key", "oversized", "not_acceptable", "wrong_media"),
    ),
    "INVALID_BASIS": (400, ("bad_basis",)),
    "INVALID_LINE_ITEM": (400, ("bad_line", "bad_currency")),
    "PROTOCOL_VERSION_MISMATCH": (400, ("wrong_version",)),
    "INVALID_SIGNATURE": (400, ("bad_signature",)),
    "SESSION_PARAM_CHANGED": (400, ("invalid_terms", "wrong_parameters")),
    "SESSION_ID_MISMATCH": (400, ("wrong_session",)),
    "OFFER_HASH_MISMATCH": (400, ("stale_offer",)),
    "INVALID_JWT": (401, ("bad_token", "misdirected_token", "stale_token", "replayed_token")),
    "SENDER_DID_MISMATCH": (401, ("wrong_sender",)),
    "DEAL_TYPE_NOT_SUPPORTED": (403, ("not_sold", "out_of_stock", "wrong_deal_type")),
    "MANDATE_INVALID": (403, ("bad_mandate", "over_mandate")),
    "DID_NOT_FOUND": (403, ("unknown_key",)),
    "NOT_SESSION_PARTY": (403, ("not_a_party",)),
    "SESSION_NOT_FOUND": (404, ("unknown_session",)),
    "NOT_YOUR_TURN": (409, ("out_of_turn",)),
    "SESSION_WRONG_STATE": (
        409,
        ("session_over", "session_open", "no_record", "wrong_round", "pending", "unavailable"),
    ),
    "SEQUENCE_ERROR": (422, ("wrong_sequence", "reused_id")),
    "ROUND_LIMIT_EXCEEDED": (422, ("too_many_offers",)),
    "WRONG_MESSAGE_TYPE": (422, ("wrong_type",)),
    "OFFER_EXPIRED": (422, ("offer_expired",)),
    "RATE_LIMITED": (429, ("busy", "rate_limited")),
    "INTERNAL_ERROR": (500, ("internal_error",)),
    "DID_RESOLUTION_FAILURE": (503, ("unresolved_did",)),
}
_A2CN_CODES = {ours: theirs for theirs, (_, codes) in _CODES.items() for ours in codes}
_HTTP_STATUSES = {"not_acceptable": 406, "oversized": 413, "wrong_media": 415}

_TEXTS = ERRORS | {
    "no_extension": f"This agent negotiates only with {FIRM_OFFERS_EXTENSION}.",
    "wrong_key": "The Idempotency-Key header must be the message_id.",
    "oversized": "The message is too long.",
    "not_acceptable": f"This agent answers only in {MEDIA_TYPE}.",
    "wrong_media": f"The Content-Type must be {MEDIA_TYPE}.",
    "wrong_parameters": "max_rounds and the two timeouts must have the documented values.",
    "wrong_session": "The message names another session than its URL.",
    "bad_token": "The request needs a bearer JWT that its issuer's declared key signed.",
    "misdirected_token": "The token is for another audience, session or purpose.",
    "stale_token": "The token has expired, lasts too long, or has an issue time out of range.",
    "replayed_token": "The token was used before. Sign a new one for each request.",
    "wrong_sender": "The token's issuer is not the message's sender.",
    "wrong_deal_type": "The deal type is not in this agent's discovery document.",
    "bad_mandate": "A declared mandate that is in date and covers the deal type is needed.",
    "over_mandate": "The amount or the currency is outside the sender's own declared mandate.",
    "bad_basis": "A basis is net or gross.",
    "bad_line": "A line item needs whole unit_price_minor and total_minor, and no other spelling.",
    "bad_currency": "Plain A2CN allows only a currency with two decimals.",
    "wrong_round": "The round_number is not the one that is due.",
    "unknown_key": "The DID has no P-256 or Ed25519 key by that verification_method.",
    "unresolved_did": (
        "The DID's document was not fetched. Use a did:key, or a did:web on a public HTTPS host,"
        " or give this agent's operator the document."
    ),
    "not_a_party": "The token's issuer did not open this session.",
    "session_over": "The session has ended.",
    "session_open": "The session has not ended.",
    "reused_id": "That message_id was used for another message.",
    "wrong_type": "That type of message is not taken here.",
}


class _Error(Struct):
    code: Id
    detail: object = None


def write_error(
    code: str, now: int, session_id: str | None, message_id: str | None
) -> tuple[int, Message]:
    """The HTTP status and the body."""
    code = code if code in _TEXTS else "internal_error"
    theirs = _A2CN_CODES.get(code, "INVALID_REQUEST")
    error = {
        "code": theirs,
        "message": _TEXTS[code],
        "detail": code,
        "timestamp": timestamp(now),
        "session_id": session_id,
        "message_id": message_id,
    }
    return _HTTP_STATUSES.get(code, _CODES[theirs][0]), {"error": error}


def as_session_reject(body: Message) -> Message:
    """The error for a `session_init`, which is also the message that the specification names."""
    error = body["error"]
    return body | {
        "message_type": "session_reject",
        "message_id": str(uuid5(NAMESPACE_URL, f"urn:higgle:reject:{error['message_id']}")),
        "in_reply_to": error["message_id"],
        "error_code": error["code"],
        "error_message": error["message"],
    }


def read_error(body: Message) -> PeerError:
    """None of the peer's own words are kept."""
    error = parse(body.get("error"), _Error)
    _, codes = _CODES.get(error.code, _CODES["INTERNAL_ERROR"])
    # A refusal from in front of the routes, such as a rate limit, has our code in `code`.
    named = (error.detail, error.code)
    code = next((one for one in named if isinstance(one, str) and one in _TEXTS), codes[0])
    return PeerError(code, _TEXTS[code])
