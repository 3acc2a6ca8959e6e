"""Act on an order, an unfinished purchase or a hold, on a page that first says what will follow.

These pages are not live. A form carries the digest of the sentences that it showed, and nothing is
done unless they are still what it would do. So a typed quantity or amount is read back first.
"""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from urllib.parse import quote

from msgspec import Struct, json
from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from higgle.operations.orders.actions import Instruction, changed, note_of
from higgle.operations.orders.in_doubt import accepted_deals, ways_to_end
from higgle.operations.orders.typed import read_quantity, read_refund
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.orders.ways_out import carry_out
from higgle.operations.waiting.entry import holdings
from higgle.store.holds import hold_of
from higgle.store.log import PurchaseLog
from higgle.store.purchases import read_log
from higgle.store.store import Store
from higgle.web.console.consequences import FINAL, consequences
from higgle.web.console.orders import OrderRow
from higgle.web.console.pages.deal import purchase_at
from higgle.web.console.pages.orders import order_at
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, action, page, redirect, status_of
from negotiation.journal import ALREADY_PAID
from negotiation.text.describe import describe_goods
from protocol.currencies import USD
from protocol.errors import HiggleError, InputError
from protocol.fulfilment import MAX_REASON_CHARACTERS
from protocol.money import format_money
from settlement.orders import life
from settlement.orders.life import Action, NotNow
from settlement.orders.order import Note, Order

# No order has it, so a hold that has just become a sale is not cancelled by mistake.
_NO_REVISION = -1
_CHANGED = "It has changed since you opened the page, so nothing was done. Read it again."
_ONLY: dict[tuple[Action, ...], str] = {
    (): "This purchase is over.",
    ("cancel",): "This purchase has no deal in doubt. It can be cancelled.",
    ("write-off",): "Another copy of this store has paid for it, so it can only be written off.",
}


class Step(Struct, frozen=True):
    """What a page offers to do. With an `obstacle`, it cannot be done at all."""

    action: Action
    label: str
    about: str
    back: str
    obstacle: str | None
    row: OrderRow | None = None
    said: tuple[str, ...] = ()
    revision: int | None = None


def _order_step(visit: Visit) -> Step:
    row, action = order_at(visit), _action_at(visit, life.ACTIONS)
    order, problem = row.order, life.obstacle(row.order, action, row.now)
    goods = describe_goods(order.deal.terms.lines, named=True)
    is_ending = action in ("cancel", "write-off") and visit.store.is_unfinished(
        order.deal.purchase_id
    )
    return Step(
        action,
        row.label(action),
        f"{goods}, {'to' if row.is_sale else 'from'} {row.other}",
        f"/orders/{quote(order.id)}",
        problem and f"This {'sale' if row.is_sale else 'order'} {problem}",
        row,
        ("Its purchase is unfinished, and ends too: nothing more of it is bought.",) * is_ending,
        order.revision,
    )


def _purchase_step(visit: Visit) -> Step:
    store, purchase = visit.store, purchase_at(visit)
    action = _action_at(visit, ("cancel", "write-off"))
    if purchase.id != visit.id:
        raise HTTPException(404, "That is one order of a purchase. Act on it from its own page.")
    log = read_log(store, purchase, both_sides=False)
    ways = ways_to_end(store, purchase.id, log)
    goods = describe_goods(purchase.scenario.order, named=True)
    return Step(
        action,
        "Cancel the purchase" if action == "cancel" else "Write off the purchase",
        f"{goods}, for {purchase.scenario.buyer.name}",
        f"/deals/{purchase.id}",
        None if action in ways else _ONLY[ways],
        said=tuple(_ending(store, purchase.id, log, action)),
    )


def _ending(store: Store, purchase_id: str, log: PurchaseLog, action: Action) -> Iterator[str]:
    for deal in accepted_deals(store, purchase_id):
        total = format_money(deal.terms.total_minor, deal.opening.currency)
        yield (
            f"The deal with {deal.opening.supplier.name}, for {total}, is given up and not paid, "
            "though the supplier may hold you to it."
        )
    if log.finished.cause == ALREADY_PAID:
        yield "What another copy of this store has paid is entered in the books as spent."
    for row in [OrderRow(one, store.clock()) for one in store.orders.of_purchase(purchase_id)]:
        if life.obstacle(row.order, action, row.now) is None:
            yield from [one for one in _preview(row, Instruction(action, "")) if one != FINAL]
        else:
            yield f"The order from {row.other} stands."
    yield "The buyer withdraws from every open negotiation, and nothing more is bought."
    if (held := holdings(store, purchase_id)).budget_minor:
        yield f"{format_money(held.budget_minor, USD)} of budget is freed."
    yield FINAL


def _hold_step(visit: Visit) -> Step:
    if (found := hold_of(visit.store, visit.id)) is None:
        raise HTTPException(404, "There is no such hold now. It was taken, released or has lapsed.")
    buyer, goods = found[0].buyer.name, describe_goods(found[0].list_terms.lines, named=True)
    said = (f"Back on sale: {goods}.", f"If {buyer} then accepts the offer, it may be refused.")
    about = f"{goods}, held for {buyer}"
    return Step("cancel", "Release the hold", about, "/", None, None, (*said, FINAL), _NO_REVISION)


def _action_at(visit: Visit, actions: tuple[Action, ...]) -> Action:
    for one in actions:
        if one == visit.request.path_params["action"]:
            return one
    raise HTTPException(404, "There is no such action.")


def _instruction(visit: Visit, step: Step) -> Instruction:
    form, order = visit.form, step.row.order if step.row else None
    amount = form.get("amount", "").strip() if step.action == "refund" else ""
    return Instruction(
        step.action,
        visit.operator.name,
        form.get("reason", ""),
        step.revision,
        _quantities(visit, order) if order and form and step.action == "receive" else None,
        "final" in form,
        read_refund(order, amount) if order and amount else None,
        step.action == "write-off" and "without_rail" in form,
    )


def _quantities(visit: Visit, order: Order) -> dict[str, int]:
    is_whole, quantities = visit.form.get("empty") == "arrived", {}
    for place, (line, left) in enumerate(
        zip(order.deal.terms.lines, order.outstanding, strict=True)
    ):
        typed = visit.form.get(f"line-{place}", "").strip()
        try:
            quantities[line.item] = read_quantity(typed) if typed else left * is_whole
        except InputError as error:
            raise InputError(f"{line.item}. {error}") from error
    return quantities


def _preview(row: OrderRow, instruction: Instruction) -> list[str]:
    note = Note(row.now, instruction.by, instruction.reason)
    return consequences(row, changed(row.order, instruction, note))


def _said(step: Step, instruction: Instruction) -> list[str]:
    return [*step.said, *(_preview(step.row, instruction) if step.row else ())]


def _digest(said: list[str]) -> str:
    return sha256(json.encode(said)).hexdigest()


def _show(step_at: Callable[[Visit], Step], visit: Visit) -> Response:
    step, said = step_at(visit), []
    if step.obstacle is None:
        try:
            said = _said(step, _instruction(visit, step))
        except InputError as error:
            visit = replace(visit, status=400, problem=visit.problem or str(error))
    return visit.render(
        "acting.html",
        409 if step.obstacle else None,
        step=step,
        said=said,
        digest=_digest(said),
        reason_length=MAX_REASON_CHARACTERS,
        needs_reason=step.action in life.NEEDS_REASON,
    )


def _submit(step_at: Callable[[Visit], Step], visit: Visit) -> Response:
    step = step_at(visit)
    if step.obstacle is not None:
        return _show(step_at, visit)
    try:
        if step.row and visit.form.get("revision") != str(step.revision):
            raise NotNow(_CHANGED)
        instruction = _instruction(visit, step)
        note_of(instruction, visit.store.clock())
        if visit.form.get("digest") == _digest(_said(step, instruction)):
            asyncio.run(carry_out(Upkeep(visit.store), visit.id, instruction))
            return redirect(step.back)
        if step.action not in ("receive", "refund"):
            raise NotNow(_CHANGED)
    except HiggleError as error:
        visit = replace(visit, status=status_of(error), problem=str(error))
    return _show(step_at, visit)


def _routes(path: str, step_at: Callable[[Visit], Step]) -> list[Route]:
    return [
        page(path, partial(_show, step_at), Role.APPROVER),
        action(path, partial(_submit, step_at), Role.APPROVER),
    ]


ROUTES = [
    *_routes("/orders/{id}/{action}", _order_step),
    *_routes("/deals/{id}/{action}", _purchase_step),
    *_routes("/holds/{id}", _hold_step),
]
