"""What a responder shows of a session. All of it comes from acts that both parties have seen."""

from collections.abc import Sequence
from uuid import NAMESPACE_URL, uuid5

from protocol.a2cn import AGENT_ID, PROTOCOL_VERSION, Message, message_of, timestamp
from protocol.acts import Act
from protocol.rulebook import BUYER, MAX_WIRE_OFFERS, WALK_AWAY
from protocol.terms import Opening, Party
from protocol.transports.rest.bodies import write_act

TERMINAL_STATES = ("COMPLETED", "WITHDRAWN")


def state_of(acts: Sequence[Act]) -> str:
    if not acts:
        return "ACTIVE"
    if acts[-1].move is WALK_AWAY:
        return "WITHDRAWN"
    return "NEGOTIATING" if acts[-1].accepts is None else "COMPLETED"


def session_object(opening: Opening, acts: Sequence[Act], parameters: Message) -> Message:
    state, offers = state_of(acts), [act for act in acts if act.terms is not None]
    over = state in TERMINAL_STATES
    turn = "responder" if acts and acts[-1].sender is BUYER else "initiator"
    return {
        "session_id": opening.session_id,
        "protocol_version": PROTOCOL_VERSION,
        "state": state,
        "current_turn": "none" if over else turn,
        "round_number": len(offers),
        "max_rounds": MAX_WIRE_OFFERS,
        "sequence_number": len(acts),
        "latest_offer_id": offers[-1].reference.id if offers else None,
        "latest_offer_hash": offers[-1].reference.digest if offers else None,
        # A wait for a person would tell the other side where the approval threshold lies.
        "approval_pending_offer_id": None,
        "approval_pending_offer_hash": None,
        "approval_receipt_id": None,
        "terminal_reason": message_of(acts[-1])["message_type"] if over else None,
        "terminal_message_id": acts[-1].reference.id if over else None,
        "session_created_at": timestamp(opening.created_at),
        "state_updated_at": timestamp(acts[-1].at if acts else opening.created_at),
        "session_params": parameters,
    }


def message_page(opening: Opening, acts: Sequence[Act], after: int, limit: int) -> Message:
    """By place in the session, since a withdrawal that crossed an offer shares its number."""
    end = after + limit
    return {
        "session_id": opening.session_id,
        "messages": [write_act(act) for act in acts[after:end]],
        "next_cursor": end if end < len(acts) else None,
    }


def audit_log(opening: Opening, acts: Sequence[Act], record_id: str | None) -> Message:
    """The log of a session that has ended. It leaves out the guards, which would show limits."""
    created, ended = opening.created_at, acts[-1].at
    return {
        "log_type": "a2cn_audit_log",
        "log_version": "0.1",
        "log_id": str(uuid5(NAMESPACE_URL, f"urn:higgle:audit:{opening.session_id}")),
        "session_id": opening.session_id,
        "record_id": record_id,
        "generated_at": timestamp(ended),
        "session_outcome": state_of(acts),
        "parties": {"initiator": _party(opening.buyer), "responder": _party(opening.supplier)},
        "session_timeline": {
            "session_init_at": timestamp(created),
            "session_ack_at": timestamp(created),
            "first_offer_at": timestamp(acts[0].at) if acts[0].terms else None,
            "terminal_state_at": timestamp(ended),
            "total_duration_seconds": max(ended - created, 0),
        },
        "negotiation_log": [_entry(act) for act in acts],
        "protocol_violations": [],
    }


def _party(party: Party) -> Message:
    return {
        "organization_name": party.name,
        "did": party.did,
        "agent_id": AGENT_ID,
        "mandate_type": "declared",
    }


def _entry(act: Act) -> Message:
    message = message_of(act)
    names = ("sequence_number", "message_type", "message_id", "sender_did", "timestamp")
    return {name: message[name] for name in (*names, "round_number")} | {
        "total_value_offered": act.terms.total_minor if act.terms else None,
        "protocol_act_hash": act.reference.digest if act.terms else None,
    }
