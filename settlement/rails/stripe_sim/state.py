"""The simulator's memory, in one SQLite file that many processes may share."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from protocol.storage import FileKind, SqliteFile
from settlement.rails.rail import RailError
from settlement.rails.stripe_sim import objects
from settlement.rails.stripe_sim.api_replies import ApiReply, Json, TurnedDown
from settlement.rails.stripe_sim.params import Deposit, NewIntent, NewRefund
from settlement.rails.stripe_sim.transaction_tables import TransactionTables

KEY_LIFETIME_SECONDS = 24 * 60 * 60

# `account` is empty for the key's own account. A file of format 0 may have the tables already.
_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS intents (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, account TEXT NOT NULL,
    body TEXT NOT NULL, settles_at REAL, will_fail INTEGER);
CREATE INDEX IF NOT EXISTS intents_by_account ON intents (account, number);
CREATE INDEX IF NOT EXISTS intents_due ON intents (settles_at) WHERE settles_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS replies (
    account TEXT NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL,
    created REAL NOT NULL, PRIMARY KEY (account, key));
CREATE INDEX IF NOT EXISTS replies_by_age ON replies (created);
CREATE TABLE IF NOT EXISTS unsent_events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS own_account (id TEXT NOT NULL);
INSERT INTO own_account SELECT 'acct_' || lower(hex(randomblob(8)))
    WHERE NOT EXISTS (SELECT 1 FROM own_account);
"""
_FORMAT_2 = """
CREATE TABLE refunds (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, account TEXT NOT NULL,
    intent TEXT NOT NULL, body TEXT NOT NULL, settles_at REAL, will_fail INTEGER);
CREATE INDEX refunds_by_intent ON refunds (intent, number);
CREATE INDEX refunds_due ON refunds (settles_at) WHERE settles_at IS NOT NULL;
UPDATE intents SET body = json_set(
    body, '$.latest_charge.amount_refunded', 0, '$.latest_charge.refunded', json('false'))
    WHERE json_type(body, '$.latest_charge') = 'object';
"""
_FORMAT_3 = """
CREATE TABLE transactions (
    hash TEXT PRIMARY KEY, account TEXT NOT NULL, intent TEXT NOT NULL,
    is_decided INTEGER NOT NULL);
CREATE INDEX transactions_by_account ON transactions (account, is_decided);
CREATE INDEX transactions_by_intent ON transactions (intent);
CREATE INDEX refunds_unsent ON refunds (account) WHERE json_extract(body, '$.status') = 'pending';
CREATE TABLE deposit_addresses (account TEXT PRIMARY KEY, created INTEGER NOT NULL);
"""
_STATE_FILE = FileKind("Stripe simulator's file", [_FORMAT_1, _FORMAT_2, _FORMAT_3], RailError)


class SimulatorState:
    """Call the methods inside `transaction`, so that a change and its reply are stored as one."""

    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._db = SqliteFile(path, _STATE_FILE)
        self.transactions = TransactionTables(self._db)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Time catches up first. No timer runs, so a deposit outlives the process that took it."""
        with self._db.transaction():
            self._settle_due()
            expired = self._clock() - KEY_LIFETIME_SECONDS
            self._db.run("DELETE FROM replies WHERE created < ?", expired)
            yield

    def create(self, account: str, request: NewIntent) -> Json:
        intent = objects.new_intent(request, self._clock())
        if (sent := request.transaction_hash) is not None:
            intent = objects.verifying(intent, sent, self._clock())
            self.transactions.claim(account, intent["id"], sent)
        row = (intent["id"], account, json.dumps(intent))
        self._db.run("INSERT INTO intents (id, account, body) VALUES (?, ?, ?)", *row)
        self._announce("created", intent, account)
        self._announce(intent["status"], intent, account)
        return intent

    def retrieve(self, account: str, intent_id: str) -> Json:
        intent: Json = json.loads(self._find(account, intent_id)[1])
        return intent

    def own_account(self) -> str:
        return str(self._db.run("SELECT id FROM own_account")[0][0])

    def connected_accounts(self, limit: int, after: str | None) -> list[str]:
        """Any id is taken for a connected account, so these are the ones that have been used."""
        query = "SELECT DISTINCT account FROM intents WHERE account > ? ORDER BY account LIMIT ?"
        return [id for (id,) in self._db.run(query, after or "", limit)]

    def newest(
        self, account: str, limit: int, after: str | None = None, since: int = 0
    ) -> list[Json]:
        before = self._find(account, after)[0] if after else 2**63 - 1
        query = "SELECT body FROM intents WHERE account = ? AND number < ? ORDER BY number DESC"
        intents = self._db.read(Json, f"{query} LIMIT ?", account, before, limit)
        return [one for one in intents if one["created"] >= since]

    def deposit(
        self, account: str, intent_id: str, deposit: Deposit, delay_seconds: float, will_fail: bool
    ) -> Json:
        intent = self.retrieve(account, intent_id)
        if intent["status"] != "requires_action":
            message = f"This PaymentIntent takes no deposit: its status is {intent['status']}."
            raise TurnedDown(message, code="payment_intent_unexpected_state")
        networks = intent["payment_method_options"]["crypto"]["deposit_options"]["networks"]
        if deposit.network not in networks:
            message = f"This PaymentIntent has no deposit address on {deposit.network}."
            raise TurnedDown(message, param="network")
        now = self._clock()
        charge = objects.new_charge(intent, deposit, now)
        intent |= {"status": "processing", "next_action": None, "latest_charge": charge}
        self._update(intent, now + delay_seconds, will_fail)
        self._announce("processing", intent, account)
        return intent

    def cancel(self, account: str, intent_id: str, reason: str | None) -> Json:
        intent = self.retrieve(account, intent_id)
        if intent["status"] not in ("requires_action", "requires_payment_method"):
            message = f"This PaymentIntent cannot be canceled: its status is {intent['status']}."
            raise TurnedDown(message, code="payment_intent_unexpected_state")
        intent = objects.canceled(intent, reason, self._clock())
        self._update(intent, None, False)
        self._announce("canceled", intent, account)
        return intent

    def refund(
        self, account: str, request: NewRefund, delay_seconds: float, will_fail: bool
    ) -> Json:
        intent = self.retrieve(account, request.intent_id)
        if intent["status"] != "succeeded":
            raise TurnedDown("This PaymentIntent has no successful charge to refund.")
        left_minor = intent["amount"] - intent["latest_charge"]["amount_refunded"]
        if not left_minor:
            raise TurnedDown("This charge is refunded already.", code="charge_already_refunded")
        amount_minor, now = request.amount_minor or left_minor, self._clock()
        if amount_minor > left_minor:
            message = f"The refund is more than the {left_minor} cents left on the charge."
            raise TurnedDown(message, code="amount_too_large", param="amount")
        refund = objects.new_refund(intent, amount_minor, request.metadata, now)
        # No clock settles a wallet's refund: only the chain does.
        settles_at = None if objects.is_from_wallet(intent) else now + delay_seconds
        self._save_refund(account, refund, settles_at, will_fail)
        return refund

    def verify(self, account: str, intent_id: str, payer: str | None) -> None:
        """Enter who paid an intent's transaction, or None if the chain shows no such payment."""
        if not self.transactions.decide(intent_id):
            return
        intent = self.retrieve(account, intent_id)
        objects.deposit_of(intent)["buyer_address"] = payer
        intent = objects.succeeded(intent) if payer else objects.failed(intent, objects.DECLINED)
        self._update(intent, None, False)
        self._announce("succeeded" if payer else "payment_failed", intent, account)

    def enter_refund(
        self, account: str, intent_id: str, place: int, amount_minor: int, transaction_hash: str
    ) -> None:
        """Enter an intent's refund as the chain shows it, whether or not this file asked for it."""
        asked = self.refunds(account, intent_id)[::-1][place : place + 1]
        intent, sent = self.retrieve(account, intent_id), {"reference": transaction_hash}
        refund = asked[0] if asked else objects.new_refund(intent, 0, {}, self._clock())
        refund["destination_details"] = {"type": "crypto", "crypto": sent}
        self._save_refund(account, refund | {"amount": amount_minor, "status": "succeeded"})

    def refunds(self, account: str, intent_id: str, after: str | None = None) -> list[Json]:
        """An intent's refunds, newest first."""
        self._find(account, intent_id)
        query = "SELECT body FROM refunds WHERE intent = ? ORDER BY number DESC"
        found = self._db.read(Json, query, intent_id)
        ids = [one["id"] for one in found]
        if after and after not in ids:
            raise TurnedDown(f"No such refund: {after!r}", 404, code="resource_missing")
        return found[ids.index(after) + 1 :] if after else found

    def recall(self, account: str, key: str, request: str) -> ApiReply | None:
        """The first reply given under an idempotency key."""
        query = "SELECT request, reply FROM replies WHERE account = ? AND key = ?"
        if not (rows := self._db.run(query, account, key)):
            return None
        ((first_request, reply),) = rows
        if first_request != request:
            message = f"The idempotency key {key!r} was first used with other parameters."
            raise TurnedDown(message, type="idempotency_error")
        status, body, headers = json.loads(reply)
        return ApiReply(status, body, headers | {"Idempotent-Replayed": "true"})

    def remember(self, account: str, key: str, request: str, reply: ApiReply) -> None:
        stored = json.dumps([reply.status, reply.body, reply.headers])
        row = (account, key, request, stored, self._clock())
        self._db.run("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", *row)

    def unsent_events(self) -> list[tuple[int, str]]:
        return self._db.run("SELECT number, body FROM unsent_events ORDER BY number")

    def mark_sent(self, number: int) -> None:
        self._db.run("DELETE FROM unsent_events WHERE number = ?", number)

    def _find(self, account: str, intent_id: str) -> tuple[int, str]:
        query = "SELECT number, body FROM intents WHERE account = ? AND id = ?"
        if not (rows := self._db.run(query, account, intent_id)):
            message = f"No such payment_intent: {intent_id!r}"
            raise TurnedDown(message, 404, code="resource_missing", param="intent")
        return rows[0][0], rows[0][1]

    def _update(self, intent: Json, settles_at: float | None, will_fail: bool) -> None:
        update = "UPDATE intents SET body = ?, settles_at = ?, will_fail = ? WHERE id = ?"
        self._db.run(update, json.dumps(intent), settles_at, will_fail, intent["id"])

    def _settle_due(self) -> None:
        due = "SELECT account, body, will_fail FROM intents WHERE settles_at <= ?"
        for account, body, will_fail in self._db.run(due, self._clock()):
            intent = (objects.failed if will_fail else objects.succeeded)(json.loads(body))
            self._update(intent, None, will_fail)
            self._announce("payment_failed" if will_fail else "succeeded", intent, account)
        due = "SELECT account, body, will_fail FROM refunds WHERE settles_at <= ?"
        for account, body, will_fail in self._db.run(due, self._clock()):
            ending = {"status": "failed", "failure_reason": "unknown"}
            refund = json.loads(body) | (ending if will_fail else {"status": "succeeded"})
            self._save_refund(account, refund)

    def _save_refund(
        self, account: str, refund: Json, settles_at: float | None = None, will_fail: bool = False
    ) -> None:
        intent_id = refund["payment_intent"]
        self._db.run(
            "INSERT INTO refunds VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET body = excluded.body, settles_at = NULL",
            *(refund["id"], account, intent_id, json.dumps(refund), settles_at, will_fail),
        )
        refunds = self.refunds(account, intent_id)
        total_minor = sum(one["amount"] for one in refunds if one["status"] != "failed")
        self._update(objects.refunded(self.retrieve(account, intent_id), total_minor), None, False)

    def _announce(self, happening: str, intent: Json, account: str) -> None:
        event = objects.new_event(happening, intent, account, self._clock())
        self._db.run("INSERT INTO unsent_events (body) VALUES (?)", json.dumps(event))
