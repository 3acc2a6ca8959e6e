"""A served supplier's deals, read from its journal."""

from higgle.store.database import Database
from higgle.store.journal import StoredJournal
from higgle.store.log import SessionLog, read_sale
from higgle.store.plain_conversations import is_stand_in
from protocol.record import record_of
from protocol.relay import is_relayed
from settlement.deal import Deal


def sale_in(database: Database, supplier_did: str, session_id: str) -> SessionLog | None:
    """The session, if it ended in a deal."""
    sale = read_sale(StoredJournal(database, supplier_did).read(session_id))
    return sale if sale is not None and sale.ask is not None and sale.is_bound else None


def deal_of(sale: SessionLog) -> tuple[Deal, str, int]:
    """With its record's hash and the time of the acceptance."""
    assert sale.ask is not None, "It came from `sale_in`."
    opening, acts = sale.opening, [move.act for move in sale.moves]
    acts = acts[: next(n for n, act in enumerate(acts, 1) if act.accepts)]
    record = record_of(opening, acts)
    return Deal(opening.session_id, opening, sale.ask), record["record_hash"], acts[-1].at


def is_to_a_stranger(database: Database, sale: SessionLog) -> bool:
    """Whether its buyer spoke plain text or plain A2CN, and so pays by no rail of ours."""
    return is_relayed(sale.moves[0].act) or is_stand_in(database, sale.opening.buyer.did)
