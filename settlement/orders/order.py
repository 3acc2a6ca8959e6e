"""What has happened to an order, and the amounts that follow from that.

An order keeps facts, each as a running total, and never an instruction such as "pay 100 more". So
any step can be taken again, by any copy of a store, and comes to the same thing.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.rulebook import BUYER, Side
from settlement.books import Balance, Posting, entries_between, payee_account
from settlement.deal import Deal
from settlement.orders.payment_terms import days_of_credit, is_prepaid

DAY = 24 * 3600

TroubleKind = Literal["payment", "refund", "supplier"]

# A supplier allows this for terms that name no number of days.
_LONGEST_CREDIT_DAYS = 180


class Note(Struct, frozen=True):
    """Who did something to an order, when and why. `theirs` means the other party."""

    at: int
    by: str
    reason: str = ""
    theirs: bool = False


class Delivery(Struct, frozen=True):
    """How many of each of the order's lines arrived at once."""

    at: int
    by: str
    quantities: tuple[int, ...]


class RefundRequest(Struct, frozen=True):
    """`total_minor` includes any earlier refunds. A credit is for a fault, not for a shortfall."""

    id: str
    total_minor: int
    note: Note
    is_credit: bool = False


class Trouble(Struct, frozen=True):
    """Why the last try at the rail, or at the supplier, did not get through."""

    kind: TroubleKind
    since: int
    detail: str


class Order(Struct, frozen=True, omit_defaults=True):
    """A buyer's order, or on the supplier's `side` its sale. Amounts are as the deal is paid."""

    deal: Deal
    record_hash: str
    placed_at: int
    account: str = ""
    side: Side = BUYER
    revision: int = 0
    advanced_minor: int = 0
    """What is due whatever has arrived: all of a prepaid order, or what a person chose to pay."""
    advanced_at: int = 0
    deliveries: tuple[Delivery, ...] = ()
    paid_minor: int = 0
    paid_at: int | None = None
    underway_minor: int = 0
    """In transfers that the rail has yet to call paid or failed."""
    granted_minor: int = 0
    """What the supplier has agreed to refund."""
    credited_minor: int = 0
    """Of the refunds granted or asked for, those for a fault and not for goods that never came."""
    refunded_minor: int = 0
    dispute: Note | None = None
    paused: Note | None = None
    """Somebody tried to end it while the rail could not be asked, so nothing is paid meanwhile."""
    to_check: tuple[Note, ...] = ()
    """What a person should know, though it stops nothing."""
    request: RefundRequest | None = None
    closed: Note | None = None
    """Nothing more is to be delivered."""
    written_off: Note | None = None
    is_abandoned: bool = False
    """Whether it was written off with no word from the rail, which is then not asked again."""
    trouble: Trouble | None = None
    tried_at: int = 0
    told: str = ""
    """A buyer's: the digest of the last report that the supplier answered."""
    answered: str = ""
    """A sale's: the id of the last request for a refund that it answered."""
    heard_at: int = 0
    """A sale's: when the buyer sent the last report that it took."""
    grace_seconds: int | None = None
    """A sale's: how late its buyer may pay."""
    unrated_minor: int = 0
    """A sale's in another currency: US cents that were paid before the buyer gave its rate."""
    is_verified: bool = True
    """Whether a rail, and not just the buyer, says what is paid."""
    is_by_hand: bool = False
    """A sale's: its buyer knows nothing of higgle, and pays outside it, as an operator records."""

    @property
    def id(self) -> str:
        return self.deal.id

    @property
    def credit_days(self) -> int | None:
        return days_of_credit(self.deal.terms.payment_terms)

    @property
    def expected_at(self) -> int:
        """When the goods are to have arrived."""
        return self.placed_at + self.deal.terms.delivery_days * DAY

    @property
    def received(self) -> tuple[int, ...]:
        if not self.deliveries:
            return (0,) * len(self.deal.terms.lines)
        return tuple(map(sum, zip(*[one.quantities for one in self.deliveries], strict=True)))

    @property
    def outstanding(self) -> tuple[int, ...]:
        lines = zip(self.deal.terms.lines, self.received, strict=True)
        return tuple([line.quantity - got for line, got in lines])

    @property
    def is_open(self) -> bool:
        """Whether more goods are to come."""
        return self.closed is None and (not self.deliveries or any(self.outstanding))

    @property
    def is_void(self) -> bool:
        """Whether it ended with nothing delivered."""
        return self.closed is not None and not self.deliveries

    @property
    def received_minor(self) -> int:
        return self.value_minor(self.received) if self.deliveries else 0

    @property
    def worth_minor(self) -> int:
        """All that it will have cost, as things stand."""
        return self.deal.payable_minor if self.closed is None else self.received_minor

    @property
    def owed_minor(self) -> int:
        """What paying now would come to: for what has arrived, or before any has, for it all."""
        level = self.received_minor if self.deliveries else self.worth_minor
        return max(min(max(level, self.advanced_minor), self.worth_minor) - self.paid_minor, 0)

    @property
    def overpaid_minor(self) -> int:
        """Paid for what will never arrive, and not yet promised back."""
        kept = max(self.worth_minor - self.credited_minor, 0)
        is_over = self.paid_minor > self.worth_minor
        return max(self.paid_minor - self.granted_minor - kept, 0) if is_over else 0

    @property
    def balance(self) -> Balance:
        """A refund is a credit, so it makes nothing payable again."""
        paid, received = self.paid_minor, self.received_minor
        payable = 0 if self.written_off else max(received - paid, 0)
        pending = max(self.worth_minor - max(paid, received), self.underway_minor - payable, 0)
        return Balance(pending, paid - self.refunded_minor, payable)

    @property
    def is_untracked(self) -> bool:
        """A sale from before its store kept a book, of whose payment nothing is known."""
        return self.side is not BUYER and self.grace_seconds is None and not self.heard_at

    @property
    def stoppage(self) -> Trouble | None:
        """Its trouble, if that is with a payment or a refund."""
        return self.trouble if self.trouble and self.trouble.kind != "supplier" else None

    @property
    def is_spend(self) -> bool:
        return self.closed is None or self.balance.committed_minor > 0

    @property
    def is_unpaid(self) -> bool:
        return not self.written_off and self.paid_minor < self.worth_minor

    @property
    def payable_at(self) -> int | None:
        """When its next payment falls due, unless something else happens first."""
        return min((at for at, level in self.schedule() if level > self.paid_minor), default=None)

    @property
    def lapses_at(self) -> int | None:
        """When a sale's undelivered stock comes back, if its buyer does not pay before.

        On credit, money beyond the known deliveries most likely means more have been made.
        """
        if (
            self.grace_seconds is None
            or self.unrated_minor
            or not (self.is_open and self.is_unpaid)
        ):
            return None
        if self.advanced_minor:
            return self.placed_at + self.grace_seconds
        days = _LONGEST_CREDIT_DAYS if self.credit_days is None else self.credit_days
        last_day = self.expected_at + days * DAY
        if not self.deliveries and not self.paid_minor:
            return last_day + self.grace_seconds
        overdue_at = self.payable_at
        return None if overdue_at is None else max(overdue_at, last_day) + self.grace_seconds

    @property
    def due_at(self) -> int | None:
        """The date to show: of its next payment, or else the soonest or last that it can have."""
        if self.written_off or self.is_void or self.is_untracked:
            return None
        if (payable_at := self.payable_at) is not None:
            return payable_at
        if is_prepaid(self.deal.terms.payment_terms):
            return self.placed_at
        start = self.deliveries[-1].at if self.deliveries else self.placed_at
        return None if (days := self.credit_days) is None else start + days * DAY

    def due_minor(self, now: int) -> int:
        """What may be paid now. No payment is made beyond it."""
        level = max((level for at, level in self.schedule() if at <= now), default=0)
        return max(level - self.paid_minor, 0)

    def needs_rail(self, now: int) -> bool:
        """Whether a payment is to be made, or to be followed to its end."""
        return self.due_minor(now) > 0 or (self.underway_minor > 0 and not self.is_abandoned)

    def schedule(self) -> Iterator[tuple[int, int]]:
        """Each date, with how much in all is to have been paid by then. A dispute suspends it."""
        if self.dispute or self.paused or self.written_off:
            return
        if self.advanced_minor:
            yield self.advanced_at, min(self.advanced_minor, self.worth_minor)
        if self.deliveries and (days := self.credit_days) is not None:
            so_far = [0] * len(self.deal.terms.lines)
            for one in self.deliveries:
                so_far = [a + b for a, b in zip(so_far, one.quantities, strict=True)]
                yield one.at + days * DAY, self.value_minor(so_far)

    def value_minor(self, quantities: Sequence[int]) -> int:
        """Their share of the total, so that shipping never lifts a short delivery over its cap."""
        terms = self.deal.terms
        lines = zip(terms.lines, quantities, strict=True)
        goods = sum([line.unit_price_minor * quantity for line, quantity in lines])
        share = Fraction(goods) / Fraction(terms.goods_minor)
        return int(self.deal.payable_minor * share + Fraction(1, 2))

    def in_trouble(self, kind: TroubleKind, detail: str, now: int) -> "Order":
        """The same trouble again keeps its age."""
        since = self.trouble.since if self.trouble and self.trouble.kind == kind else now
        return replace(self, trouble=Trouble(kind, since, detail), tried_at=now)

    def with_check(self, reason: str, now: int) -> "Order":
        if any(one.reason == reason for one in self.to_check):
            return self
        return replace(self, to_check=(*self.to_check, Note(now, "higgle", reason)))

    def without_request(self) -> "Order":
        return replace(
            self, request=None, credited_minor=min(self.credited_minor, self.granted_minor)
        )

    def postings_since(self, before: "Order | None") -> list[Posting]:
        """Until it is placed, all of an order is pending under its reservation."""
        earlier = before.balance if before else Balance(self.deal.payable_minor)
        refunded = self.refunded_minor - (before.refunded_minor if before else 0)
        if (balance := self.balance) == earlier and not refunded:
            return []
        return [
            Posting(self.id, phase, self.account, payee_account(self.deal), amount)
            for phase, amount in entries_between(earlier, balance, refunded)
        ]


def place(deal: Deal, record_hash: str, now: int, account: str, *, at_once: bool = False) -> Order:
    """With `at_once` it is all due now, whatever its terms."""
    is_due = at_once or is_prepaid(deal.terms.payment_terms)
    advanced = deal.payable_minor if is_due else 0
    return Order(deal, record_hash, now, account, advanced_minor=advanced, advanced_at=now)
