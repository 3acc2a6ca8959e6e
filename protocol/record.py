"""The A2CN transaction record. Each side derives its own, and they must be the same bytes."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import getitem
from typing import Any
from uuid import UUID, uuid5

from msgspec import Struct

from protocol.a2cn import (
    DEAL_TYPE,
    OFFER_TYPES,
    PROTOCOL_VERSION,
    Message,
    digest_of,
    in_use,
    message_of,
    offers_in,
    signature_of,
    timestamp,
)
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.handshake import write_party
from protocol.relay import closing_of
from protocol.signing import PublicKey, check_signature, hash_json, public_key
from protocol.terms import Opening

Record = dict[str, Any]
KeyFinder = Callable[[str, str], PublicKey]
"""Gives the public key for a DID and one of its verification methods."""

RECORD_VERSION = "0.4"

_RECORD_TYPE = "a2cn_transaction_record"
_RECORD_NAMESPACE = UUID("f4a2c1e0-8b3d-4f7a-9c2e-1d5b6a8f3e7c")
_ACT_FIELDS = (
    "message_id",
    "message_type",
    "round_number",
    "sequence_number",
    "sender_did",
    "timestamp",
)
_OFFER_FIELDS = (*_ACT_FIELDS, "expires_at", "protocol_act_hash", "protocol_act_signature")
_ACCEPTANCE_FIELDS = (
    *_ACT_FIELDS,
    "accepted_offer_id",
    "accepted_protocol_act_hash",
    "acceptance_signature",
)


class Heading(Struct, frozen=True):
    """What a record takes from a session's opening. Each party is as the record shows it."""

    session_id: str
    created_at: int
    initiator: Message
    responder: Message
    currency: str
    subject: str
    subject_reference: str | None = None
    basis: str = ""


def heading_of(opening: Opening) -> Heading:
    buyer, supplier = (
        write_party(party) | {"mandate_type": "declared"}
        for party in (opening.buyer, opening.supplier)
    )
    session = (opening.session_id, opening.created_at)
    return Heading(*session, buyer, supplier, opening.currency, opening.item)


def record_of(opening: Opening, acts: Sequence[Act]) -> Record:
    """The record of signed acts that end in an acceptance."""
    if (closing := closing_of(acts[-1])) is not None:
        return dict(closing["record"])
    # Of the offers before the last, it reads no terms.
    earlier = [act.proof.message for act in acts[:-2] if act.proof]
    return derive_record(heading_of(opening), [*earlier, *map(message_of, acts[-2:])])


def derive_record(heading: Heading, messages: Sequence[Message]) -> Record:
    """The record of a session whose last message is the acceptance. It reads no clock."""
    offers, acceptance = offers_in(messages), messages[-1]
    record = {
        "record_type": _RECORD_TYPE,
        "record_version": RECORD_VERSION,
        "record_id": str(uuid5(_RECORD_NAMESPACE, heading.session_id)),
        "session_id": heading.session_id,
        "generated_at": acceptance["timestamp"],
        "parties": {"initiator": heading.initiator, "responder": heading.responder},
        "deal_type": DEAL_TYPE,
        "currency": heading.currency,
        **in_use({"basis": heading.basis}),
        "subject": heading.subject,
        "subject_reference": heading.subject_reference,
        "agreed_terms": offers[-1]["terms"],
        "negotiation_summary": {
            "total_rounds": acceptance["round_number"],
            "total_messages": len(messages),
            "session_created_at": timestamp(heading.created_at),
            "first_offer_at": offers[0]["timestamp"],
            "accepted_at": acceptance["timestamp"],
            "initiating_party_did": heading.initiator["did"],
            "accepting_party_did": acceptance["sender_did"],
        },
        "final_offer": _stored(offers[-1], _OFFER_FIELDS),
        "final_acceptance": _stored(acceptance, _ACCEPTANCE_FIELDS),
        "offer_chain_hash": hash_json([offer["protocol_act_hash"] for offer in offers]),
    }
    return record | {"record_hash": record_hash(record)}


def record_hash(record: Record) -> str:
    return hash_json(record | {"record_hash": ""})


def verify_record(record: Record, find_key: KeyFinder = lambda did, _: public_key(did)) -> None:
    """Raise `PeerError` unless both parties signed what the record says that they agreed.

    `offer_chain_hash` cannot be checked from the record alone.
    """
    try:
        _verify(record, find_key)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise PeerError("bad_record", f"The record is malformed: check {error}.") from error


def _verify(record: Record, find_key: KeyFinder) -> None:
    _require(record["record_version"] == RECORD_VERSION, f"its version is not {RECORD_VERSION}")
    unchanged = record["record_hash"] == record_hash(record)
    _require(unchanged, "record_hash does not match it, so a value has been changed")
    terms = record["agreed_terms"]
    offer = record["final_offer"] | {"session_id": record["session_id"], "terms": terms}
    acceptance = record["final_acceptance"] | {"session_id": record["session_id"]}
    _require(
        offer["message_type"] in OFFER_TYPES and acceptance["message_type"] == "acceptance",
        "its final acts are not an offer and an acceptance",
    )
    parties = [record["parties"][role] for role in ("initiator", "responder")]
    keys = {party["did"]: find_key(party["did"], party["verification_method"]) for party in parties}
    _require(len({key.thumbprint() for key in keys.values()}) == 2, "the parties share a key")
    signers = {offer["sender_did"], acceptance["sender_did"]}
    _require(signers == keys.keys(), "its signers are not its two parties")
    for name, message in (("final_offer", offer), ("final_acceptance", acceptance)):
        try:
            check_signature(signature_of(message), digest_of(message), keys[message["sender_did"]])
        except PeerError as error:
            raise PeerError(error.code, f"The record's {name} is not valid. {error}") from error
    _require(
        acceptance["accepted_offer_id"] == offer["message_id"]
        and acceptance["accepted_protocol_act_hash"] == offer["protocol_act_hash"]
        and offer["protocol_act_hash"] == digest_of(offer),
        "the acceptance names another offer",
    )
    for path, expected in implied_fields(record).items():
        *parents, field = path.split(".")
        stated = reduce(getitem, parents, record).get(field)
        _require(stated == expected, f"its {path} disagrees with the signed acts")
    initiator = record["negotiation_summary"]["initiating_party_did"]
    _require(initiator == parties[0]["did"], "its summary names another initiator")
    amounts = [terms["total_value"]] + [
        line.get(field, 0)
        for line in terms.get("line_items", ())
        for field in ("unit_price_minor", "total_minor")
    ]
    _require(all(type(amount) is int for amount in amounts), "an amount is not a whole number")


def implied_fields(record: Record) -> dict[str, object]:
    """The fields that nobody signs but that follow from what is signed, with their due values."""
    terms, acceptance = record["agreed_terms"], record["final_acceptance"]
    return {
        "record_type": _RECORD_TYPE,
        "record_id": str(uuid5(_RECORD_NAMESPACE, record["session_id"])),
        "generated_at": acceptance["timestamp"],
        "currency": terms["currency"],
        "basis": terms.get("basis"),
        "negotiation_summary.accepted_at": acceptance["timestamp"],
        "negotiation_summary.accepting_party_did": acceptance["sender_did"],
    }


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise PeerError("bad_record", f"The record is not valid: {problem}.")


def _stored(message: Message, fields: Sequence[str]) -> Message:
    return {field: message[field] for field in fields} | {"protocol_version": PROTOCOL_VERSION}
