"""Why a negotiation ended without a deal, in words for the person who sat in it.

A supplier is told the same whether the buyer's negotiator left or a limit of the buyer's stopped
it, since the difference would say where that limit lies.
"""

from higgle.store.log import SessionLog, read_sale
from higgle.store.purchases import suppliers_journal
from higgle.store.store import Store
from negotiation.failures import CRASHED
from negotiation.people.conversation import Conversation
from negotiation.people.table import Table
from protocol.rulebook import BUYER, SUPPLIER, WALK_AWAY
from settlement.approvals import REFUSED, last_status

_FOR_BOTH = {
    "approval_rejected": "The purchase needed approval at {buyer}, and that was refused.",
    "approval_expired": "The purchase needed approval at {buyer}, and none came in time.",
    "outbid": "{buyer} chose another supplier's offer.",
    "not_chosen": "{buyer} chose not to place this order.",
    "no_answer": "{buyer} had no answer from {supplier} in the time that it could wait.",
    "offer_expired": "The offer expired before the order could be placed.",
    "cancelled": "{buyer} cancelled the purchase.",
    "already_paid": "{buyer} found that this purchase had already been paid for.",
    "unpayable": "{buyer} could not arrange the payment.",
    "trust": "{buyer} left because {supplier} went back on its offers.",
    "unreachable": "{supplier} could not be reached.",
    "timeout": "{supplier} could not be reached.",
}
_BUYERS_LIMITS = ("hard_cap", "budget", "shared_budget", "terms")
_FAULTS = (CRASHED, "internal_error", "malformed")
_NO = "{buyer} could not agree to the terms."
_SUPPLIERS_OWN = {
    "floor": "Those terms are outside what was set for your side.",
    "out_of_stock": "Your side does not have the stock for this order.",
    "offer_expired": _FOR_BOTH["offer_expired"],
}


def refused_approval(store: Store, purchase_id: str) -> str:
    """The cause that a refusal or silence will be given, once the purchase is run again."""
    status = last_status(store.ledger, purchase_id, store.clock())
    return f"approval_{status}" if status in REFUSED else ""


def reason(
    store: Store, table: Table, conversation: Conversation, session: SessionLog, refusal: str
) -> str:
    """`session` is the buyer's. `refusal` stands in for a cause that it does not have yet."""
    opening = table.opening
    own = conversation.confirmed("person", table.step)
    if own is not None and own.move is WALK_AWAY:
        return "You ended it."
    ended = next(iter(session.ends), None)
    cause = ended.cause if ended else refusal or "supplier_left"
    if cause in ("supplier_left", "reneged"):
        return _suppliers_reason(store, table)
    if table.side is BUYER and cause in _BUYERS_LIMITS:
        return "Those terms are outside the limits set for your side."
    if cause in _FAULTS or (ended and ended.failed):
        return "A technical fault stopped it."
    told = _FOR_BOTH.get(cause) or ("The rounds ran out, and " if table.closing else "") + _NO
    return told.format(buyer=opening.buyer.name, supplier=opening.supplier.name)


def _suppliers_reason(store: Store, table: Table) -> str:
    opening = table.opening
    if table.side is not SUPPLIER:
        return f"{opening.supplier.name} withdrew."
    sale = read_sale(suppliers_journal(store, opening))
    cause = sale.ends[0].cause if sale and sale.ends else "unknown"
    return _SUPPLIERS_OWN.get(cause, f"Your side's checks stopped it ({cause.replace('_', ' ')}).")
