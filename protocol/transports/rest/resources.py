"""What a responder shows of a session. All of it comes from what both parties have seen."""

from collections.abc import Sequence
from uuid import NAMESPACE_URL, uuid5

from msgspec import Struct

from protocol import handshake
from protocol.a2cn import OFFER_TYPES, PROTOCOL_VERSION, Message, offers_in, timestamp
from protocol.acts import Act
from protocol.record import Heading, heading_of
from protocol.rulebook import WALK_AWAY
from protocol.terms import Opening

OPEN_STATES = ("ACTIVE", "NEGOTIATING")


class Transcript(Struct, frozen=True):
    """A session as it stood at one time. Its offers may lack their lines."""

    heading: Heading
    parameters: Message
    messages: Sequence[Message]
    state: str
    updated_at: int


def state_of(acts: Sequence[Act]) -> str:
    if not acts:
        return "ACTIVE"
    if acts[-1].move is WALK_AWAY:
        return "WITHDRAWN"
    return "NEGOTIATING" if acts[-1].accepts is None else "COMPLETED"


def transcript_of(opening: Opening, acts: Sequence[Act]) -> Transcript:
    parameters = handshake.parameters(opening.currency) | {"subject": opening.item}
    messages = [act.proof.message for act in acts if act.proof]
    updated_at = acts[-1].at if acts else opening.created_at
    return Transcript(heading_of(opening), parameters, messages, state_of(acts), updated_at)


def session_object(session: Transcript) -> Message:
    heading, messages, state = session.heading, session.messages, session.state
    offers, over = offers_in(messages), state not in OPEN_STATES
    last = messages[-1] if messages else {}
    is_ours = last.get("message_type") in OFFER_TYPES and (
        last["sender_did"] == heading.initiator["did"]
    )
    ending = last if over and state != "TIMED_OUT" else {}
    return {
        "session_id": heading.session_id,
        "protocol_version": PROTOCOL_VERSION,
        "state": state,
        "current_turn": "none" if over else "responder" if is_ours else "initiator",
        "round_number": len(offers),
        "max_rounds": session.parameters["max_rounds"],
        "sequence_number": len(messages),
        "latest_offer_id": offers[-1]["message_id"] if offers else None,
        "latest_offer_hash": offers[-1]["protocol_act_hash"] if offers else None,
        # A wait for a person would tell the other side where the approval threshold lies.
        "approval_pending_offer_id": None,
        "approval_pending_offer_hash": None,
        "approval_receipt_id": None,
        "terminal_reason": ending.get("message_type", "timeout") if over else None,
        "terminal_message_id": ending.get("message_id"),
        "session_created_at": timestamp(heading.created_at),
        "state_updated_at": timestamp(session.updated_at),
        "session_params": session.parameters,
    }


def message_page(session_id: str, messages: Sequence[Message], after: int, count: int) -> Message:
    """By place in the session, since a withdrawal that crossed an offer shares its number."""
    end = after + len(messages)
    return {
        "session_id": session_id,
        "messages": messages,
        "next_cursor": end if end < count else None,
    }


def audit_log(session: Transcript, record_id: str | None) -> Message:
    """The log of a session that has ended. It leaves out the guards, which would show limits."""
    heading, offers = session.heading, offers_in(session.messages)
    created, ended = heading.created_at, session.updated_at
    return {
        "log_type": "a2cn_audit_log",
        "log_version": "0.1",
        "log_id": str(uuid5(NAMESPACE_URL, f"urn:higgle:audit:{heading.session_id}")),
        "session_id": heading.session_id,
        "record_id": record_id,
        "generated_at": timestamp(ended),
        "session_outcome": session.state,
        "parties": {"initiator": _party(heading.initiator), "responder": _party(heading.responder)},
        "session_timeline": {
            "session_init_at": timestamp(created),
            "session_ack_at": timestamp(created),
            "first_offer_at": offers[0]["timestamp"] if offers else None,
            "terminal_state_at": timestamp(ended),
            "total_duration_seconds": max(ended - created, 0),
        },
        "negotiation_log": [_entry(message) for message in session.messages],
        "protocol_violations": [],
    }


def _party(party: Message) -> Message:
    return {name: value for name, value in party.items() if name != "verification_method"}


def _entry(message: Message) -> Message:
    names = ("sequence_number", "message_type", "message_id", "sender_did", "timestamp")
    is_offer = message["message_type"] in OFFER_TYPES
    return {name: message.get(name) for name in (*names, "round_number")} | {
        "total_value_offered": message["terms"]["total_value"] if is_offer else None,
        "protocol_act_hash": message["protocol_act_hash"] if is_offer else None,
    }
