"""Make orders of the deals that a store had before it kept orders. A migration lists them."""

from msgspec.structs import replace

from higgle.store.database import Database
from higgle.store.ledger import StoredLedger
from higgle.store.orders import StoredOrders
from higgle.store.sales import deal_of, sale_in
from protocol.rulebook import BUYER, SUPPLIER
from settlement.attempts import with_sums
from settlement.orders.order import Order, place
from settlement.orders.reports import digest_of, report_of


def make_orders(database: Database) -> None:
    """Their books are right already, so nothing is posted."""
    with database.transaction():
        for id, side in database.run("SELECT id, side FROM orders_to_make ORDER BY rowid"):
            if order := (_order if side == BUYER else _sale)(database, id):
                StoredOrders(database).put(order)
        database.run("DELETE FROM orders_to_make")


def _order(database: Database, deal_id: str) -> Order | None:
    """A deal was paid at once, whatever its terms."""
    ledger = StoredLedger(database)
    held, attempts = ledger.reservation(deal_id), ledger.attempts(deal_id)
    if held is None:
        return None
    query = "SELECT min(at), max(at) FROM audit WHERE subject = ? AND +kind = 'payment'"
    ((first, last),) = database.run(query, held.deal.purchase_id)
    hash = attempts[0].transfer.record_hash
    order = place(held.deal, hash, first or held.at, held.account, at_once=True)
    order = with_sums(order, attempts, last or held.at)
    return replace(order, told=digest_of(report_of(order)))


def _sale(database: Database, session_id: str) -> Order | None:
    """Whether it was paid is not known, so it is not due, and never lapses."""
    ((supplier,),) = database.run("SELECT supplier FROM stock WHERE session_id = ?", session_id)
    if (found := sale_in(database, supplier, session_id)) is None:
        return None
    return Order(*deal_of(found), side=SUPPLIER, is_verified=False)
