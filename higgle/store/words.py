"""What a search looks in: the ids, the parties' names, the items and the PO number."""

from collections.abc import Iterable

from msgspec import json

from protocol.names import name_key
from settlement.deal import Deal
from settlement.ledger import Approval


def words_of(id: str, deals: Iterable[Deal]) -> str:
    words = [id]
    for deal in deals:
        opening, terms = deal.opening, deal.terms
        words += [deal.id, opening.buyer.name, opening.supplier.name, terms.po_number]
        words += [line.item for line in terms.lines]
    return name_key(" ".join(dict.fromkeys(words)))


def approval_words(body: str) -> str:
    """For a migration."""
    approval = json.decode(body, type=Approval)
    return words_of(approval.id, approval.deals)
