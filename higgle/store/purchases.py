"""Read a purchase's result, or its payment, out of the store."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from buyer_agent.endings import of_orders
from buyer_agent.negotiation import AWAITING_REPLY
from higgle.store import conversations
from higgle.store.comparison import compare, unbought
from higgle.store.journal import StoredJournal
from higgle.store.log import PurchaseLog, SessionLog, read_sale
from higgle.store.result import DealResult, OrderLine, Payment, Result
from higgle.store.store import Store, StoredPurchase, Transport
from negotiation.journal import PARTLY_BOUGHT, Event
from negotiation.llm.usage import itemise, tally
from negotiation.text.describe import describe_goods
from protocol.a2cn import timestamp
from protocol.channel import OUTAGES
from protocol.currencies import USD
from protocol.money import to_decimal
from protocol.names import name_key
from protocol.rulebook import BUYER
from protocol.terms import Line, Opening, Terms, remainder
from protocol.urls import is_broker_url
from settlement.attempts import payment_status
from settlement.deal import part_id
from settlement.ledger import Approval

_MOST_CONDITIONS = 20


def read_log(store: Store, purchase: StoredPurchase, *, both_sides: bool = True) -> PurchaseLog:
    """Without `both_sides`, it has only what the buyer knows."""
    buyer = store.identity(BUYER, purchase.scenario.buyer.name)
    events = StoredJournal(store.database, buyer.did).read(purchase.id)
    log = PurchaseLog(events, partial(suppliers_journal, store) if both_sides else None)
    # The journal ends with the purchase, and its orders have gone on since.
    orders = store.orders.of_purchase(purchase.id) if log.winners else []
    for order in orders:
        if order.is_void and not order.paid_minor:
            cause = "written_off" if order.written_off else "cancelled"
            log.drop_winner(order.deal.opening.session_id, cause)
    if log.finished.outcome == "ordered":
        now = of_orders(orders)
        is_partly = log.finished.cause == PARTLY_BOUGHT and now.outcome != "no_deal"
        log.finished = replace(log.finished, outcome=now.outcome) if is_partly else now
    return log


def suppliers_journal(store: Store, opening: Opening) -> Sequence[Event]:
    """Empty unless this store hosts the supplier."""
    return StoredJournal(store.database, opening.supplier.did).read(opening.session_id)


def summarise(store: Store, purchase: StoredPurchase) -> Result:
    log, scenario = read_log(store, purchase), purchase.scenario
    currency = scenario.currency
    approval = store.ledger.last_approval(purchase.id) or _sellers_request(store, log)
    result = Result(
        outcome=log.finished.outcome,
        cause=log.finished.cause,
        detail=log.finished.detail,
        purchase_id=purchase.id,
        repeats=purchase.repeats,
        scenario=scenario.name,
        seed=purchase.seed,
        transport=_transport_of(purchase),
        item=scenario.item,
        quantity=scenario.buyer.quantity,
        currency=currency,
        exchange_rate=scenario.exchange_rate,
        po_number=scenario.buyer.po_number or None,
        need_by=scenario.buyer.need_by,
        approval_id=approval.id if approval and approval.status != "superseded" else None,
        negotiations=(*log.endings.values(), *log.declined),
        guards=tuple(log.guards),
        models=tally(log.calls) if log.calls else None,
        model_calls=tuple(map(itemise, log.calls)),
        notices=scenario.notices,
        transcript=tuple(log.transcript),
    )
    return _with_deals(result, store, purchase, log) if log.winners else result


def _with_deals(result: Result, store: Store, purchase: StoredPurchase, log: PurchaseLog) -> Result:
    order = [Line(line.item, line.quantity) for line in purchase.scenario.order]
    deals = tuple([_deal(store, purchase.id, order, log, one) for one in log.winners])
    matches = {deal.records_match for deal in deals}
    result = replace(
        result,
        deals=deals,
        unbought=unbought(log, order),
        award=compare(log, order, result.currency),
        shipping=sum([deal.shipping for deal in deals], Decimal(0)),
        total=sum([deal.total for deal in deals], Decimal(0)),
        records_match=False if False in matches else None if None in matches else True,
        payment=_together(store, purchase.id, deals),
    )
    if len(deals) > 1:
        return result
    (deal,), listed = deals, log.winners[0].opening.list_terms.lines
    own = [one.unit_price_minor for one in listed if one.item == result.item]
    return replace(
        result,
        deal_id=deal.deal_id,
        supplier=deal.supplier,
        list_price=to_decimal(own[0], result.currency) if own else None,
        unit_price=deal.lines[0].unit_price if own else None,
        terms=deal.terms,
        lines=deal.lines[len(own) :],
        conditions=deal.conditions,
        record_hash=deal.record_hash,
        record=deal.record,
    )


def _deal(
    store: Store, purchase_id: str, order: Sequence[Line], log: PurchaseLog, session: SessionLog
) -> DealResult:
    terms, currency = session.ask or session.opening.list_terms, session.opening.currency
    # An interpreter's record is the buyer's own, and is not shown as the supplier's.
    id, matched = purchase_id, None if session.opening.is_plain else session.matched
    if any(line.quantity for line in remainder(order, [terms])):
        id = part_id(id, list(log.sessions).index(session.opening.session_id) + 1)
    own = {line.item: line for line in terms.lines}
    lines = [own[line.item] for line in order if line.item in own]
    return DealResult(
        id,
        session.supplier,
        to_decimal(terms.total_minor, currency),
        tuple(
            [OrderLine(n.item, n.quantity, to_decimal(n.unit_price_minor, currency)) for n in lines]
        ),
        to_decimal(terms.shipping_minor, currency),
        terms.options,
        conditions_of(store, purchase_id, session.opening),
        matched.match if matched else None,
        str(matched.ours["record_hash"]) if matched else None,
        read_payment(store, id),
        matched.ours if matched else None,
        signed=not session.opening.is_plain,
        payee=session.opening.payee or None,
    )


def conditions_of(store: Store, purchase_id: str, opening: Opening) -> tuple[str, ...]:
    """What a person or a plain agent made a deal depend on, in their words. No term holds it."""
    if not opening.is_plain:
        return conversations.conditions(store, purchase_id, opening.supplier.name)
    sale = read_sale(suppliers_journal(store, opening))
    said = [one for spoke in (sale.spoken if sale else ()) for one in spoke.conditions]
    # A sentence that is said again with other figures replaces the earlier one.
    latest = {re.sub(r"[\d.,]+", "", one): one for one in said}
    return tuple(latest.values())[-_MOST_CONDITIONS:]


def _transport_of(purchase: StoredPurchase) -> Transport:
    """A broker's address needs no flag, so the stored one may be just the default."""
    remote = purchase.scenario.remote
    if remote and not remote.directory and all(is_broker_url(one.url) for one in remote.peers):
        return "mqtt"
    return purchase.transport


def _together(store: Store, purchase_id: str, deals: Sequence[DealResult]) -> Payment | None:
    """The deals' payments as one, whose total includes any that has yet to begin."""
    begun = [deal.payment for deal in deals if deal.payment]
    if len(deals) == 1 or not begun:
        return deals[0].payment
    due_minor = sum([one.deal.payable_minor for one in store.ledger.reservations(purchase_id)])
    total, paid = to_decimal(due_minor, USD), sum([one.paid for one in begun], Decimal(0))
    return Payment(
        deal_id=purchase_id,
        supplier=", ".join([deal.supplier for deal in deals]),
        total=total,
        paid=paid,
        status="paid" if paid == total else "partly_paid" if paid else begun[-1].status,
        rail=begun[0].rail,
        parts=sum([one.parts for one in begun]),
        references=tuple([reference for one in begun for reference in one.references]),
        refunded=sum([one.refunded for one in begun], Decimal(0)),
        paid_at=max([one.paid_at for one in begun if one.paid_at], default=None),
        what=describe_goods([line for deal in deals for line in deal.lines], named=True),
    )


def is_held_up(store: Store, purchase_id: str, cause: str) -> bool:
    """Whether it is still open, and lacks only an answer from a supplier."""
    return (cause in OUTAGES or cause == AWAITING_REPLY) and store.is_unfinished(purchase_id)


def _sellers_request(store: Store, log: PurchaseLog) -> Approval | None:
    """Of the suppliers that we host, a winner's request for a person, or one that waits."""
    if won := [one.opening.session_id for one in log.winners]:
        return next(filter(None, map(store.ledger.last_approval, won)), None)
    requests = map(store.ledger.last_approval, log.openings)
    return next((one for one in requests if one and one.status == "pending"), None)


def last_paid_terms(store: Store, opening: Opening) -> Terms | None:
    """The last order between these two parties for this item and currency, with only that line."""
    item = name_key(opening.item)
    query = "SELECT deal_id FROM spend WHERE buyer = ? AND item = ? ORDER BY at DESC, rowid DESC"
    for (id,) in store.database.run(query, opening.buyer.did, item):
        if (order := store.ledger.order(id)) is None or order.written_off:
            continue
        then, terms = order.deal.opening, order.deal.terms
        if (then.supplier.did, then.currency) == (opening.supplier.did, opening.currency):
            return replace(terms, lines=tuple(n for n in terms.lines if name_key(n.item) == item))
    return None


def read_payments(store: Store, *, before: str | None = None, limit: int = 50) -> list[Payment]:
    """Newest first. `before` is the last deal id of the previous page."""
    deal_ids = store.ledger.deals_with_attempts(before=before, limit=limit)
    return [payment for id in deal_ids if (payment := read_payment(store, id)) is not None]


def read_payment(store: Store, deal_id: str) -> Payment | None:
    attempts, order = store.ledger.attempts(deal_id), store.ledger.order(deal_id)
    if not attempts or order is None:
        return None
    return Payment(
        deal_id=deal_id,
        supplier=order.deal.opening.supplier.name,
        total=to_decimal(order.deal.payable_minor, USD),
        paid=to_decimal(order.paid_minor, USD),
        status=payment_status(order, attempts),
        rail=attempts[0].rail,
        parts=max(
            [one.transfer.parts for one in attempts if one.status != "failed"],
            default=attempts[-1].transfer.parts,
        ),
        references=tuple(one.reference for one in attempts if one.reference),
        refunded=to_decimal(order.refunded_minor, USD),
        paid_at=None if order.paid_at is None else timestamp(order.paid_at),
        what=describe_goods(order.deal.terms.lines, named=True),
    )
