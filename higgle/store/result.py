"""What a purchase came to. `higgle run --json` prints these fields."""

from decimal import Decimal
from typing import Any

from msgspec import Struct

from negotiation.journal import Outcome
from negotiation.llm.usage import CallUsage, Usage
from protocol.money import MINOR_PER_UNIT, format_money
from protocol.rulebook import Move, Side
from settlement.payer import PaymentStatus

_CAUSES = {
    "open": "bargaining",
    "deadline": "no agreement in time",
    "walked_away": "the buyer left",
    "supplier_left": "the supplier left",
    "hard_cap": "stopped by the hard cap",
    "budget": "stopped by the budget",
    "floor": "stopped by its floor",
    "trust": "trust was lost",
    "unavailable": "its catalogue could not be reached",
    "negotiator_error": "a negotiator crashed",
    "terms": "stopped by the buyer's terms",
}


class TranscriptLine(Struct, frozen=True):
    """One move. Only the buyer's final acceptance is `binding`. `terms` has those in play."""

    round: int
    supplier: str
    sender: Side
    move: Move
    unit_price: Decimal | None
    text: str
    binding: bool
    terms: dict[str, str] = {}


class OrderLine(Struct, frozen=True):
    item: str
    quantity: int
    unit_price: Decimal


class DealResult(Struct, frozen=True):
    """One supplier's part of a purchase. `total` includes shipping."""

    deal_id: str
    supplier: str
    total: Decimal
    lines: tuple[OrderLine, ...]


class GuardAction(Struct, frozen=True):
    """`side` is the party whose guard it was."""

    guard: str
    side: Side
    supplier: str
    round: int
    detail: str


class Ending(Struct, frozen=True):
    """How one negotiation stands, with the supplier's last price and the buyer's trust in it."""

    supplier: str
    cause: str
    detail: str = ""
    list_price: Decimal | None = None
    last_price: Decimal | None = None
    trust: float | None = None


class Payment(Struct, frozen=True):
    deal_id: str
    supplier: str
    total: Decimal
    paid: Decimal
    status: PaymentStatus
    rail: str
    parts: int
    references: tuple[str, ...]


class Result(Struct, frozen=True, kw_only=True):
    """The fields of a deal are None until there is one. `lines` has those after the first."""

    outcome: Outcome
    cause: str
    detail: str
    purchase_id: str
    repeats: str | None = None
    scenario: str
    seed: int
    transport: str
    item: str
    quantity: int
    currency: str
    deals: tuple[DealResult, ...] = ()
    deal_id: str | None = None
    supplier: str | None = None
    list_price: Decimal | None = None
    unit_price: Decimal | None = None
    shipping: Decimal | None = None
    total: Decimal | None = None
    terms: dict[str, str] | None = None
    lines: tuple[OrderLine, ...] = ()
    conditions: tuple[str, ...] = ()
    approval_id: str | None = None
    records_match: bool | None = None
    record_hash: str | None = None
    payment: Payment | None = None
    negotiations: tuple[Ending, ...] = ()
    guards: tuple[GuardAction, ...] = ()
    models: Usage | None = None
    model_calls: tuple[CallUsage, ...] = ()
    notices: tuple[str, ...] = ()
    transcript: tuple[TranscriptLine, ...] = ()
    record: dict[str, Any] | None = None


def money(amount: Decimal | None, currency: str) -> str:
    return "" if amount is None else format_money(amount * MINOR_PER_UNIT, currency)


def describe(cause: str) -> str:
    return _CAUSES.get(cause, cause.replace("_", " "))
