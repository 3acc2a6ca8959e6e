"""One supplier's claims on its mandates, in the store. A sale is a row with no `held_until`."""

from higgle.store.database import Database
from supplier_agents.authority.claims import MandateClaim


class StoredClaims:
    def __init__(self, database: Database, supplier_did: str) -> None:
        self._database = database
        self._supplier = supplier_did

    def drawn(self, account: str, now: int, but_session: str, after: int = -1) -> int:
        ((total,),) = self._database.run(
            "SELECT coalesce(sum(amount), 0) FROM claims WHERE supplier = ? AND account = ?"
            " AND at > ? AND session_id != ? AND (held_until IS NULL OR held_until >= ?)",
            self._supplier,
            account,
            after,
            but_session,
            now,
        )
        return int(total)

    def hold(self, claim: MandateClaim) -> None:
        with self._database.transaction():
            self.release(claim.session_id)
            for account, amount in claim.amounts.items():
                row = (claim.session_id, self._supplier, account, amount, claim.at)
                insert = "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?)"
                self._database.run(insert, *row, claim.held_until)

    def keep(self, session_id: str) -> None:
        self._database.run("UPDATE claims SET held_until = NULL WHERE session_id = ?", session_id)

    def release(self, session_id: str) -> None:
        self._database.run(
            "DELETE FROM claims WHERE session_id = ? AND held_until IS NOT NULL", session_id
        )
