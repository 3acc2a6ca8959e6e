"""Find requests for approval by purchase, by words and by status.

A request is a long JSON document, so the narrow table `approval_words` has what is searched.
"""

from higgle.store.database import Database
from protocol.names import name_key
from settlement.ledger import Approval, ApprovalStatus

_LAST = 2**63 - 1
# As `status_at` has it.
_STATUS = "CASE WHEN status = 'pending' AND expires_at < ? THEN 'expired' ELSE status END"


def approvals_of(database: Database, purchase_id: str) -> list[Approval]:
    """Oldest first. A seller's requests are kept under their session's id."""
    query = "SELECT body FROM approvals WHERE purchase_id = ? ORDER BY position"
    return database.read(Approval, query, purchase_id)


def search_approvals(
    database: Database,
    text: str = "",
    status: ApprovalStatus | None = None,
    *,
    before: str | None = None,
    limit: int = 50,
) -> list[Approval]:
    """Those with every word of `text` somewhere in an id, a name, an item or a PO number.

    Newest first. `before` is the last id of the previous page.
    """
    source = "approvals"
    tests = ["position < coalesce((SELECT position FROM approvals WHERE id = ?), ?)"]
    values: list[object] = [before, _LAST]
    if (words := name_key(text).split()) or status:
        source = "approval_words CROSS JOIN approvals USING (position)"
    tests += ["instr(words, ?)"] * len(words)
    values += words
    if status:
        tests += ["last_status IN ('pending', ?)", f"{_STATUS} = ?"]
        values += [status, database.clock(), status]
    query = f"SELECT body FROM {source} WHERE {' AND '.join(tests)} ORDER BY position DESC LIMIT ?"
    return database.read(Approval, query, *values, limit)
