"""Find requests for approval by purchase, by words and by status.

A request is a long JSON document, and reading them all for each search would be slow. So a
connection notes each one's words in a temporary table, the first time that it searches, and after
that adds only the new requests. Their words never change, and nor does any status but `pending`.
"""

from msgspec import Struct, json

from higgle.store.database import Database
from protocol.names import name_key
from settlement.ledger import Approval, ApprovalStatus

_BATCH = 1000
_LAST = 2**63 - 1
_WORDS = """
    CREATE TEMP TABLE IF NOT EXISTS approval_words (
        position INTEGER PRIMARY KEY, id TEXT, noted_status TEXT, words TEXT
    )
"""
# As `status_at` has it.
_STATUS = "CASE WHEN status = 'pending' AND expires_at < ? THEN 'expired' ELSE status END"


class _Named(Struct):
    name: str


class _Parties(Struct):
    buyer: _Named
    supplier: _Named


class _Item(Struct):
    item: str


class _Goods(Struct):
    lines: list[_Item]
    po_number: str = ""


class _DealWords(Struct):
    id: str
    opening: _Parties
    terms: _Goods


class _RequestWords(Struct):
    """The part of an `Approval` that is searched, which is much quicker to decode."""

    id: str
    deal: _DealWords
    others: list[_DealWords] = []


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
        _note_new_requests(database)
        source = "approval_words CROSS JOIN approvals USING (position)"
    tests += ["instr(words, ?)"] * len(words)
    values += words
    if status:
        tests += ["noted_status IN ('pending', ?)", f"{_STATUS} = ?"]
        values += [status, database.clock(), status]
    query = f"SELECT body FROM {source} WHERE {' AND '.join(tests)} ORDER BY position DESC LIMIT ?"
    return database.read(Approval, query, *values, limit)


def _note_new_requests(database: Database) -> None:
    run = database.run
    run(_WORDS)
    noted = run("SELECT position, id FROM approval_words ORDER BY position DESC LIMIT 1")
    if noted and not run("SELECT 1 FROM approvals WHERE position = ? AND id = ?", *noted[0]):
        # An older copy of the store has been put back.
        run("DELETE FROM approval_words")
    query = (
        "SELECT position, id, status, body FROM approvals"
        " WHERE position > (SELECT coalesce(max(position), 0) FROM approval_words)"
        " ORDER BY position LIMIT ?"
    )
    columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(4))
    while rows := run(query, _BATCH):
        batch = [(*row, _words(database.decode(_RequestWords, body))) for *row, body in rows]
        insert = f"INSERT INTO approval_words SELECT {columns} FROM json_each(?)"
        run(insert, json.encode(batch).decode())


def _words(request: _RequestWords) -> str:
    words = [request.id]
    for deal in (request.deal, *request.others):
        opening, terms = deal.opening, deal.terms
        names = [opening.buyer.name, opening.supplier.name, *(line.item for line in terms.lines)]
        words += [deal.id, *map(name_key, [*names, terms.po_number])]
    return " ".join(words)
