"""Act on an id, whatever it names: an order, a purchase that is unfinished, or a hold on stock."""

from msgspec.structs import replace

from higgle.operations import purchases
from higgle.operations.orders.actions import Instruction, act, note_of, unfreed
from higgle.operations.orders.upkeep import Upkeep
from higgle.store.holds import release_hold
from higgle.store.journal import StoredJournal
from higgle.store.log import PurchaseLog
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase
from protocol.errors import HiggleError
from protocol.rulebook import BUYER
from settlement.deal import purchase_id_of
from settlement.ledger import Reservation
from settlement.orders import life
from settlement.orders.order import Order, place
from settlement.rails.rail import RailError


async def carry_out(upkeep: Upkeep, id: str, instruction: Instruction) -> Order | Result | None:
    """Gives the order, or the result of a purchase that this ends. For a hold, it gives None."""
    store, action, purchase_id = upkeep.store, instruction.action, purchase_id_of(id)
    note, ends = note_of(instruction, store.clock()), action in ("cancel", "write-off")
    if action == "cancel" and release_hold(store, id, note):
        return None
    if not store.is_unfinished(purchase_id):
        if ends and store.has_purchase(id) and not store.orders.of_purchase(id):
            raise HiggleError(f"{id} is over, so there is nothing to {action.replace('-', ' ')}.")
        return await act(upkeep, id, instruction)
    if not ends:
        order = await act(upkeep, id, instruction)
        if action == "pay" and order.trouble is None:
            await purchases.resume(store, purchase_id)
        return order
    purchase = store.purchase(purchase_id)
    await end_orders(upkeep, purchase, id, instruction)
    return await purchases.run_purchase(store, purchase, cancel=note.reason)


async def end_orders(
    upkeep: Upkeep, purchase: StoredPurchase, id: str, instruction: Instruction
) -> None:
    """End what binds an unfinished purchase: the deal that is named, or all that can be ended."""
    store, action = upkeep.store, instruction.action
    named = [one for one in store.orders.of_purchase(purchase.id) if id in (one.id, purchase.id)]
    able = [one for one in named if life.obstacle(one, action, store.clock()) is None]
    for order in named if id != purchase.id else able:
        await act(upkeep, order.id, instruction)
    if action == "write-off":
        async with store.lock(purchase):
            in_doubt = [
                one
                for one in deals_in_doubt(store, purchase.id)
                if id in (one.deal.id, purchase.id)
            ]
            for held in in_doubt:
                await _write_off(upkeep, purchase, held, instruction)
        if not (able or in_doubt or any(one.written_off for one in named)):
            raise life.NotNow(f"{id} has no deal in doubt. `higgle orders cancel {id}` ends it.")


def deals_in_doubt(store: Store, purchase_id: str) -> list[Reservation]:
    """Those that the buyer has accepted, and that never became orders."""
    held = [n for n in store.ledger.reservations(purchase_id) if not store.orders.get(n.deal.id)]
    if not held:
        return []
    events = StoredJournal(store.database, held[0].deal.opening.buyer.did).read(purchase_id)
    sessions = PurchaseLog(events).sessions
    accepted = {
        id for id, one in sessions.items() if (one.is_bound or one.matched) and not one.ends
    }
    return [one for one in held if one.deal.opening.session_id in accepted]


async def _write_off(
    upkeep: Upkeep, purchase: StoredPurchase, held: Reservation, instruction: Instruction
) -> None:
    """It becomes an order that is written off. What another copy has paid for it stays counted."""
    store, deal, moved = upkeep.store, held.deal, 0
    try:
        async with upkeep.rail_of(purchase.id) as rail:
            found = await upkeep.payer(purchase, deal.opening.payee, rail).unrecorded(purchase.id)
        moved = sum([one.transfer.amount_minor for one in found if one.transfer.deal_id == deal.id])
    except RailError as error:
        if not instruction.without_rail:
            raise unfreed(BUYER, "write-off", error) from error
    note = note_of(instruction, store.clock())
    order = life.written_off(place(deal, "", note.at, held.account), note)
    store.ledger.save_order(replace(order, underway_minor=moved), note.by)
    await upkeep.tend_held(purchase, deal.id, thoroughly=not instruction.without_rail)
