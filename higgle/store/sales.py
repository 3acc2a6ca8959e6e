"""A served supplier's deals, read from its journal."""

from higgle.store.database import Database
from higgle.store.journal import StoredJournal
from higgle.store.log import read_sale
from higgle.store.plain_conversations import is_stand_in
from negotiation.journal import Moved
from protocol.record import record_of
from protocol.relay import is_relayed
from settlement.deal import Deal


def deal_in(database: Database, supplier_did: str, session_id: str) -> tuple[Deal, str, int] | None:
    """The deal that a session ended in, with its record's hash and the time of the acceptance."""
    sale = read_sale(StoredJournal(database, supplier_did).read(session_id))
    if sale is None or sale.ask is None or not sale.is_bound:
        return None
    acts = [move.act for move in sale.moves]
    acts = acts[: next(n for n, act in enumerate(acts, 1) if act.accepts)]
    record = record_of(sale.opening, acts)
    return Deal(session_id, sale.opening, sale.ask), record["record_hash"], acts[-1].at


def is_to_a_stranger(database: Database, deal: Deal) -> bool:
    """Whether its buyer spoke plain text or plain A2CN, and so pays by no rail of ours."""
    events = StoredJournal(database, deal.opening.supplier.did).read(deal.id)
    first = next(one.act for one in events if type(one) is Moved)
    return is_relayed(first) or is_stand_in(database, deal.opening.buyer.did)
