"""The `higgle orders` commands that change an order."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.orders.reading import OrderId
from higgle.cli.output import quietly, say_result, warn
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.operations.orders.upkeep import Upkeep
    from settlement.orders.life import Action

_Kept = Annotated[str, typer.Option(metavar="TEXT", help="Kept in the audit trail.")]
_Sent = Annotated[str, typer.Option(metavar="TEXT", help="Kept, and sent to the supplier.")]


def receive(
    id: OrderId,
    quantity: Annotated[
        str | None,
        typer.Option(metavar="N", help="In this delivery. By default, all that is left."),
    ] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM=N", help="One line of a longer order. Repeat it for each."),
    ] = None,
    final: Annotated[bool, typer.Option("--final", help="The rest will not come.")] = False,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Record a delivery. Terms such as net 30 count from it."""
    from higgle.operations.orders.typed import read_quantity

    if quantity is not None and line:
        raise InputError("Give --quantity or --line, and not both.")
    quantities = {} if quantity is None else {"": read_quantity(quantity)}
    for typed in line or ():
        item, _, count = typed.rpartition("=")
        if not item.strip():
            raise InputError(f"--line {typed}: write it as ITEM=N, as in 'Hex nuts=500'.")
        quantities[item] = quantities.get(item, 0) + read_quantity(count)
    with _upkeep(state) as upkeep:
        _do(upkeep, id, "receive", by, json, quantities=quantities or None, final=final)


def pay(
    id: OrderId,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Pay what is owed, before it is due: for what has arrived, or if none has, for it all.

    On a supplier's store, record that an unsigned buyer has paid.
    """
    from higgle.cli.orders.sheet import say_order
    from settlement.orders.life import status

    with _upkeep(state) as upkeep:
        order = upkeep.find(id)
        if status(order, upkeep.store.clock()) == "paid" and not order.owed_minor:
            warn(f"Nothing is owed for {order.id}, so nothing was paid.")
            say_order(upkeep.store, order, json)
        else:
            _do(upkeep, id, "pay", by, json)


def dispute(
    id: OrderId,
    reason: _Sent,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Stop all payment of an order, until `resolve`, `cancel` or `write-off`."""
    with _upkeep(state) as upkeep:
        _do(upkeep, id, "dispute", by, json, reason=reason)


def resolve(
    id: OrderId,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """End a dispute, and drop or decline a request for a refund. What is due is then paid."""
    with _upkeep(state) as upkeep:
        _do(upkeep, id, "resolve", by, json)


def refund(
    id: OrderId,
    amount: Annotated[
        str | None,
        typer.Option(
            metavar="SUM", help="By default, what a short delivery overpaid, or else all."
        ),
    ] = None,
    reason: _Sent = "",
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Ask for money back. On a supplier's store, give it back."""
    from higgle.operations.orders.typed import read_refund

    with _upkeep(state) as upkeep:
        minor = None if amount is None else read_refund(upkeep.find(id), amount)
        _do(upkeep, id, "refund", by, json, reason=reason, amount_minor=minor)


def cancel(
    reason: _Kept,
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, the only unfinished purchase.")
    ] = None,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """End an unfinished purchase, an unpaid order or the rest of one, and free what it held."""
    with _upkeep(state) as upkeep:
        ids = upkeep.store.unfinished() if id is None else [id]
        if len(ids) != 1:
            unfinished = f"Unfinished in {state}: {', '.join(ids) or 'none'}."
            raise InputError(f"Name a purchase or an order. {unfinished}")
        _do(upkeep, ids[0], "cancel", by, json, reason=reason)


def write_off(
    id: OrderId,
    reason: _Kept,
    without_rail: Annotated[
        bool,
        typer.Option(
            "--without-rail", help="If the rail is gone. Transfers in doubt stay counted."
        ),
    ] = False,
    by: options.By = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Close a deal in doubt or in dispute. The rail is asked first, and nothing more is paid."""
    with _upkeep(state) as upkeep:
        _do(upkeep, id, "write-off", by, json, reason=reason, without_rail=without_rail)


@contextmanager
def _upkeep(state: Path) -> Iterator["Upkeep"]:
    """An unusable key is refused first, or what is stored could not be acted on."""
    from higgle.operations.orders.upkeep import Upkeep
    from higgle.world.routing import routes_of

    with options.open_store(state) as store:
        routes_of(store)
        yield Upkeep(store)


def _do(upkeep: "Upkeep", id: str, action: "Action", by: str, json: bool, **more: Any) -> None:
    """Exits with 1 if money that should have moved did not."""
    import asyncio

    from higgle.cli import receipt
    from higgle.cli.orders.sheet import say_order
    from higgle.operations.orders.actions import Instruction
    from higgle.operations.orders.ways_out import carry_out
    from settlement.orders.order import Order

    with quietly():
        done = asyncio.run(carry_out(upkeep, id, Instruction(action, options.actor(by), **more)))
    if done is None:
        say_result(json, {"session_id": id, "released": True}, f"The hold {id} is released.")
    elif not isinstance(done, Order):
        receipt.finish(upkeep.store, done, json)
    else:
        say_order(upkeep.store, done, json)
        is_unpaid = action == "pay" and done.is_void
        if is_unpaid or done.stoppage:
            raise typer.Exit(1)
