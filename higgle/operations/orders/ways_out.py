"""Act on an id, whatever it names: an order, a purchase that is unfinished, or a hold on stock."""

from contextlib import nullcontext, suppress

from higgle.operations import purchases
from higgle.operations.orders.actions import Instruction, act, note_of
from higgle.operations.orders.in_doubt import accepted_deals, end_deals
from higgle.operations.orders.upkeep import Upkeep
from higgle.store.holds import release_hold
from higgle.store.result import Result
from higgle.store.store import StoredPurchase
from protocol.errors import HiggleError
from settlement.deal import purchase_id_of
from settlement.orders import life
from settlement.orders.order import Order


async def carry_out(upkeep: Upkeep, id: str, instruction: Instruction) -> Order | Result | None:
    """Gives the order, or the result of a purchase that this ends. For a hold, it gives None."""
    store, action, purchase_id = upkeep.store, instruction.action, purchase_id_of(id)
    note, ends = note_of(instruction, store.clock()), action in ("cancel", "write-off")
    if action == "cancel" and release_hold(store, id, note):
        return None
    if ends and store.is_unfinished(purchase_id):
        await _unbind(upkeep, purchase := store.purchase(purchase_id), id, instruction)
        result = await purchases.run_purchase(store, purchase, cancel=note.reason)
        store.audit.append("operator", purchase_id, note.by, f"Ended the purchase. {note.reason}")
        return result
    is_order = store.orders.get(id) or store.orders.of_purchase(id)
    if ends and not is_order and store.has_purchase(purchase_id):
        # A purchase that ended with no deal may have been paid by a copy that it could not ask.
        if action == "cancel" or not await _end_in_doubt(upkeep, id, instruction):
            raise HiggleError(f"{id} is over, so there is nothing to {action.replace('-', ' ')}.")
        return upkeep.find(id)
    order = await act(upkeep, id, instruction)
    if action == "pay" and order.trouble is None and store.is_unfinished(purchase_id):
        await purchases.resume(store, purchase_id)
    return order


async def _unbind(
    upkeep: Upkeep, purchase: StoredPurchase, id: str, instruction: Instruction
) -> None:
    """End what binds an unfinished purchase: the deal that is named, or all that can be ended."""
    store, action = upkeep.store, instruction.action
    named = [one for one in store.orders.of_purchase(purchase.id) if id in (one.id, purchase.id)]
    is_split = len(store.ledger.reservations(purchase.id)) > 1
    able = [one for one in named if life.obstacle(one, action, store.clock()) is None]
    for order in named if id != purchase.id else able:
        # The rail may say that it is paid after all, which must not keep the others from ending.
        with suppress(life.NotNow) if id == purchase.id and is_split else nullcontext():
            await act(upkeep, order.id, instruction)
    if action == "write-off" or accepted_deals(store, purchase.id):
        count = await _end_in_doubt(upkeep, id, instruction)
        if action == "write-off" and not (able or count or any(one.written_off for one in named)):
            raise life.NotNow(f"{id} has no deal in doubt. `higgle orders cancel {id}` ends it.")


async def _end_in_doubt(upkeep: Upkeep, id: str, instruction: Instruction) -> int:
    async with upkeep.store.lock(purchase := upkeep.store.purchase(id)):
        return await end_deals(upkeep, purchase, id, instruction)
