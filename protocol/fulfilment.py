"""What the two parties tell each other after a deal: the buyer's report, and the answer to it.

Each says how things stand in all, never what has changed, so one that is lost or repeated does no
harm. Amounts are minor units of the currency that the deal is paid in.
"""

from typing import Annotated

from msgspec import Meta, Struct, to_builtins

from protocol.a2cn import Id, Message, parse
from protocol.errors import PeerError
from protocol.money import MAX_AMOUNT_MINOR, MAX_QUANTITY
from protocol.options import MAX_LINES
from protocol.signing import Identity, check_signature, hash_json, public_key

REPORT = "order_report"
MAX_REASON_CHARACTERS = 500

_Amount = Annotated[int, Meta(ge=0, le=MAX_AMOUNT_MINOR)]
_Quantity = Annotated[int, Meta(ge=0, le=MAX_QUANTITY)]
_Reason = Annotated[str, Meta(max_length=MAX_REASON_CHARACTERS)]
_Name = Annotated[str, Meta(max_length=100)]
_Rate = Annotated[str, Meta(pattern=r"^(?=.*[1-9])[0-9]{1,12}(\.[0-9]{1,18})?\Z")]


class RefundAsked(Struct, frozen=True):
    id: _Name
    total_minor: _Amount
    reason: _Reason = ""
    credit: bool = False


class Report(Struct, frozen=True, omit_defaults=True):
    """The buyer's side. `dispute` and `closed` are reasons, and None while neither is so."""

    session_id: Id
    sent_at: _Amount = 0
    received: Annotated[tuple[_Quantity, ...], Meta(max_length=MAX_LINES)] = ()
    paid_minor: _Amount = 0
    refunded_minor: _Amount = 0
    exchange_rate: _Rate | None = None
    dispute: _Reason | None = None
    closed: _Reason | None = None
    refund: RefundAsked | None = None


class Statement(Struct, frozen=True, omit_defaults=True):
    """The supplier's side. `answered` is the id of the last refund that it ruled on."""

    session_id: Id
    closed: _Reason | None = None
    granted_minor: _Amount = 0
    answered: _Name = ""


def write_report(report: Report) -> Message:
    fields: Message = to_builtins(report)
    if report.received:
        fields["received"] = list(report.received)
    return {"message_type": REPORT, **fields}


def write_statement(statement: Statement, supplier: Identity) -> Message:
    fields: Message = {"message_type": "order_statement", **to_builtins(statement)}
    return fields | {"statement_signature": supplier.sign(hash_json(fields))}


def read_statement(message: Message, session_id: str, supplier_did: str) -> Statement:
    """It can free a buyer from an order, so it must be the supplier's own, and of this session."""
    statement, fields = parse(message, Statement), dict(message)
    signature = fields.pop("statement_signature", None)
    is_ours = fields.get("message_type") == "order_statement" and statement.session_id == session_id
    if not is_ours or not isinstance(signature, str):
        raise PeerError("malformed", "The reply is not a signed statement of this order.")
    try:
        digest = hash_json(fields)
    except ValueError as error:
        raise PeerError("malformed", "The statement is not canonical JSON.") from error
    check_signature(signature, digest, public_key(supplier_did))
    return statement
