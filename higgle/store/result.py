"""What a purchase came to. `higgle run --json` prints these fields."""

from datetime import date
from decimal import Decimal
from typing import Any

from msgspec import Struct

from negotiation.journal import Outcome
from negotiation.llm.usage import CallUsage, Usage
from protocol.money import format_money, minor_per_unit
from protocol.rulebook import Move, Side
from settlement.attempts import PaymentStatus

_CAUSES = {
    "open": "bargaining",
    "deadline": "no agreement in time",
    "walked_away": "the buyer left",
    "supplier_left": "the supplier left",
    "hard_cap": "stopped by the hard cap",
    "budget": "stopped by the budget",
    "floor": "stopped by its floor",
    "trust": "trust was lost",
    "broker_down": "the MQTT broker could not be used",
    "unavailable": "its catalogue could not be reached",
    "negotiator_error": "a negotiator crashed",
    "too_slow": "could not deliver in time",
    "minimums": "ruled out by a minimum or a pack size",
    "no_award": "agreed, but the order could not be made up",
    "not_chosen": "passed over by the buyer's negotiator",
    "superseded": "asked again for a part",
    "unclear": "named no clear price",
    "unconfirmed": "did not confirm the terms",
    "changed_price": "changed its price after agreeing",
    "one_line_only": "can be asked for only one item",
    "needs_login": "wants a login",
    "terms": "stopped by the buyer's terms",
}


class TranscriptLine(Struct, frozen=True):
    """One move. Only the buyer's final acceptance is `binding`. `terms` has those in play.

    `unit_price` is that of the first of its `line_count` lines. `total` is for all, with shipping.
    """

    round: int
    supplier: str
    sender: Side
    move: Move
    unit_price: Decimal | None
    text: str
    binding: bool
    terms: dict[str, str] = {}
    total: Decimal | None = None
    line_count: int = 1

    @property
    def price(self) -> Decimal | None:
        """The one figure that stands for the offer."""
        return self.unit_price if self.line_count == 1 else self.total


class OrderLine(Struct, frozen=True):
    item: str
    quantity: int
    unit_price: Decimal


class Shortfall(Struct, frozen=True):
    item: str
    quantity: int


class AwardedLine(Struct, frozen=True):
    """One supplier's part of one line, and the best price of those that got none of that line."""

    item: str
    quantity: int
    supplier: str
    unit_price: Decimal
    list_price: Decimal
    runner_up: str | None
    runner_up_price: Decimal | None


class Comparison(Struct, frozen=True):
    """Why the award is this one. The best single supplier is the lowest ask for the whole order.

    `constraint_costs` are estimates. `gap` is above zero only if the solver's time ran out.
    """

    lines: tuple[AwardedLine, ...]
    list_total: Decimal
    saving_on_list: Decimal
    constraint_costs: dict[str, Decimal]
    gap: float
    best_single_supplier: str | None = None
    best_single_total: Decimal | None = None
    saving_on_best_single: Decimal | None = None


class GuardAction(Struct, frozen=True):
    """`side` is the party whose guard it was."""

    guard: str
    side: Side
    supplier: str
    round: int
    detail: str


class Ending(Struct, frozen=True):
    """How one negotiation stands, with the supplier's last price and the buyer's trust in it.

    The prices are its first line's. The totals are for all of its `goods`, with shipping.
    """

    supplier: str
    cause: str
    detail: str = ""
    list_price: Decimal | None = None
    last_price: Decimal | None = None
    trust: float | None = None
    goods: str = ""
    line_count: int = 0
    list_total: Decimal | None = None
    last_total: Decimal | None = None


class Payment(Struct, frozen=True):
    """Its amounts are in USDC, whatever the deal's currency."""

    deal_id: str
    supplier: str
    total: Decimal
    paid: Decimal
    status: PaymentStatus
    rail: str
    parts: int
    references: tuple[str, ...]
    refunded: Decimal = Decimal(0)
    paid_at: str | None = None
    what: str = ""


class DealResult(Struct, frozen=True):
    """One supplier's part of a purchase, with its lines in the order's order.

    `total` includes shipping. The records and the payment are None until there are any.
    A deal with a plain agent is not `signed`, and never has a record.
    """

    deal_id: str
    supplier: str
    total: Decimal
    lines: tuple[OrderLine, ...]
    shipping: Decimal
    terms: dict[str, str]
    conditions: tuple[str, ...] = ()
    records_match: bool | None = None
    record_hash: str | None = None
    payment: Payment | None = None
    record: dict[str, Any] | None = None
    signed: bool = True
    payee: str | None = None


class Result(Struct, frozen=True, kw_only=True):
    """`total`, `shipping`, `records_match` and `payment` are for all of the `deals` together.

    The other fields of a deal are None unless there is just one. Its prices are those of `item`,
    and `lines` has the rest. `unbought` is what the deals leave of the order, if there are any.
    """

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
    exchange_rate: Decimal | None = None
    po_number: str | None = None
    need_by: date | None = None
    deals: tuple[DealResult, ...] = ()
    unbought: tuple[Shortfall, ...] = ()
    award: Comparison | None = None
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
    papers: tuple[str, ...] = ()
    transcript: tuple[TranscriptLine, ...] = ()
    record: dict[str, Any] | None = None


def money(amount: Decimal | None, currency: str) -> str:
    return "" if amount is None else format_money(amount * minor_per_unit(currency), currency)


def describe(cause: str) -> str:
    return _CAUSES.get(cause, cause.replace("_", " "))
