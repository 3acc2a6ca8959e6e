"""A request for a quote, and all that the desk knows of it."""

from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from supplier_agents.quote_desk.desk import Desk
from supplier_agents.quote_desk.spelling import spelled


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
    REJECTED = "rejected"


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

OPEN = tuple(one for one in Status if one not in (Status.SENT, Status.REJECTED))
WORKING = tuple(one for one in OPEN if one not in OWNERS)


class Line(Struct, frozen=True):
    container: str
    quantity: int


class Rfq(Struct, frozen=True, kw_only=True):
    """A buyer in a market has no `email`: its quote leaves as an offer in the negotiation."""

    customer: str
    email: str = ""
    route: str
    commodity: str
    lines: tuple[Line, ...]
    payment_terms: str = ""
    special_terms: tuple[str, ...] = ()
    discount: Decimal | None = None


class PricedLine(Struct, frozen=True):
    container: str
    quantity: int
    list_price_minor: int
    unit_price_minor: int

    @property
    def total_minor(self) -> int:
        return self.quantity * self.unit_price_minor


class Price(Struct, frozen=True):
    discount: Decimal
    lines: tuple[PricedLine, ...]

    @property
    def total_minor(self) -> int:
        return sum(line.total_minor for line in self.lines)

    @property
    def list_total_minor(self) -> int:
        return sum(line.quantity * line.list_price_minor for line in self.lines)


class Draft(Struct, frozen=True):
    """Each clause is a heading and its text. It has no price, so a drafter cannot change one."""

    note: str
    clauses: tuple[tuple[str, str], ...]


class Sent(Struct, frozen=True):
    price: Price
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

    `approvals` counts the sales owner's approvals, and `sends` those that have been used.
    """

    id: str
    desk: Desk
    rfq: Rfq
    revision: int = 0
    status: Status = Status.VALIDATING
    cause: str = ""
    findings: tuple[str, ...] = ()
    price: Price | None = None
    draft: Draft | None = None
    spent: Spent = Spent()
    counters: int = 0
    approvals: int = 0
    sends: int = 0
    sent: tuple[Sent, ...] = ()

    @property
    def owner(self) -> str | None:
        return OWNERS.get(self.status)

    @property
    def payment_terms(self) -> str:
        return self.rfq.payment_terms or self.desk.payment_terms[0]

    def priced_at(self, discount: Decimal) -> Price:
        """Only for a request that the validator has passed."""
        rates = self.desk.rates[spelled(self.rfq.route, self.desk.rates) or ""]
        lines = []
        for line in self.rfq.lines:
            container = spelled(line.container, rates) or ""
            unit = (rates[container] * (1 - discount)).to_integral_value(ROUND_HALF_UP)
            lines.append(PricedLine(container, line.quantity, rates[container], int(unit)))
        return Price(discount, tuple(lines))


class Change(Struct, frozen=True):
    """A quote's next state, and what the audit trail says of it."""

    quote: Quote
    kind: Literal["transition", "guard", "ruling"]
    actor: str
    detail: str
