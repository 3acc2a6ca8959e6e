"""The ledger, in the store. Every change also enters the audit trail.

A page's `limit` of -1 means all of it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

from msgspec import json
from msgspec.structs import astuple, replace

from higgle.store.audit import Audit
from higgle.store.database import Database
from higgle.store.order_changes import changes
from higgle.store.orders import StoredOrders
from higgle.store.words import words_of
from protocol.a2cn import timestamp
from protocol.currencies import USD
from protocol.exchange import describe_rate
from protocol.money import format_money, to_decimal
from protocol.names import name_key
from protocol.rulebook import BUYER
from protocol.signing import hash_bytes
from settlement.books import Balance, Posting
from settlement.deal import purchase_id_of
from settlement.ledger import Approval, Attempt, Reservation, Vote
from settlement.orders.order import Order

_T = TypeVar("_T")

_PENDING = "FROM approvals WHERE status = 'pending'"
_LAST = 2**63 - 1


class StoredLedger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._audit = Audit(database)
        self._orders = StoredOrders(database)

    @property
    def id(self) -> str:
        return hash_bytes(b"ledger " + self._database.secret())[:22]

    def transaction(self) -> AbstractContextManager[object]:
        return self._database.transaction()

    def reservation(self, deal_id: str) -> Reservation | None:
        return self._one(Reservation, "SELECT body FROM reservations WHERE deal_id = ?", deal_id)

    def reservations(self, purchase_id: str) -> list[Reservation]:
        query = "SELECT body FROM reservations WHERE purchase_id = ? ORDER BY rowid"
        return self._database.read(Reservation, query, purchase_id)

    def reserve(self, reservation: Reservation) -> None:
        deal, run = reservation.deal, self._database.run
        body = json.encode(reservation).decode()
        with self.transaction():
            run("INSERT INTO reservations VALUES (?, ?, ?)", deal.id, deal.purchase_id, body)
            self._count_as_spend(reservation)
            if deal.exchange_rate is not None:
                total = format_money(deal.terms.total_minor, deal.opening.currency)
                rate = describe_rate(deal.opening.currency, deal.exchange_rate)
                self._audit.append(
                    "books", deal.purchase_id, "higgle", f"{total} is converted at {rate}."
                )
            self._enter(reservation.posting("pending"))

    def release(self, deal_id: str) -> None:
        query = "DELETE FROM reservations WHERE deal_id = ? RETURNING body"
        with self.transaction():
            if (held := self._one(Reservation, query, deal_id)) is not None:
                self._database.run("DELETE FROM spend WHERE deal_id = ?", deal_id)
                self._enter(held.posting("voided"))

    def order(self, deal_id: str) -> Order | None:
        return self._orders.get(deal_id)

    def save_order(self, order: Order, by: str = "higgle") -> None:
        """A sale is kept too, and has no postings: the books are the buyers'."""
        with self.transaction():
            before = self.order(order.id)
            told = list(changes(before, order, by))
            if before is not None:
                order = replace(order, revision=before.revision + bool(told))
            self._orders.put(order)
            for actor, detail in told:
                self._audit.append("order", order.deal.purchase_id, actor, detail)
            if order.side is not BUYER:
                return
            for posting in order.postings_since(before):
                self._enter(posting)
            if order.is_spend != (before is None or before.is_spend):
                self._database.run("DELETE FROM spend WHERE deal_id = ?", order.id)
                if order.is_spend and (held := self.reservation(order.id)):
                    self._count_as_spend(held)

    def _count_as_spend(self, reservation: Reservation) -> None:
        deal, shares = reservation.deal, reservation.deal.shares_minor
        whose = (deal.purchase_id, deal.opening.buyer.did, reservation.at, reservation.approvers)
        for line in deal.terms.lines:
            item = name_key(line.item)
            row = (deal.id, item, *whose, line.quantity, shares[item])
            self._database.run("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def _enter(self, posting: Posting) -> None:
        run = self._database.run
        with self.transaction():
            run("INSERT INTO postings VALUES (NULL, ?, ?, ?, ?, ?)", *astuple(posting))
            for account, sign, last in (
                (posting.debit, 1, posting.deal_id),
                (posting.credit, -1, None),
            ):
                balance = astuple(self.balance(account).after(posting, sign))
                run(
                    "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET"
                    " pending_minor = ?2, posted_minor = ?3, payable_minor = ?4,"
                    " last_deal_id = iif(?6 = 'pending', ?5, last_deal_id)",
                    *(account, *balance, last, posting.phase),
                )
            amount, route = (
                to_decimal(posting.amount_minor, USD),
                f"{posting.debit} to {posting.credit}",
            )
            detail = f"{posting.phase.capitalize()}: {amount:,} from {route}."
            self._audit.append("books", purchase_id_of(posting.deal_id), "higgle", detail)

    def balance(self, account: str) -> Balance:
        query = "SELECT pending_minor, posted_minor, payable_minor FROM accounts WHERE name = ?"
        rows = self._database.run(query, account)
        return Balance(*rows[0]) if rows else Balance()

    def balances(self) -> dict[str, Balance]:
        rows = self._database.run("SELECT * FROM accounts ORDER BY name")
        return {name: Balance(*amounts) for name, *amounts, _ in rows}

    def postings(self, deal_id: str) -> list[Posting]:
        query = "SELECT * FROM postings WHERE deal_id = ? ORDER BY position"
        return [Posting(*row[1:]) for row in self._database.run(query, deal_id)]

    def deal_ids(self) -> Iterator[str]:
        """Every deal of which the books, a reservation or a payment knows."""
        tables = ("postings", "reservations", "attempts")
        query = " UNION ".join(f"SELECT deal_id FROM {table}" for table in tables)
        return (deal_id for (deal_id,) in self._database.scan(query))

    def unapproved_spend_minor(
        self, buyer_did: str, item: str, after: int, approvers: int = 1
    ) -> int:
        ((total,),) = self._database.run(
            "SELECT coalesce(sum(amount_minor), 0) FROM spend"
            " WHERE buyer = ? AND item = ? AND at > ? AND approvers < ?",
            buyer_did,
            name_key(item),
            after,
            approvers,
        )
        return int(total)

    def approval(self, approval_id: str) -> Approval | None:
        return self._one(Approval, "SELECT body FROM approvals WHERE id = ?", approval_id)

    def last_approval(self, purchase_id: str) -> Approval | None:
        query = "SELECT body FROM approvals WHERE purchase_id = ? ORDER BY position DESC LIMIT 1"
        return self._one(Approval, query, purchase_id)

    def overdue(self, now: int) -> list[Approval]:
        return self._database.read(Approval, f"SELECT body {_PENDING} AND expires_at < ?", now)

    def approvals(self, *, before: str | None = None, limit: int = 50) -> list[Approval]:
        """Decided or not, newest first. `before` is the last id of the previous page."""
        query = (
            "SELECT body FROM approvals"
            " WHERE position < coalesce((SELECT position FROM approvals WHERE id = ?), ?)"
            " ORDER BY position DESC LIMIT ?"
        )
        return self._database.read(Approval, query, before, _LAST, limit)

    def save_approval(self, approval: Approval) -> None:
        purchase_id, append = approval.deal.purchase_id, self._audit.append
        with self.transaction():
            old = self.approval(approval.id)
            ((position,),) = self._database.run(
                "INSERT INTO approvals VALUES (NULL, ?, ?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body"
                " RETURNING position",
                approval.id,
                purchase_id,
                approval.status,
                approval.expires_at,
                json.encode(approval).decode(),
            )
            row = (position, approval.status, words_of(approval.id, approval.deals))
            self._database.run("INSERT OR REPLACE INTO approval_words VALUES (?, ?, ?)", *row)
            for ruling in approval.rulings[len(old.rulings) if old else 0 :]:
                append("ruling", purchase_id, ruling.by, _of_ruling(approval, ruling))
            if old is None or old.status != approval.status:
                append("approval", purchase_id, "higgle", _of_approval(approval))

    def attempts(self, deal_id: str) -> list[Attempt]:
        query = "SELECT body FROM attempts WHERE deal_id = ? ORDER BY position"
        return self._database.read(Attempt, query, deal_id)

    def attempt_with(self, reference: str) -> Attempt | None:
        return self._one(Attempt, "SELECT body FROM attempts WHERE reference = ?", reference)

    def deals_with_attempts(self, *, before: str | None = None, limit: int = 50) -> list[str]:
        """Newest first. `before` is the last id of the previous page."""
        query = (
            "SELECT deal_id FROM payments"
            " WHERE position < coalesce((SELECT position FROM payments WHERE deal_id = ?), ?)"
            " ORDER BY position DESC LIMIT ?"
        )
        return [deal_id for (deal_id,) in self._database.run(query, before, _LAST, limit)]

    def save_attempt(self, attempt: Attempt) -> None:
        deal_id = attempt.transfer.deal_id
        with self.transaction():
            self._database.run("INSERT OR IGNORE INTO payments (deal_id) VALUES (?)", deal_id)
            self._database.run(
                "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (key)"
                " DO UPDATE SET reference = excluded.reference, body = excluded.body",
                attempt.transfer.key,
                deal_id,
                attempt.reference,
                json.encode(attempt).decode(),
            )
            self._audit.append(
                "payment", purchase_id_of(deal_id), attempt.rail, _of_attempt(attempt)
            )

    def _one(self, shape: type[_T], query: str, *values: object) -> _T | None:
        found = self._database.read(shape, query, *values)
        return found[0] if found else None


def _of_approval(approval: Approval) -> str:
    """What the audit trail says of it."""
    if approval.status != "pending":
        return f"{approval.id} is {approval.status}."
    until = timestamp(approval.expires_at)
    return f"{approval.id} asks about digest {approval.digest}, until {until}. {approval.why}"


def _of_ruling(approval: Approval, ruling: Vote) -> str:
    verb, role = "Approved" if ruling.approve else "Rejected", ruling.role and f" as {ruling.role}"
    return f"{verb} {approval.id}, digest {approval.digest}{role}. {ruling.reason}".strip()


def _of_attempt(attempt: Attempt) -> str:
    transfer = attempt.transfer
    part = f"Part {transfer.part} of {transfer.parts}, {format_money(transfer.amount_minor, USD)}"
    if attempt.reference is None and attempt.is_final:
        return f"{part}, was withdrawn before it began."
    if attempt.reference is None:
        return f"{part}, is to go to {transfer.payee} under key {transfer.key}."
    detail = attempt.receipt.detail if attempt.receipt else ""
    if attempt.refunded_minor:
        detail = f"Of it, {format_money(attempt.refunded_minor, USD)} has come back."
    return f"{part}, is {attempt.status} as {attempt.reference}. {detail}".strip()
