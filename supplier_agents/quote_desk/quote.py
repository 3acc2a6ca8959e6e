"""A request for a quote, and all that the desk knows of it."""

from decimal import Decimal
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.money import Price, to_total
from protocol.terms import Terms
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.desk import DeskPolicy, percent
from supplier_agents.quote_desk.matching import MatchedLine, QuoteLine
from supplier_agents.quote_desk.units import Quantity


class Status(StrEnum):
    VALIDATING = "validating"
    PRICING = "pricing"
    PRICE_CHECK = "price_sanity_check"
    DRAFTING = "drafting_contract"
    CONTRACT_CHECK = "contract_sanity_check"
    SENDING = "sending"
    NEEDS_CORRECTION = "needs_correction"
    PRICING_ESCALATION = "pricing_escalation"
    CONTRACTING_ESCALATION = "contracting_escalation"
    SALES_APPROVAL = "pending_sales_approval"
    SEND_UNCONFIRMED = "send_unconfirmed"
    SENT = "sent"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    LAPSED = "lapsed"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


SALES_USER = "sales-user"
SALES_OWNER = "sales-owner"
SALES = (SALES_USER, SALES_OWNER)

OWNERS = {
    Status.NEEDS_CORRECTION: SALES_USER,
    Status.PRICING_ESCALATION: "pricing-super-user",
    Status.CONTRACTING_ESCALATION: "contracting-super-user",
    Status.SALES_APPROVAL: SALES_OWNER,
    Status.SEND_UNCONFIRMED: SALES_OWNER,
}
"""Each hand-off, and the one role that may rule on it."""

COUNTER_DECLINED = "counter_declined"

ISSUED = (Status.SENT, Status.ACCEPTED, Status.DECLINED, Status.LAPSED)
"""A quote that the customer has had, and what became of it."""

OPEN = tuple(one for one in Status if one not in (*ISSUED, Status.REJECTED, Status.WITHDRAWN))
WORKING = tuple(one for one in OPEN if one not in OWNERS)


class MarketSession(Struct, frozen=True, kw_only=True):
    """The session in a market that a request came from.

    `bid_minor` is the buyer's unit price, if its bid is on the list terms. `floor_minor` is the
    lowest unit price that the supplier's own guard lets out. Prices move by a cent for `per` units.
    """

    session_id: str
    list_terms: Terms
    bid_minor: Price = 0
    floor_minor: Price = 0
    per: int = 1


class Rfq(Struct, frozen=True, kw_only=True):
    """A buyer in a market has no `email`: its quote leaves as an offer in the negotiation."""

    customer: str
    email: str = ""
    details: dict[str, str] = {}
    lines: tuple[QuoteLine, ...]
    payment_terms: str = ""
    special_terms: tuple[str, ...] = ()
    discount: Decimal | None = None
    negotiation: MarketSession | None = None


class PricedLine(Struct, frozen=True):
    item: str
    quantity: Quantity
    list_price_minor: Price
    unit_price_minor: Price

    @property
    def total_minor(self) -> int:
        return to_total(self.quantity * self.unit_price_minor)


class QuotedPrice(Struct, frozen=True):
    """Each of the `surcharges` is a name and an amount."""

    discount: Decimal
    lines: tuple[PricedLine, ...]
    shipping_minor: int = 0
    surcharges: tuple[tuple[str, int], ...] = ()

    @property
    def total_minor(self) -> int:
        return sum(line.total_minor for line in self.lines) + self._charges_minor

    @property
    def list_total_minor(self) -> int:
        goods = sum(to_total(line.quantity * line.list_price_minor) for line in self.lines)
        return goods + self._charges_minor

    @property
    def _charges_minor(self) -> int:
        return self.shipping_minor + sum(amount for _, amount in self.surcharges)


class Contract(Struct, frozen=True):
    """Each clause is a heading and its text. It has no price, so a drafter cannot change one."""

    note: str
    clauses: tuple[tuple[str, str], ...]


class Sent(Struct, frozen=True):
    price: QuotedPrice
    where: str


class Spent(Struct, frozen=True):
    """What one run has used. A run lasts from a person's act to the next hand-off."""

    steps: int = 0
    iterations: int = 0
    tokens: int = 0
    reprices: int = 0
    revisions: int = 0


class Quote(Struct, frozen=True, kw_only=True):
    """`findings` are the last objections, for whichever specialist or person is next.

    `matched` has the request's lines as the book has them, once the validator has passed it.
    `approvals` counts the sales owner's approvals, and `sends` those that have been used.
    `repriced_to` is a sales owner's discount, which the pricer aims at in place of the customer's.
    `sent_draft` keeps the contract that stands while a counter is worked on. `shown` is the
    revision that the command line last showed to each name. `sent_revision` and `lapses_at` are the
    last letter's, and the store sets them.
    """

    id: str
    desk: DeskPolicy
    rfq: Rfq
    revision: int = 0
    status: Status = Status.VALIDATING
    cause: str = ""
    findings: tuple[str, ...] = ()
    matched: tuple[MatchedLine, ...] = ()
    price: QuotedPrice | None = None
    draft: Contract | None = None
    spent: Spent = Spent()
    counters: int = 0
    approvals: int = 0
    sends: int = 0
    sent: tuple[Sent, ...] = ()
    repriced_to: Decimal | None = None
    sent_draft: Contract | None = None
    shown: dict[str, int] = {}
    sent_revision: int = 0
    lapses_at: int | None = None

    @property
    def owner(self) -> str | None:
        return OWNERS.get(self.status)

    @property
    def items(self) -> list[Item]:
        return [line.item for line in self.matched]

    @property
    def payment_terms(self) -> str:
        return self.rfq.payment_terms or self.desk.payment_terms[0]

    @property
    def wanted_discount(self) -> Decimal | None:
        return self.rfq.discount if self.repriced_to is None else self.repriced_to

    @property
    def best_sent(self) -> QuotedPrice | None:
        """The lowest price that the customer holds, which no revision may exceed."""
        prices = (one.price for one in self.sent)
        return min(prices, key=lambda price: price.total_minor, default=None)

    @property
    def after_pricing(self) -> Status:
        """An offer in a market carries no clauses, so nothing is drafted for it."""
        return Status.DRAFTING if self.rfq.email else Status.SALES_APPROVAL


def as_it_stands(quote: Quote) -> Quote:
    """Rejecting a counter ends only the counter: the quote is again the one that was sent."""
    if quote.status is not Status.REJECTED or not quote.sent:
        return quote
    asked = percent(quote.rfq.discount or Decimal(0))
    reason, *others = quote.findings
    return replace(
        as_sent(quote),
        status=Status.SENT,
        cause=COUNTER_DECLINED,
        findings=(f"The counter for {asked} off was declined: {reason}", *others),
    )


def as_sent(quote: Quote) -> Quote:
    """With the price and the contract that the customer holds, in place of a counter's."""
    if quote.status in ISSUED:
        return quote
    return replace(quote, price=quote.sent[-1].price, draft=quote.sent_draft, repriced_to=None)


class Change(Struct, frozen=True):
    """A quote's next state, and what the audit trail says of it."""

    quote: Quote
    kind: Literal["transition", "guard", "ruling"]
    actor: str
    detail: str
