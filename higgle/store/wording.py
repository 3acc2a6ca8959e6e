"""What the audit trail says of each event, approval, posting and payment."""

from higgle.store.audit import Kind
from negotiation import journal
from negotiation.journal import Event
from protocol.a2cn import timestamp
from protocol.money import format_money
from protocol.rulebook import BUYER
from protocol.terms import Opening
from settlement.ledger import Approval, Attempt, Vote


def of_event(event: Event, owner: str, opening: Opening | None) -> tuple[Kind, str, str]:
    """The kind, the actor and the detail. `opening` is that of the event's session, if any."""
    kind: Kind = "guard" if isinstance(event, journal.Guarded | journal.Breached) else "transition"
    if opening is None:
        return kind, "higgle", _of_purchase(event)
    us, them = opening.buyer, opening.supplier
    if owner != us.did:
        us, them = them, us
    if isinstance(event, journal.Moved):
        act = event.act
        sender = opening.buyer if act.sender is BUYER else opening.supplier
        move = "binding acceptance" if act.accepts else act.move.replace("_", " ")
        if act.terms:
            move += f" at {format_money(act.terms.unit_price_minor, opening.currency)}"
        way = f"Sent to {them.name}" if sender is us else f"Heard from {them.name}"
        return kind, us.name, f"{way} in round {event.round}: {move}."
    return kind, us.name, f"With {them.name}: {_of_session(event)}".strip()


def _of_session(event: Event) -> str:
    match event:
        case journal.Guarded():
            return f"{event.guard}. {event.detail}"
        case journal.Breached():
            return f"{event.breach}. Trust is now {event.trust:.2f}."
        case journal.Called():
            return "asked a model."
        case journal.Ended():
            return f"ended, {event.cause}. {event.detail}"
    return f"{type(event).__name__.lower()}."


def _of_purchase(event: Event) -> str:
    match event:
        case journal.Declined():
            return f"{event.supplier} declined: {event.cause}."
        case journal.Matched(match=True):
            return f"The two records match: {event.ours.get('record_hash')}."
        case journal.Matched():
            return "The two records differ."
        case journal.Finished():
            return f"The outcome is {event.outcome}. {event.detail}".strip()
    return f"{type(event).__name__}."


def of_approval(approval: Approval) -> str:
    if approval.status != "pending":
        return f"{approval.id} is {approval.status}."
    until = timestamp(approval.expires_at)
    return f"{approval.id} asks about digest {approval.digest}, until {until}. {approval.why}"


def of_ruling(approval: Approval, ruling: Vote) -> str:
    verb, role = "Approved" if ruling.approve else "Rejected", ruling.role and f" as {ruling.role}"
    return f"{verb} {approval.id}, digest {approval.digest}{role}. {ruling.reason}".strip()


def of_attempt(attempt: Attempt) -> str:
    transfer = attempt.transfer
    part = f"Part {transfer.part} of {transfer.parts}, {format_money(transfer.amount_minor)}"
    if attempt.reference is None:
        return f"{part}, is to go to {transfer.payee} under key {transfer.key}."
    detail = attempt.receipt.detail if attempt.receipt else ""
    return f"{part}, is {attempt.status} as {attempt.reference}. {detail}".strip()
