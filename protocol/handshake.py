"""An enquiry and its opening as A2CN's `session_init` and `session_ack`, and back."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from protocol.a2cn import (
    AGENT_ID,
    DEAL_TYPE,
    PROTOCOL_VERSION,
    Amount,
    Day,
    Id,
    Message,
    Name,
    Quantity,
    Time,
    Word,
    Words,
    in_use,
    parse,
    read_terms,
    read_time,
    timestamp,
    write_terms,
)
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR
from protocol.options import MAX_LINES, MAX_OPTIONS, MAX_TERMS, option_form
from protocol.rulebook import MAX_WIRE_OFFERS, MAX_WIRE_ROUNDS, OFFER_LIFETIME_SECONDS
from protocol.signing import key_id
from protocol.terms import Enquiry, Line, Negotiable, Opening, Party

SESSION_TIMEOUT_SECONDS = 24 * 3600  # The longest that A2CN allows.


class _Party(Struct):
    organization_name: Name
    did: Id


class _Parameters(Struct):
    currency: Id
    subject: Name


class _Line(Struct):
    item: Name
    quantity: Quantity


class _Order(Struct):
    quantity: Quantity
    rounds: Annotated[int, Meta(ge=1, le=MAX_WIRE_ROUNDS)]
    destination: Name = ""
    lines: Annotated[tuple[_Line, ...], Meta(max_length=MAX_LINES - 1)] = ()
    promotions: Words = ()
    terms: Words = ()
    po_number: Id = ""
    need_by: Day = ""
    partial: bool = False


class _Init(Struct):
    message_id: Id
    protocol_version: Id
    session_params: _Parameters
    initiator: _Party
    metadata: _Order


class _Negotiable(Struct):
    name: Word
    options: Annotated[tuple[Word, ...], Meta(min_length=1, max_length=MAX_OPTIONS)]
    shipping_minor: tuple[Amount, ...] = ()

    def __post_init__(self) -> None:
        if len(self.shipping_minor) not in (0, len(self.options)):
            raise ValueError("shipping_minor needs one amount for each option")
        if any(option != option_form(option, self.name) for option in self.options):
            raise ValueError("an option is not in its plain spelling")


class _Quote(Struct):
    payee: Id
    list_terms: Message
    negotiable: Annotated[tuple[_Negotiable, ...], Meta(max_length=MAX_TERMS)] = ()


class _Ack(Struct):
    session_id: Id
    session_created_at: Time
    responder: _Party
    metadata: _Quote


def write_party(party: Party) -> Message:
    return {
        "organization_name": party.name,
        "did": party.did,
        "agent_id": AGENT_ID,
        "verification_method": key_id(party.did),
    }


def write_enquiry(enquiry: Enquiry) -> Message:
    """The first line is the session's subject, and the others follow it as `lines`."""
    first, *others = enquiry.lines
    details = {
        "destination": enquiry.destination,
        "lines": [{"item": line.item, "quantity": line.quantity} for line in others],
        "promotions": list(enquiry.promotions),
        "terms": list(enquiry.terms),
        "po_number": enquiry.po_number,
        "need_by": enquiry.need_by,
        "partial": enquiry.partial,
    }
    return {
        "message_type": "session_init",
        "message_id": enquiry.id,
        "protocol_version": PROTOCOL_VERSION,
        "session_params": parameters(enquiry.currency) | {"subject": first.item},
        "initiator": write_party(enquiry.buyer),
        "initiator_mandate": declared_mandate(enquiry.buyer, enquiry.currency),
        "metadata": {"quantity": first.quantity, "rounds": enquiry.rounds} | in_use(details),
    }


def read_enquiry(message: Message) -> Enquiry:
    init = parse(message, _Init)
    if init.protocol_version != PROTOCOL_VERSION:
        raise PeerError("wrong_version", f"Only A2CN {PROTOCOL_VERSION} is spoken.")
    first = Line(init.session_params.subject, init.metadata.quantity)
    return Enquiry(
        init.message_id,
        Party(init.initiator.organization_name, init.initiator.did),
        (first, *(Line(line.item, line.quantity) for line in init.metadata.lines)),
        init.session_params.currency,
        init.metadata.rounds,
        init.metadata.destination,
        init.metadata.promotions,
        init.metadata.terms,
        init.metadata.po_number,
        init.metadata.need_by,
        init.metadata.partial,
    )


def write_opening(opening: Opening, enquiry: Enquiry) -> Message:
    return {
        "message_type": "session_ack",
        "message_id": opening.session_id,
        "session_id": opening.session_id,
        "in_reply_to": enquiry.id,
        "protocol_version": PROTOCOL_VERSION,
        "session_params_accepted": parameters(opening.currency),
        "responder": write_party(opening.supplier),
        "responder_mandate": declared_mandate(opening.supplier, opening.currency),
        "session_created_at": timestamp(opening.created_at),
        "current_turn": "initiator",
        "metadata": {
            "payee": opening.payee,
            "list_terms": write_terms(opening, opening.list_terms),
            **in_use({"negotiable": [_write_negotiable(term) for term in opening.negotiable]}),
        },
    }


def read_opening(message: Message, enquiry: Enquiry) -> Opening:
    ack = parse(message, _Ack)
    terms = read_terms(ack.metadata.list_terms)
    if not (terms.unit_price_minor and terms.total_minor <= MAX_AMOUNT_MINOR):
        raise PeerError("invalid_terms", "The list price is out of range.")
    first = terms.lines[0]
    if not (enquiry.partial and any(line.item == first.item for line in enquiry.lines)):
        # The subject is the buyer's word for the item, however the supplier describes it.
        first = replace(first, item=enquiry.lines[0].item)
    return Opening(
        ack.session_id,
        read_time(ack.session_created_at),
        enquiry.buyer,
        Party(ack.responder.organization_name, ack.responder.did),
        ack.metadata.payee,
        enquiry.currency,
        enquiry.rounds,
        replace(terms, lines=(first, *terms.lines[1:])),
        tuple(Negotiable(t.name, t.options, t.shipping_minor) for t in ack.metadata.negotiable),
    )


def _write_negotiable(term: Negotiable) -> Message:
    lists = {"options": list(term.options), "shipping_minor": list(term.shipping_minor)}
    return {"name": term.name} | in_use(lists)


def parameters(currency: str) -> Message:
    return {
        "deal_type": DEAL_TYPE,
        "currency": currency,
        "max_rounds": MAX_WIRE_OFFERS,
        "session_timeout_seconds": SESSION_TIMEOUT_SECONDS,
        "round_timeout_seconds": OFFER_LIFETIME_SECONDS,
    }


def declared_mandate(party: Party, currency: str) -> Message:
    """The other side reads this, so every party declares the same ceiling: the protocol's own."""
    return {
        "mandate_type": "declared",
        "agent_id": AGENT_ID,
        "principal_organization": party.name,
        "principal_did": party.did,
        "authorized_deal_types": [DEAL_TYPE],
        "max_commitment_value": MAX_AMOUNT_MINOR,
        "max_commitment_currency": currency,
        # Constants, so that a repeated request is the same request.
        "valid_from": "2026-01-01T00:00:00Z",
        "valid_until": "9999-12-31T23:59:59Z",
    }
