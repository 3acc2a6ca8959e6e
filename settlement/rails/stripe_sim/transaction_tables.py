"""What the simulator's file holds about the chain: addresses, and transactions to verify."""

from protocol.storage import SqliteFile
from settlement.rails.stripe_sim.api_replies import Json, TurnedDown

_INTENTS = "transactions JOIN intents ON intents.id = transactions.intent"


class TransactionTables:
    def __init__(self, db: SqliteFile) -> None:
        self._db = db

    def add_address(self, account: str, now: float) -> None:
        self._db.run("INSERT OR IGNORE INTO deposit_addresses VALUES (?, ?)", account, int(now))

    def address_created(self, account: str) -> int | None:
        rows = self._db.run("SELECT created FROM deposit_addresses WHERE account = ?", account)
        return rows[0][0] if rows else None

    def claim(self, account: str, intent_id: str, transaction_hash: str) -> None:
        """A transaction has one intent for good, even one that was declined."""
        if self._db.run("SELECT 1 FROM transactions WHERE hash = ?", transaction_hash):
            message = "Another PaymentIntent has this transaction."
            raise TurnedDown(message, code="resource_already_exists")
        row = (transaction_hash, account, intent_id)
        self._db.run("INSERT INTO transactions VALUES (?, ?, ?, FALSE)", *row)

    def decide(self, intent_id: str) -> bool:
        """False if another process has done so."""
        update = "UPDATE transactions SET is_decided = TRUE WHERE intent = ? AND NOT is_decided"
        return bool(self._db.run(f"{update} RETURNING 1", intent_id))

    def has_any(self, account: str) -> bool:
        return bool(self._db.run("SELECT 1 FROM transactions WHERE account = ? LIMIT 1", account))

    def undecided(self, account: str) -> list[Json]:
        query = f"SELECT body FROM {_INTENTS} WHERE transactions.account = ? AND is_decided = 0"
        return self._db.read(Json, query, account)

    def paid_by(self, account: str, hash_start: str) -> str | None:
        """The id of the intent that a transaction has paid."""
        query = (
            f"SELECT intent FROM {_INTENTS} WHERE hash BETWEEN ? AND ? AND intents.account = ?"
            " AND json_extract(body, '$.status') = 'succeeded'"
        )
        rows = self._db.run(query, hash_start, hash_start + "g", account)
        return rows[0][0] if rows else None

    def owing_refunds(self, account: str) -> list[str]:
        """The ids of the intents that have a refund which is not on the chain yet."""
        query = (
            "SELECT DISTINCT intent FROM refunds WHERE account = ? AND settles_at IS NULL"
            " AND json_extract(body, '$.status') = 'pending'"
        )
        return [id for (id,) in self._db.run(query, account)]
