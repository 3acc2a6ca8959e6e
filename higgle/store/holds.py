"""The stock that a served supplier keeps for its firm offers, until each is taken or lapses."""

from higgle.store.claims import StoredClaims
from higgle.store.inventory import StoredInventory
from higgle.store.store import Store
from protocol.terms import Opening
from settlement.orders.order import Note
from supplier_agents.inventory import StockHold

HOLDS = """
    FROM stock JOIN sessions ON id = session_id AND owner = supplier
    WHERE held_until >= ?1 AND NOT EXISTS (
        SELECT 1 FROM sessions AS buyers WHERE buyers.id = session_id AND buyers.owner != supplier
    )
"""
"""One row for each live hold. A hosted supplier's is left out: it belongs to a purchase here."""


def hold_of(store: Store, session_id: str) -> tuple[Opening, int] | None:
    """The session, and when its hold lapses."""
    query = f"SELECT opening, held_until {HOLDS} AND session_id = ?2"
    for opening, until in store.database.run(query, store.clock(), session_id):
        return store.database.decode(Opening, opening), until
    return None


def release_hold(store: Store, session_id: str, note: Note) -> bool:
    """False if there is no such hold. An acceptance that comes later meets a withdrawal."""
    database = store.database
    with database.transaction():
        if (found := hold_of(store, session_id)) is None:
            return False
        opening = found[0]
        inventory = StoredInventory(database, opening.supplier.did)
        StockHold(inventory, session_id, opening.list_terms.lines).release()
        StoredClaims(database, opening.supplier.did).release(session_id)
        store.audit.append("order", session_id, note.by, f"The hold is released. {note.reason}")
    return True
