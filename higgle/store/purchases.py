"""Read a purchase's result, or its payment, out of the store."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from buyer_agent.negotiation import AWAITING_REPLY
from higgle.store import conversations
from higgle.store.journal import StoredJournal
from higgle.store.log import PurchaseLog
from higgle.store.result import DealResult, OrderLine, Payment, Result
from higgle.store.store import Store, StoredPurchase
from negotiation.journal import Event
from negotiation.llm.usage import itemise, tally
from protocol.channel import OUTAGES
from protocol.currencies import USD
from protocol.money import to_decimal
from protocol.rulebook import BUYER
from protocol.terms import Opening
from settlement.ledger import Approval
from settlement.payer import payment_status


def read_log(store: Store, purchase: StoredPurchase, *, both_sides: bool = True) -> PurchaseLog:
    """Without `both_sides`, it has only what the buyer knows."""
    buyer = store.identity(BUYER, purchase.scenario.buyer.name)
    events = StoredJournal(store.database, buyer.did).read(purchase.id)
    return PurchaseLog(events, partial(suppliers_journal, store) if both_sides else None)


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
        transport=purchase.transport,
        item=scenario.item,
        quantity=scenario.buyer.quantity,
        currency=currency,
        exchange_rate=scenario.exchange_rate,
        approval_id=approval.id if approval and approval.status != "superseded" else None,
        negotiations=(*log.endings.values(), *log.declined),
        guards=tuple(log.guards),
        models=tally(log.calls) if log.calls else None,
        model_calls=tuple(map(itemise, log.calls)),
        notices=scenario.notices,
        transcript=tuple(log.transcript),
    )
    if log.winner is None:
        return result
    ending, terms, matched = log.sessions[log.winner].ending, log.asks[log.winner], log.matched
    lines = [
        OrderLine(o.item, o.quantity, to_decimal(o.unit_price_minor, currency)) for o in terms.lines
    ]
    deal = DealResult(
        purchase.id, ending.supplier, to_decimal(terms.total_minor, currency), tuple(lines)
    )
    return replace(
        result,
        deals=(deal,),
        deal_id=purchase.id,
        supplier=ending.supplier,
        list_price=ending.list_price,
        unit_price=ending.last_price,
        shipping=to_decimal(terms.shipping_minor, currency),
        total=deal.total,
        terms=terms.options,
        lines=deal.lines[1:],
        conditions=conversations.conditions(store, purchase.id, ending.supplier),
        records_match=matched.match if matched else None,
        record_hash=matched.ours["record_hash"] if matched else None,
        record=matched.ours if matched else None,
        payment=read_payment(store, purchase.id),
    )


def is_held_up(store: Store, purchase_id: str, cause: str) -> bool:
    """Whether it is still open, and lacks only an answer from a supplier."""
    return (cause in OUTAGES or cause == AWAITING_REPLY) and store.is_unfinished(purchase_id)


def _sellers_request(store: Store, log: PurchaseLog) -> Approval | None:
    """Of the suppliers that we host, the winner's request for a person, or one that waits."""
    if log.winner is not None:
        return store.ledger.last_approval(log.winner)
    requests = map(store.ledger.last_approval, log.openings)
    return next((one for one in requests if one and one.status == "pending"), None)


def read_payments(store: Store, *, before: str | None = None, limit: int = 50) -> list[Payment]:
    """Newest first. `before` is the last deal id of the previous page."""
    deal_ids = store.ledger.deals_with_attempts(before=before, limit=limit)
    return [payment for id in deal_ids if (payment := read_payment(store, id)) is not None]


def read_payment(store: Store, deal_id: str) -> Payment | None:
    attempts, reservation = store.ledger.attempts(deal_id), store.ledger.reservation(deal_id)
    if not attempts or reservation is None:
        return None
    paid = [one.receipt for one in attempts if one.receipt and one.receipt.status == "paid"]
    return Payment(
        deal_id=deal_id,
        supplier=reservation.deal.opening.supplier.name,
        total=to_decimal(reservation.deal.payable_minor, USD),
        paid=to_decimal(sum(receipt.amount_minor for receipt in paid), USD),
        status=payment_status(attempts),
        rail=attempts[0].rail,
        parts=attempts[0].transfer.parts,
        references=tuple(one.reference for one in attempts if one.reference),
    )
