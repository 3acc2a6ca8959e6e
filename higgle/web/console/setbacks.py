"""Why a request for approval came to nothing, though nobody refused it."""

from msgspec import Struct

from buyer_agent.award import CANCELLED
from higgle.store.approval_search import approvals_of
from higgle.store.journal import StoredJournal
from higgle.store.log import PurchaseLog, SessionLog, read_sale
from higgle.store.purchases import read_log, suppliers_journal
from higgle.store.result import describe
from higgle.store.store import Store
from higgle.web.console.orders import OrderRow
from negotiation.journal import ALREADY_PAID, NO_AWARD, SUPERSEDED
from protocol.rulebook import BUYER, WALK_AWAY
from settlement.approvals import has_lapsed
from settlement.deal import Deal
from settlement.ledger import Approval

_LAPSED = "The approval lapsed before the deal was closed."
_REPLACED = "The order was shared out again, without that offer of {}."
_LOSSES = {
    "supplier_left": "{} withdrew.",
    "reneged": "{} withdrew from a firm offer.",
    "offer_expired": "The offer of {} lapsed, and was not renewed.",
    "too_slow": "{} could no longer deliver in time.",
    ALREADY_PAID: "Another copy of this store had already paid for the purchase.",
    NO_AWARD: "Without the other deals, that with {} could not make up the order.",
    **dict.fromkeys(("agreed", "outbid", SUPERSEDED), _REPLACED),
}
# What a purchase's ending also tells of a supplier that we host. Its other causes are its own.
_TOLD = ("out_of_stock", "delisted", "cost_rose", "delivery_slipped")


class RequestRow(Struct, frozen=True):
    """`setback` is empty unless the request was withdrawn, or was approved and fell through.

    `holdup` is why one that was approved, and stands, has yet to be closed or paid.
    """

    approval: Approval
    setback: str
    stands_in_part: bool = False
    holdup: str = ""


def read_request(store: Store, approval: Approval, log: PurchaseLog | None = None) -> RequestRow:
    """Without the purchase's `log`, it is read only if a deal has been given up."""
    if approval.status not in ("approved", "superseded"):
        return RequestRow(approval, "")
    if approval.side is not BUYER:
        return RequestRow(approval, _of_sale(store, approval))
    lost = [deal for deal in approval.deals if not _is_held_for(store, approval, deal)]
    setback = _of_purchase(store, approval, lost, log) if lost else ""
    stands = len(lost) < len(approval.deals)
    return RequestRow(approval, setback, stands, _holdup(store, approval) if stands else "")


def _holdup(store: Store, approval: Approval) -> str:
    orders = [store.orders.get(deal.id) for deal in approval.deals]
    for row in [OrderRow(one, store.clock()) for one in orders if one]:
        if row.stoppage:
            return f"{describe(row.state).capitalize()}. {row.stoppage}"
    if all(orders) or not store.is_unfinished(purchase_id := approval.deal.purchase_id):
        return ""
    ending = read_log(store, store.purchase(purchase_id), both_sides=False).finished
    return f"Not closed yet. {ending.detail if ending.outcome == 'failed' else ''}".strip()


def _of_purchase(
    store: Store, approval: Approval, lost: list[Deal], log: PurchaseLog | None
) -> str:
    purchase_id, buyer = approval.deal.purchase_id, approval.deal.opening.buyer
    log = log or PurchaseLog(StoredJournal(store.database, buyer.did).read(purchase_id))
    requests = approvals_of(store.database, purchase_id)
    later = requests[[one.id for one in requests].index(approval.id) + 1 :]
    asked_again = later[0].deals if later else ()
    if later and approval.deal in asked_again and has_lapsed(approval, later[0].requested_at):
        return f"{_LAPSED} It was asked for again."
    sessions = [log.sessions.get(one.opening.session_id) for one in lost if one not in asked_again]
    causes = [describe_loss(store, one) for one in sessions if one and one.cause != "won"]
    if later and not causes:
        return "A new request took its place."
    return " ".join(dict.fromkeys(causes))


def _is_held_for(store: Store, approval: Approval, deal: Deal) -> bool:
    held = store.ledger.reservation(deal.id)
    return held is not None and held.approval_id == approval.id


def describe_loss(store: Store, session: SessionLog) -> str:
    """Why a negotiation that had won has no deal."""
    cause, supplier = session.cause, session.supplier
    if cause == CANCELLED:
        return f"The purchase was cancelled: {session.detail.rstrip('.')}."
    if cause in ("supplier_left", "reneged"):
        theirs = read_sale(suppliers_journal(store, session.opening))
        if theirs and theirs.ends and theirs.ends[0].cause in _TOLD:
            return f"{supplier} withdrew: {describe(theirs.ends[0].cause)}."
    if cause in _LOSSES:
        return _LOSSES[cause].format(supplier)
    return f"The deal with {supplier} ended: {describe(cause)}. {session.detail}".strip()


def _of_sale(store: Store, approval: Approval) -> str:
    """From the supplier's journal alone, as the sale's page is."""
    opening = approval.deal.opening
    sale = read_sale(suppliers_journal(store, opening))
    if sale and sale.moves and (last := sale.moves[-1].act).move is WALK_AWAY:
        if last.sender is BUYER:
            return f"{opening.buyer.name} left without buying."
        why = f": {describe(sale.cause)}" if sale.ends else ""
        return f"{opening.supplier.name} withdrew{why}."
    if sale and sale.is_bound:
        return "" if sale.ask == approval.deal.terms else "The sale closed on other terms."
    if approvals_of(store.database, opening.session_id)[-1].id != approval.id:
        return "A new request took its place."
    return "The terms changed." if approval.status == "superseded" else ""
