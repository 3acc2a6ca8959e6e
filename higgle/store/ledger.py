"""The ledger, in the store."""

from contextlib import AbstractContextManager
from typing import TypeVar

from msgspec import json

from higgle.store.database import Database
from protocol.names import name_key
from settlement.ledger import Approval, Attempt, Reservation

_T = TypeVar("_T")


class StoredLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def transaction(self) -> AbstractContextManager[object]:
        return self._database.transaction()

    def reservation(self, deal_id: str) -> Reservation | None:
        found = self._read(Reservation, "SELECT body FROM reservations WHERE deal_id = ?", deal_id)
        return found[0] if found else None

    def reserve(self, reservation: Reservation) -> None:
        deal = reservation.deal
        self._database.run(
            "INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?)",
            deal.id,
            deal.opening.buyer.did,
            name_key(deal.opening.item),
            reservation.at,
            0 if reservation.approval_id else deal.terms.total_minor,
            json.encode(reservation).decode(),
        )

    def release(self, deal_id: str) -> None:
        self._database.run("DELETE FROM reservations WHERE deal_id = ?", deal_id)

    def unapproved_spend_minor(self, buyer_did: str, item: str, after: int) -> int:
        ((total,),) = self._database.run(
            "SELECT coalesce(sum(unapproved_minor), 0) FROM reservations"
            " WHERE buyer = ? AND item = ? AND at > ?",
            buyer_did,
            name_key(item),
            after,
        )
        return int(total)

    def approval(self, approval_id: str) -> Approval | None:
        found = self._read(Approval, "SELECT body FROM approvals WHERE id = ?", approval_id)
        return found[0] if found else None

    def approvals(self, *, pending_only: bool) -> list[Approval]:
        where = "WHERE status = 'pending'" if pending_only else ""
        return self._read(Approval, f"SELECT body FROM approvals {where} ORDER BY rowid")

    def last_approval(self, deal_id: str) -> Approval | None:
        query = "SELECT body FROM approvals WHERE deal_id = ? ORDER BY rowid DESC LIMIT 1"
        found = self._read(Approval, query, deal_id)
        return found[0] if found else None

    def save_approval(self, approval: Approval) -> None:
        self._database.run(
            "INSERT INTO approvals VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET status = excluded.status, body = excluded.body",
            approval.id,
            approval.deal.id,
            approval.status,
            json.encode(approval).decode(),
        )

    def attempts(self, deal_id: str) -> list[Attempt]:
        query = "SELECT body FROM attempts WHERE deal_id = ? ORDER BY rowid"
        return self._read(Attempt, query, deal_id)

    def deals_with_attempts(self) -> list[str]:
        query = "SELECT deal_id FROM attempts GROUP BY deal_id ORDER BY min(rowid)"
        return [deal_id for (deal_id,) in self._database.run(query)]

    def save_attempt(self, attempt: Attempt) -> None:
        self._database.run(
            "INSERT INTO attempts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
            attempt.transfer.key,
            attempt.transfer.deal_id,
            json.encode(attempt).decode(),
        )

    def _read(self, shape: type[_T], query: str, *values: object) -> list[_T]:
        return [json.decode(body, type=shape) for (body,) in self._database.run(query, *values)]
