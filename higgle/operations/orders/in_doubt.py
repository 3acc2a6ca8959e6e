"""Deals that never became orders, and cannot just be dropped: accepted, or paid by another copy."""

from collections.abc import Sequence

from msgspec.structs import replace

from higgle.operations.orders.actions import Instruction, note_of, unfreed
from higgle.operations.orders.upkeep import Upkeep
from higgle.store.log import PurchaseLog
from higgle.store.purchases import read_log
from higgle.store.store import Store, StoredPurchase
from negotiation.journal import ALREADY_PAID
from protocol.rulebook import SUPPLIER
from settlement.deal import Deal
from settlement.orders import life
from settlement.orders.order import place
from settlement.payer import Payer, describe_unrecorded
from settlement.rails.rail import PaymentRequest, RailError


def accepted_deals(store: Store, purchase_id: str) -> list[Deal]:
    """Those that the buyer has accepted, and that are not orders."""
    held = [
        n.deal for n in store.ledger.reservations(purchase_id) if not store.orders.get(n.deal.id)
    ]
    if not held:
        return []
    sessions = read_log(store, store.purchase(purchase_id), both_sides=False).sessions
    bound = {id for id, one in sessions.items() if one.matched or (one.is_bound and not one.ends)}
    return [deal for deal in held if deal.opening.session_id in bound]


def ways_to_end(store: Store, purchase_id: str, log: PurchaseLog) -> tuple[life.Action, ...]:
    """The actions that would end a purchase. What another copy has paid cannot be cancelled."""
    if not store.is_unfinished(purchase_id):
        return ()
    if log.finished.cause == ALREADY_PAID:
        return ("write-off",)
    return ("cancel", "write-off") if accepted_deals(store, purchase_id) else ("cancel",)


async def end_deals(
    upkeep: Upkeep, purchase: StoredPurchase, id: str, instruction: Instruction
) -> int:
    """Make ended orders of them, and say how many. Only writing off takes in money that was paid.

    `id` is the purchase's, or that of one of its deals. The caller holds the purchase's lock.
    """
    store = upkeep.store
    deals, moved = (
        {one.id: one for one in accepted_deals(store, purchase.id)},
        list[PaymentRequest](),
    )
    offered = _offered(store, purchase)
    try:
        async with upkeep.rail_of(purchase.id) as rail:
            payer = upkeep.payer(purchase, {one.opening.payee for one in offered}, rail)
            moved = await payer.unrecorded(purchase.id)
            deals |= _paid_for(payer, moved, offered)
    except RailError as error:
        if not instruction.without_rail:
            raise unfreed(instruction.action, error, False) from error
    wanted = [n for n in deals.values() if id in (n.id, purchase.id) and not store.orders.get(n.id)]
    if instruction.action == "cancel" and moved:
        advice = f"Run `higgle resume {purchase.id}`, or `higgle orders write-off {purchase.id}`."
        raise life.NotNow(f"{describe_unrecorded(moved)} So it was not cancelled. {advice}")
    end = life.close if instruction.action == "cancel" else life.written_off
    note, gate = note_of(instruction, store.clock()), upkeep.gate(purchase)
    for deal in wanted:
        paid = sum([one.transfer.amount_minor for one in moved if one.transfer.deal_id == deal.id])
        with store.database.transaction():
            others = [
                n.deal for n in store.ledger.reservations(purchase.id) if n.deal.id != deal.id
            ]
            order = place(deal, "", note.at, gate.admit_paid(deal, others).account)
            store.ledger.save_order(replace(end(order, note), underway_minor=paid))
        await upkeep.tend_held(purchase, deal.id, thoroughly=not instruction.without_rail)
    return len(wanted)


def _offered(store: Store, purchase: StoredPurchase) -> list[Deal]:
    """Every offer that the purchase has had, as a deal with no id."""
    sessions, rate = (
        read_log(store, purchase, both_sides=False).sessions,
        purchase.scenario.exchange_rate,
    )
    return [
        Deal("", one.opening, terms, rate)
        for one in sessions.values()
        for _, terms in one.offers(SUPPLIER)
    ]


def _paid_for(
    payer: Payer, moved: Sequence[PaymentRequest], offered: Sequence[Deal]
) -> dict[str, Deal]:
    found = {}
    for id in {one.transfer.deal_id for one in moved}:
        own = [one for one in moved if one.transfer.deal_id == id]
        for deal in [replace(one, id=id) for one in offered]:
            if all(payer.is_for(one, deal) for one in own):
                found[id] = deal
    return found
