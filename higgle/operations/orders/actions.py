"""What a person does to a stored order. The change is stored first, and then acted on."""

import re
import shlex
from collections.abc import Awaitable, Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from higgle.operations.orders.upkeep import Upkeep
from higgle.world.order_book import keep_stock
from protocol.currencies import USD
from protocol.errors import InputError
from protocol.money import format_money
from protocol.names import name_key
from protocol.rulebook import BUYER
from protocol.text import clean
from settlement.orders import life, waits
from settlement.orders.order import Note, Order
from settlement.orders.reports import digest_of, report_of
from settlement.rails.rail import RailError
from settlement.rulings import MAX_NAME_CHARACTERS, RulingRefused

_FREES = ("cancel", "write-off")
_MOST_NAMES = 5


class Instruction(Struct, frozen=True):
    """One person's action on one order. `revision` is the one that they were shown, if any.

    `quantities` are a delivery's, by item, where "" stands for an order's only one. With none, it
    is all that is outstanding. `amount_minor` is a refund's, in the currency that was paid.
    """

    action: life.Action
    by: str
    reason: str = ""
    revision: int | None = None
    quantities: Mapping[str, int] | None = None
    final: bool = False
    amount_minor: int | None = None
    without_rail: bool = False


async def act(upkeep: Upkeep, id: str, instruction: Instruction) -> Order:
    """The order afterwards. It has a `trouble` if the rail or the supplier did not follow."""
    store, order = upkeep.store, upkeep.find(id)
    if order.side is not BUYER:
        book = upkeep.order_book
        sale = await _apply(upkeep, order.id, instruction, lambda: book.ask_rail(order.id))
        return await book.tend(sale.id) if waits.work_at(sale) == 0 else sale
    async with store.lock(purchase := store.purchase(order.id)):
        await _apply(upkeep, order.id, instruction, lambda: upkeep.withdraw(purchase, order))
        return await upkeep.tend_held(purchase, order.id)


def note_of(instruction: Instruction, now: int) -> Note:
    by, reason = clean(instruction.by, MAX_NAME_CHARACTERS), clean(instruction.reason)
    if not by:
        raise InputError("This needs the name of the person who does it.")
    if instruction.action in life.NEEDS_REASON and not reason:
        raise InputError(f"To {instruction.action.replace('-', ' ')} an order, give a reason.")
    return Note(now, by, reason)


async def _apply(
    upkeep: Upkeep, id: str, instruction: Instruction, ask_rail: Callable[[], Awaitable[None]]
) -> Order:
    """Nothing is freed until the rail has said what is paid, and that no more can be."""
    store, action = upkeep.store, instruction.action
    note, order = note_of(instruction, store.clock()), upkeep.find(id)
    if action in _FREES:
        _check(order, instruction, note.at)
        try:
            await ask_rail()
        except RailError as error:
            if not instruction.without_rail:
                raise unfreed(action, error, _pause(upkeep, id, note)) from error
    with store.database.transaction():
        order = upkeep.find(id)
        if action not in _FREES:
            _check(order, instruction, note.at)
        elif order.underway_minor and not instruction.without_rail:
            raise life.NotNow(f"Nothing was done: a payment of {id} has just begun.")
        store.ledger.save_order(order := changed(order, instruction, note), note.by)
        keep_stock(store, order)
    return order


def _pause(upkeep: Upkeep, id: str, note: Note) -> bool:
    """Whoever tried to end an order does not want it paid as soon as the rail is back."""
    with upkeep.store.database.transaction():
        order = upkeep.find(id)
        if is_ours_to_pay := order.side is BUYER and order.is_unpaid:
            upkeep.store.ledger.save_order(replace(order, paused=order.paused or note), note.by)
    return is_ours_to_pay


def _check(order: Order, instruction: Instruction, now: int) -> None:
    if instruction.revision not in (None, order.revision):
        problem = f"{order.id} has changed since you read it, so nothing was done."
        raise RulingRefused("changed", f"{problem} This is how it stands now.")
    life.check(order, instruction.action, now)


def changed(order: Order, instruction: Instruction, note: Note) -> Order:
    """The order as the instruction would leave it. Nothing is stored."""
    match instruction.action:
        case "receive":
            quantities = _by_line(order, instruction.quantities)
            return life.receive(order, quantities, note, final=instruction.final)
        case "pay":
            return life.advance(order, note)
        case "dispute":
            return life.dispute(order, note)
        case "resolve":
            return life.resolve(order, note, digest_of(report_of(order)))
        case "refund":
            return life.refund(order, instruction.amount_minor, note)
        case "cancel":
            return life.cancel(order, note)
        case "write-off":
            # Asking the rail may have ended the very doubt, and the person's choice still stands.
            order = life.written_off(order, order.written_off or note)
            order = replace(order, is_abandoned=instruction.without_rail)
            if not (order.is_abandoned and order.underway_minor):
                return order
            doubt = (
                f"{format_money(order.underway_minor, USD)} may have been paid, and stays counted."
            )
            return order.with_check(f"{doubt} Write it off again once the rail answers.", note.at)


def _by_line(order: Order, quantities: Mapping[str, int] | None) -> tuple[int, ...]:
    if quantities is None:
        return order.outstanding
    items = [line.item for line in order.deal.terms.lines]
    places = {name_key(item): place for place, item in enumerate(items)}
    names = "; ".join(items[:_MOST_NAMES]) + "; ..." * (len(items) > _MOST_NAMES)
    by_line = [0] * len(items)
    for item, quantity in quantities.items():
        if not item and items[1:]:
            raise InputError(
                f"{order.id} has {len(items):,} lines, so say which arrived, as in "
                f"--line {shlex.quote(f'{items[0]}={quantity}')}. They are: {names}."
            )
        if item and name_key(item) not in places:
            raise InputError(f"{order.id} has no line {item!r}. It has: {names}.")
        by_line[places[name_key(item)] if item else 0] += quantity
    return tuple(by_line)


def unfreed(action: life.Action, error: RailError, is_paused: bool) -> RailError:
    """The rail's own advice is for paying, so it is left out."""
    cause = " ".join(
        [one for one in re.split(r"(?<=\.) ", str(error)) if "higgle resume" not in one]
    )
    then = "Nothing more is paid meanwhile." if is_paused else "It stands meanwhile."
    return RailError(
        f"Nothing was freed, since the rail must first settle what is paid. {cause} {then} "
        f"Run `higgle orders {action}` again, or if the rail is gone, `write-off --without-rail`."
    )
