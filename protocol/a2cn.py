"""Acts as A2CN messages, and back. `docs/protocol.md` shows each shape.

A2CN has no hold, and lets whoever receives an offer bind it. So each of our offers, counters, holds
and provisional accepts is an A2CN offer whose signed `custom_terms` name the move and say whether
it binds. The item and the payee are in the terms too, because no other field is signed.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from protocol.acts import Act, Proof, Reference
from protocol.errors import LocalRuleError, PeerError
from protocol.money import MAX_AMOUNT_MINOR, MAX_QUANTITY, PRICE_PATTERN, Price, to_total
from protocol.options import (
    DELIVERY_DAYS,
    MAX_DAYS,
    MAX_LINES,
    MAX_TERMS,
    PAYMENT_TERMS,
    SHIPPING_OPTION,
    WORD_PATTERN,
)
from protocol.rulebook import ACCEPT, WALK_AWAY, Move, Side
from protocol.signing import hash_json, key_id
from protocol.terms import Line, Opening, Terms, same_order

Message = dict[str, Any]
_T = TypeVar("_T")

PROTOCOL_VERSION = "0.3"
DEAL_TYPE = "goods_procurement"
AGENT_ID = "higgle"
EXTENSION_URI = "https://a2cn.io/extensions/commercial-negotiation/v1"

# Every withdrawal gives this reason, so that a veto cannot be told from a negotiator's choice.
WITHDRAWAL_REASON = "STRATEGY_DECISION"

OFFER_TYPES = ("offer", "counteroffer")
SIGNED_BY_ALL = (
    "session_id",
    "round_number",
    "sequence_number",
    "message_type",
    "sender_did",
    "timestamp",
)
# For each type of message: its own signed fields, and the field that holds its signature.
SIGNED_FIELDS = {
    "offer": (("expires_at", "terms"), "protocol_act_signature"),
    "counteroffer": (("expires_at", "terms"), "protocol_act_signature"),
    "acceptance": (("accepted_offer_id", "accepted_protocol_act_hash"), "acceptance_signature"),
    "rejection": (("rejected_offer_id", "reason_code"), "rejection_signature"),
    "withdrawal": (("reason_code",), "withdrawal_signature"),
}

_KNOWN_FIELDS = frozenset(
    (
        *SIGNED_BY_ALL,
        *(field for own, signature in SIGNED_FIELDS.values() for field in (*own, signature)),
        "protocol_version",
        "protocol_act_hash",
        "message_id",
        "in_reply_to",
        "sender_agent_id",
        "sender_verification_method",
    )
)
# Only an act's terms may be long, since every act of an open session is kept in memory.
_MOST_BYTES_BESIDE_TERMS = 16 * 1024
_MOST_TEXT_READ = 64 * 1024
_YEAR_3000 = 32_503_680_000

Id = Annotated[str, Meta(min_length=1, max_length=200)]
Name = Annotated[str, Meta(min_length=1, max_length=1000)]
Quantity = Annotated[int, Meta(ge=1, le=MAX_QUANTITY)]
Amount = Annotated[int, Meta(ge=0, le=MAX_AMOUNT_MINOR)]
Word = Annotated[str, Meta(pattern=WORD_PATTERN)]
Words = Annotated[tuple[Word, ...], Meta(max_length=MAX_TERMS)]
Day = Annotated[str, Meta(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}\Z")]
Time = Annotated[datetime, Meta(tz=True)]
# Like an `Amount` it may be zero, as a discount can leave a further line.
_LinePrice = Annotated[str, Meta(pattern=f"^{PRICE_PATTERN}")]


class _LineItem(Struct):
    quantity: Quantity
    unit_price_minor: Amount
    description: Name = ""


class _CustomTerms(Struct):
    shipping_minor: Amount
    payment_terms: Id
    move: Move | None = None
    binding: bool = False
    shipping_option: Word = ""
    destination: Name = ""
    promotions: Words = ()
    po_number: Id = ""
    need_by: Day = ""
    other_terms: Annotated[dict[Word, Word], Meta(max_length=MAX_TERMS)] = {}
    exact_unit_prices_minor: Annotated[tuple[_LinePrice, ...], Meta(max_length=MAX_LINES)] = ()

    def __post_init__(self) -> None:
        if self.other_terms.keys() & {PAYMENT_TERMS, DELIVERY_DAYS, SHIPPING_OPTION}:
            raise ValueError("other_terms repeats a term that has a field of its own")


class _Terms(Struct):
    line_items: Annotated[tuple[_LineItem, ...], Meta(min_length=1, max_length=MAX_LINES)]
    delivery_days: Annotated[int, Meta(ge=0, le=MAX_DAYS)]
    custom_terms: _CustomTerms

    def __post_init__(self) -> None:
        if len(self.custom_terms.exact_unit_prices_minor) not in (0, len(self.line_items)):
            raise ValueError("exact_unit_prices_minor needs one price for each line")

    def typed(self) -> Terms:
        custom, whole = self.custom_terms, (one.unit_price_minor for one in self.line_items)
        exact = list(map(_read_price, custom.exact_unit_prices_minor))
        priced = zip(self.line_items, exact or whole, strict=True)
        return Terms(
            tuple([Line(one.description, one.quantity, price) for one, price in priced]),
            custom.shipping_minor,
            self.delivery_days,
            custom.payment_terms,
            custom.shipping_option,
            custom.destination,
            custom.promotions,
            tuple(sorted(custom.other_terms.items())),
            custom.po_number,
            custom.need_by,
        )


class _Act(Struct):
    message_type: Id
    message_id: Id
    session_id: Id
    sequence_number: Annotated[int, Meta(ge=1, le=1_000_000)]
    timestamp: Time
    expires_at: Time | None = None
    terms: _Terms | None = None
    accepted_offer_id: Id = ""
    accepted_protocol_act_hash: Id = ""
    reason_code: Id = ""
    in_reply_to: Id | None = None
    sender_agent_id: Id = ""
    sender_verification_method: Name = ""


def parse(value: object, shape: type[_T]) -> _T:
    """Check what a peer sent against the shape that it should have."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise PeerError("malformed", f"Malformed message: {error}") from error


def read_time(time: datetime) -> int:
    """Unix seconds, within the range that `timestamp` can write back."""
    if not 0 <= (seconds := int(time.timestamp())) < _YEAR_3000:
        raise PeerError("malformed", "Malformed message: a time is out of range.")
    return seconds


@lru_cache(maxsize=64)
def timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_terms(opening: Opening, terms: Terms, **custom: object) -> Message:
    """A2CN's amounts are whole, so finer prices are rounded in the lines and exact beside them."""
    prices = terms.prices
    details = {
        "exact_unit_prices_minor": Decimal in map(type, prices) and list(map(str, prices)),
        "shipping_option": terms.shipping_option,
        "destination": terms.destination,
        "promotions": list(terms.promotions),
        "other_terms": dict(terms.custom),
        "po_number": terms.po_number,
        "need_by": terms.need_by,
    }
    return {
        "total_value": terms.total_minor,
        "currency": opening.currency,
        "line_items": _write_lines(terms),
        "delivery_days": terms.delivery_days,
        "custom_terms": {
            "payee": opening.payee,
            "shipping_minor": terms.shipping_minor,
            "payment_terms": terms.payment_terms,
            **in_use(details),
            **custom,
        },
    }


def in_use(fields: Message) -> Message:
    """An optional field that is empty is left out, so that a message has one spelling."""
    return {name: value for name, value in fields.items() if value}


def _write_lines(terms: Terms) -> list[Message]:
    """Stored signatures cover this very form, so it must never change."""
    return [
        {
            "description": line.item,
            "quantity": line.quantity,
            "unit_price_minor": to_total(line.unit_price_minor),
            "total_minor": to_total(line.unit_price_minor * line.quantity),
        }
        for line in terms.lines
    ]


def _read_price(text: str) -> Price:
    """A `_LinePrice`, whose pattern has bounded it."""
    whole, _, decimals = text.partition(".")
    return Decimal(text.rstrip("0")) if decimals.strip("0") else int(whole)


def read_terms(terms: object) -> Terms:
    return parse(terms, _Terms).typed()


def signed_content(opening: Opening, act: Act) -> Message:
    """The object whose hash the sender signs."""
    sender = opening.buyer if act.sender is Side.BUYER else opening.supplier
    content: Message = {
        "protocol_version": PROTOCOL_VERSION,
        "session_id": opening.session_id,
        # Each offer is an A2CN round. An acceptance or a withdrawal belongs to the round before.
        "round_number": act.sequence if act.terms else max(act.sequence - 1, 1),
        "sequence_number": act.sequence,
        "sender_did": sender.did,
        "timestamp": timestamp(act.at),
    }
    if act.terms is not None:
        content["message_type"] = "offer" if act.sequence == 1 else "counteroffer"
        content["expires_at"] = timestamp(act.expires_at)
        content["terms"] = write_terms(opening, act.terms, move=act.move.value, binding=act.firm)
    elif act.accepts is not None:
        content["message_type"] = "acceptance"
        content["accepted_offer_id"] = act.accepts.id
        content["accepted_protocol_act_hash"] = act.accepts.digest
    else:
        content["message_type"] = "withdrawal"
        content["reason_code"] = WITHDRAWAL_REASON
    return content


def write_act(
    content: Message, reference: Reference, signature: str, reply_to: str, method: str = ""
) -> Message:
    """The message as sent: the signed content, its signature and the unsigned routing fields."""
    message = content | {
        "message_id": reference.id,
        "sender_agent_id": AGENT_ID,
        "sender_verification_method": method or key_id(content["sender_did"]),
        SIGNED_FIELDS[content["message_type"]][1]: signature,
    }
    del message["protocol_version"]
    if reply_to:
        message["in_reply_to"] = reply_to
    if "terms" in content:
        message["protocol_act_hash"] = reference.digest
    return message


def as_kept(act: Act, opening: Opening) -> Act:
    """A checked act that holds its lines once, and shares their names with the opening."""
    terms, proof, listed = act.terms, act.proof, opening.list_terms
    if proof is None or terms is None or len(terms.lines) == 1 or not same_order(terms, listed):
        return act
    rest = {name: value for name, value in proof.message["terms"].items() if name != "line_items"}
    proof = replace(proof, message=proof.message | {"terms": rest})
    return replace(act, terms=replace(terms, lines=listed.lines_at(terms.prices)), proof=proof)


def message_of(act: Act) -> Message:
    """The act's whole signed message, with the lines that `as_kept` took out."""
    if act.proof is None:
        raise LocalRuleError("Only a signed act may leave the process.")
    message = act.proof.message
    if act.terms is None or "terms" not in message or "line_items" in message["terms"]:
        return message
    return message | {"terms": message["terms"] | {"line_items": _write_lines(act.terms)}}


def offers_in(messages: Iterable[Message]) -> list[Message]:
    return [one for one in messages if one["message_type"] in OFFER_TYPES]


def digest_of(message: Message) -> str:
    """The hash that a message's signature must cover. A stored message states its own version."""
    try:
        own_fields, _ = SIGNED_FIELDS[message["message_type"]]
        content = {field: message[field] for field in (*SIGNED_BY_ALL, *own_fields)}
        content["protocol_version"] = message.get("protocol_version", PROTOCOL_VERSION)
        return hash_json(content)
    except (KeyError, TypeError, ValueError) as error:
        raise PeerError("malformed", f"Malformed message: check {error}") from error


def signature_of(message: Message) -> str:
    return parse(message.get(SIGNED_FIELDS[message["message_type"]][1]), str)


def read_act(message: Message, sender: Side, text: str = "") -> Act:
    """Type a peer's message. Its signature is not checked yet: the notary does that."""
    wire = parse(message, _Act)
    if not message.keys() <= _KNOWN_FIELDS:
        # No signature covers the rest.
        message = {field: value for field, value in message.items() if field in _KNOWN_FIELDS}
    if len(msgspec.json.encode(message | {"terms": None})) > _MOST_BYTES_BESIDE_TERMS:
        raise PeerError("malformed", "Malformed message: a field is too long.")
    text = text[:_MOST_TEXT_READ]
    proof = Proof(Reference(wire.message_id, digest_of(message)), message)
    sequence, at = wire.sequence_number, read_time(wire.timestamp)
    if wire.message_type == "withdrawal":
        return Act(sender, WALK_AWAY, sequence, at, text=text, proof=proof)
    if wire.message_type == "acceptance":
        accepts = Reference(wire.accepted_offer_id, wire.accepted_protocol_act_hash)
        return Act(sender, ACCEPT, sequence, at, text=text, accepts=accepts, proof=proof)
    custom = wire.terms.custom_terms if wire.terms else None
    if not (wire.terms and wire.expires_at and custom and custom.move not in (None, WALK_AWAY)):
        raise PeerError("malformed", "An offer needs terms, an expiry and custom_terms.move.")
    expires_at = read_time(wire.expires_at)
    move, terms = Move(str(custom.move)), wire.terms.typed()
    return Act(sender, move, sequence, at, terms, expires_at, custom.binding, text, None, proof)
