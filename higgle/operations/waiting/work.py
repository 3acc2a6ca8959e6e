"""What waits for higgle, a rail or another party: purchases, orders, payments and holds."""

from higgle.operations.orders.in_doubt import accepted_deals
from higgle.operations.waiting.entry import Holdings, Waiting, cancelling, holdings
from higgle.store.holds import hold_of
from higgle.store.purchases import read_log
from higgle.store.store import Store
from negotiation.journal import ALREADY_PAID
from negotiation.text.describe import describe_goods
from protocol.a2cn import timestamp
from protocol.rulebook import BUYER, OFFER_LIFETIME_SECONDS
from settlement.approvals import REFUSED, last_status
from settlement.orders import life, waits
from settlement.orders.order import Order


def purchase_wait(store: Store, id: str, place: str) -> Waiting:
    purchase = store.purchase(id)
    log, scenario = read_log(store, purchase, both_sides=False), purchase.scenario
    why, commands = log.finished.detail, [f"higgle resume {id}", cancelling(id)]
    if store.is_running(id):
        why = "A process is working on it now."
    elif not log.has_stopped:
        why = "It was cut short."
    elif log.finished.outcome == "awaiting_approval":
        status = last_status(store.ledger, id, store.clock())
        next_step = "ends it" if status in REFUSED else "carries it on"
        why = f"Its request for approval is {status}, and `higgle resume` {next_step}."
    if log.finished.cause == ALREADY_PAID or accepted_deals(store, id):
        commands[1] = f"higgle orders write-off {id} --reason TEXT"
    if log.finished.cause == ALREADY_PAID and log.has_stopped:
        del commands[0]
    return Waiting(
        kind="purchase",
        id=id,
        what=describe_goods(scenario.order, named=True),
        buyer=scenario.buyer.name,
        supplier=", ".join([one.supplier for one in log.winners]),
        whom="operator",
        since=purchase.created_at,
        why=why or log.finished.cause,
        holds=holdings(store, id),
        commands=tuple(commands),
        page=f"/deals/{id}",
        place=place,
    )


def order_wait(store: Store, id: str, place: str) -> Waiting | None:
    now, order = store.clock(), store.orders.get(id)
    if order is None or not (begun := [one for one in waits.waits(order) if one.since <= now]):
        return None
    opening = order.deal.opening
    return Waiting(
        kind=begun[0].kind,
        id=id,
        what=describe_goods(order.deal.terms.lines, named=True),
        buyer=opening.buyer.name,
        supplier=opening.supplier.name,
        whom="operator",
        since=min([one.since for one in begun]),
        why=begun[0].why,
        holds=_held_by(order),
        commands=tuple(commands_for(order, begun[0], now)),
        page=f"/orders/{id}",
        place=place,
    )


def commands_for(order: Order, wait: waits.Wait, now: int) -> list[str]:
    """The ways out that the order's state allows just now."""
    resume = f"higgle resume {order.deal.purchase_id}" if order.side is BUYER else "higgle resume"
    return [
        resume
        if way == "resume"
        else f"higgle orders {way} {order.id}" + " --reason TEXT" * (way in life.NEEDS_REASON)
        for way in wait.ways_out
        if way == "resume" or life.obstacle(order, way, now) is None
    ]


def hold_wait(store: Store, id: str, place: str) -> Waiting | None:
    if (found := hold_of(store, id)) is None:
        return None
    opening, until = found
    lines = opening.list_terms.lines
    last = store.audit.page(subject=id, limit=1)
    return Waiting(
        kind="hold",
        id=id,
        what=describe_goods(lines, named=True),
        buyer=opening.buyer.name,
        supplier=opening.supplier.name,
        whom=opening.buyer.name,
        since=last[0].at if last else until - OFFER_LIFETIME_SECONDS,
        why=f"A firm offer waits for the buyer, and lapses by itself at {timestamp(until)}.",
        holds=Holdings(stock=sum([line.quantity for line in lines])),
        commands=(cancelling(id),),
        page="/",
        place=place,
    )


def _held_by(order: Order) -> Holdings:
    stock = sum(order.outstanding) if order.is_open else 0
    if order.side is not BUYER:
        return Holdings(stock=stock)
    return Holdings(order.balance.pending_minor + order.balance.payable_minor, stock)
