"""What waits for higgle, a rail or another party: purchases, orders, payments and holds."""

from higgle.operations.orders.in_doubt import ways_to_end
from higgle.operations.waiting.entry import Holdings, Waiting, cancelling, holdings
from higgle.store.holds import hold_of
from higgle.store.purchases import read_log
from higgle.store.store import Store
from negotiation.client_seat import AWAITING_CLIENT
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
    why = log.finished.detail
    if store.is_running(id):
        why = "A process is working on it now."
    elif not log.has_stopped:
        why = "It was cut short."
    elif log.finished.outcome == "awaiting_approval":
        status = last_status(store.ledger, id, store.clock())
        next_step = "ends it" if status in REFUSED else "carries it on"
        said = "has expired" if status == "expired" else f"is {status}"
        why = f"Its request for approval {said}, and `higgle resume` {next_step}."
    is_clients = why == AWAITING_CLIENT.detail
    if unpaid := sum([one.is_unpaid for one in store.orders.of_purchase(id)]):
        why += f" Cancelling it also cancels its unpaid orders: {unpaid}."
    commands = [f"higgle orders {one} {id} --reason TEXT" for one in ways_to_end(store, id, log)]
    if not is_clients and (log.finished.cause != ALREADY_PAID or not log.has_stopped):
        commands.insert(0, f"higgle resume {id}")
    return Waiting(
        kind="purchase",
        id=id,
        what=describe_goods(scenario.order, named=True),
        buyer=scenario.buyer.name,
        supplier=", ".join([one.supplier for one in log.winners]),
        whom="MCP client" if is_clients else "operator",
        since=purchase.created_at,
        why=why or log.finished.cause,
        holds=holdings(store, id),
        commands=tuple(commands),
        page=f"/deals/{id}",
        place=place,
    )


def order_wait(store: Store, id: str, place: str) -> Waiting | None:
    now, order = store.clock(), store.orders.get(id)
    if order is None or not (begun := waits.begun(order, now)):
        return None
    opening = order.deal.opening
    return Waiting(
        kind=begun[0].kind,
        id=id,
        what=describe_goods(order.deal.terms.lines, named=True),
        buyer=opening.buyer.name,
        supplier=opening.supplier.name,
        whom="operator",
        since=begun[0].since,
        why=begun[0].why,
        holds=_held_by(order),
        commands=tuple(commands_for(order, begun[0], now)),
        page=f"/orders/{id}",
        place=place,
    )


def commands_for(order: Order, wait: waits.Wait, now: int) -> list[str]:
    """The ways out that the order's state allows just now."""
    resume = f"higgle resume {order.deal.purchase_id}" if order.side is BUYER else "higgle resume"
    commands = []
    for way in wait.ways_out:
        action = "write-off" if way == "write-off --without-rail" else way
        if action == "resume":
            commands.append(resume)
        elif life.obstacle(order, action, now) is None:
            reason = " --reason TEXT" * (action in life.NEEDS_REASON)
            commands.append(f"higgle orders {action} {order.id}{way.removeprefix(action)}{reason}")
    return commands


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
