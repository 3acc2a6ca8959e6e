"""What settlement remembers: reservations, orders and their books, approvals, and payments."""

from bisect import insort
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from heapq import heappop, heappush
from typing import Literal, Protocol

from msgspec import Struct

from protocol.names import name_key
from protocol.rulebook import BUYER, Side
from protocol.signing import hash_json
from settlement.books import Balance, Phase, Posting, payee_account
from settlement.deal import Deal, purchase_id_of
from settlement.orders.order import Order
from settlement.rails.rail import Status, Transfer, TransferReceipt

ApprovalStatus = Literal["pending", "approved", "rejected", "expired", "superseded"]


class Reservation(Struct, frozen=True):
    """Money set aside in `account` for a deal, which `approvers` people have to approve."""

    deal: Deal
    at: int
    approval_id: str | None
    approvers: int = 0
    account: str = ""
    policy_version: str = ""

    def posting(self, phase: Phase) -> Posting:
        deal = self.deal
        return Posting(deal.id, phase, self.account, payee_account(deal), deal.payable_minor)


class Vote(Struct, frozen=True):
    """What an approval keeps of one person's ruling."""

    approve: bool
    by: str
    role: str
    reason: str
    at: int


class Approval(Struct, frozen=True):
    """A request that `needed` people of one `side` rule on one exact deal, and any `others`.

    The deals of one purchase are approved or refused together.
    """

    id: str
    deal: Deal
    why: str
    requested_at: int
    expires_at: int
    status: ApprovalStatus = "pending"
    needed: int = 1
    roles: tuple[str, ...] = ()
    policy_version: str = ""
    side: Side = BUYER
    rulings: tuple[Vote, ...] = ()
    others: tuple[Deal, ...] = ()

    @property
    def deals(self) -> tuple[Deal, ...]:
        return (self.deal, *self.others)

    @property
    def total_minor(self) -> int:
        return sum([deal.terms.total_minor for deal in self.deals])

    @property
    def digest(self) -> str:
        """All that a ruling binds: each deal's every term, the expiry and the policy."""
        digests = [deal.digest for deal in self.deals]
        return hash_json([*digests, self.side, self.expires_at, self.policy_version])

    @property
    def decided_by(self) -> str:
        return " and ".join(ruling.by for ruling in self._deciding())

    @property
    def decided_at(self) -> int | None:
        return max((ruling.at for ruling in self._deciding()), default=None)

    @property
    def reason(self) -> str:
        return "; ".join(ruling.reason for ruling in self._deciding() if ruling.reason)

    def _deciding(self) -> tuple[Vote, ...]:
        if self.status == "rejected":
            return self.rulings[-1:]
        return self.rulings if self.status == "approved" else ()


class Attempt(Struct, frozen=True):
    """One try at one part of a payment. Each id is stored here before it is used."""

    transfer: Transfer
    rail: str
    reference: str | None = None
    receipt: TransferReceipt | None = None

    @property
    def status(self) -> Status:
        return self.receipt.status if self.receipt else "open"

    @property
    def is_final(self) -> bool:
        return self.status in ("paid", "failed")

    @property
    def refunded_minor(self) -> int:
        return self.receipt.refunded_minor if self.receipt else 0


class Ledger(Protocol):
    """No method's cost grows with the number of past deals."""

    @property
    def id(self) -> str:
        """The same in every copy of this ledger, and in no other."""

    def transaction(self) -> AbstractContextManager[object]:
        """Inside it, no other process reads or writes a half-made change."""

    def reservation(self, deal_id: str) -> Reservation | None: ...

    def reservations(self, purchase_id: str) -> list[Reservation]:
        """Those of all the purchase's deals."""

    def reserve(self, reservation: Reservation) -> None:
        """Keep it, and enter its total as pending."""

    def release(self, deal_id: str) -> None:
        """Drop the deal's reservation, if it has one, and void its total."""

    def order(self, deal_id: str) -> Order | None: ...

    def save_order(self, order: Order) -> None:
        """Keep it, and enter the postings that bring the books to its balance.

        Once it costs nothing, it no longer counts as spend towards a threshold.
        """

    def balance(self, account: str) -> Balance: ...

    def unapproved_spend_minor(
        self, buyer_did: str, item: str, after: int, approvers: int = 1
    ) -> int:
        """The US cents reserved since `after` with fewer than `approvers` people's approval."""

    def approval(self, approval_id: str) -> Approval | None: ...

    def last_approval(self, purchase_id: str) -> Approval | None: ...

    def overdue(self, now: int) -> list[Approval]:
        """Those still pending past their expiry. The caller must mark each one."""

    def save_approval(self, approval: Approval) -> None: ...

    def attempts(self, deal_id: str) -> list[Attempt]:
        """Oldest first."""

    def save_attempt(self, attempt: Attempt) -> None: ...


class _RollingSum:
    """A sum over a window whose start moves little from one question to the next."""

    def __init__(self) -> None:
        self._times: list[int] = []
        self._amounts: dict[int, int] = {}
        self._start = 0
        self._total = 0

    def add(self, at: int, amount: int) -> None:
        if self._start and at <= self._times[self._start - 1]:
            self.since(at - 1)
        if at not in self._amounts:
            insort(self._times, at)
        self._amounts[at] = self._amounts.get(at, 0) + amount
        self._total += amount

    def since(self, after: int) -> int:
        times = self._times
        while self._start and times[self._start - 1] > after:
            self._start -= 1
            self._total += self._amounts[times[self._start]]
        while self._start < len(times) and times[self._start] <= after:
            self._total -= self._amounts[times[self._start]]
            self._start += 1
        return self._total


class MemoryLedger:
    id = ""

    def __init__(self) -> None:
        self.postings: list[Posting] = []
        self._balances: dict[str, Balance] = {}
        self._reservations: defaultdict[str, dict[str, Reservation]] = defaultdict(dict)
        self._spend: defaultdict[tuple[str, str, int], _RollingSum] = defaultdict(_RollingSum)
        self._approvals: dict[str, Approval] = {}
        self._last_approvals: dict[str, str] = {}
        self._expiries: list[tuple[int, str]] = []
        self._attempts: dict[str, dict[str, Attempt]] = {}
        self._orders: dict[str, Order] = {}

    def transaction(self) -> AbstractContextManager[object]:
        return nullcontext()

    def reservation(self, deal_id: str) -> Reservation | None:
        return self._reservations[purchase_id_of(deal_id)].get(deal_id)

    def reservations(self, purchase_id: str) -> list[Reservation]:
        return list(self._reservations[purchase_id].values())

    def reserve(self, reservation: Reservation) -> None:
        self._reservations[reservation.deal.purchase_id][reservation.deal.id] = reservation
        self._count(reservation, 1)
        self._enter(reservation.posting("pending"))

    def release(self, deal_id: str) -> None:
        if (
            reservation := self._reservations[purchase_id_of(deal_id)].pop(deal_id, None)
        ) is not None:
            self._count(reservation, -1)
            self._enter(reservation.posting("voided"))

    def order(self, deal_id: str) -> Order | None:
        return self._orders.get(deal_id)

    def save_order(self, order: Order) -> None:
        before, self._orders[order.id] = self._orders.get(order.id), order
        for posting in order.postings_since(before):
            self._enter(posting)
        if (change := order.is_spend - (before is None or before.is_spend)) != 0:
            self._count(self._reservations[order.deal.purchase_id][order.id], change)

    def balance(self, account: str) -> Balance:
        return self._balances.get(account) or Balance()

    def unapproved_spend_minor(
        self, buyer_did: str, item: str, after: int, approvers: int = 1
    ) -> int:
        total = 0
        for fewer in range(approvers if self._spend else 0):
            if (spend := self._spend.get((buyer_did, name_key(item), fewer))) is not None:
                total += spend.since(after)
        return total

    def approval(self, approval_id: str) -> Approval | None:
        return self._approvals.get(approval_id)

    def last_approval(self, purchase_id: str) -> Approval | None:
        return self._approvals.get(self._last_approvals.get(purchase_id, ""))

    def overdue(self, now: int) -> list[Approval]:
        found = []
        while self._expiries and self._expiries[0][0] < now:
            approval = self._approvals[heappop(self._expiries)[1]]
            if approval.status == "pending":
                found.append(approval)
        return found

    def save_approval(self, approval: Approval) -> None:
        if approval.id not in self._approvals:
            self._last_approvals[approval.deal.purchase_id] = approval.id
            heappush(self._expiries, (approval.expires_at, approval.id))
        self._approvals[approval.id] = approval

    def attempts(self, deal_id: str) -> list[Attempt]:
        return list(self._attempts.get(deal_id, {}).values())

    def save_attempt(self, attempt: Attempt) -> None:
        self._attempts.setdefault(attempt.transfer.deal_id, {})[attempt.transfer.key] = attempt

    def _count(self, reservation: Reservation, sign: int) -> None:
        deal = reservation.deal
        for item, share in deal.shares_minor.items():
            key = (deal.opening.buyer.did, item, reservation.approvers)
            self._spend[key].add(reservation.at, sign * share)

    def _enter(self, posting: Posting) -> None:
        self.postings.append(posting)
        self._balances[posting.debit] = self.balance(posting.debit).after(posting, 1)
        self._balances[posting.credit] = self.balance(posting.credit).after(posting, -1)
