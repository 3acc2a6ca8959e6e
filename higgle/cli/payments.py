"""`higgle payments`, `higgle resume` and `higgle reconcile`."""

from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import quietly, say, say_json, say_list, say_table, warn

_RESUMED_FIELDS = ("purchase_id", "outcome", "cause", "detail", "deal_id", "total", "approval_id")


def payments(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List the payments, one for each deal."""
    from higgle.store.purchases import read_payments

    with options.open_store(state) as store:
        found = read_payments(store, limit=-1)[::-1]
    rows = [
        (
            p.deal_id,
            (p.paid_at or "")[:10],
            p.supplier,
            p.what,
            f"{p.total:,}",
            f"{p.paid:,}",
            p.status,
            p.rail,
        )
        for p in found
    ]
    columns = ("deal", "date", "supplier", "for", "total USDC", "paid", "status", "rail")
    say_list(json, found, columns, f"There are no payments in {state}.", rows)


def resume(
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="One purchase. By default, all.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Finish whatever was interrupted, and pay what has fallen due. Nothing is paid twice."""
    import asyncio

    from higgle.operations import notifications
    from higgle.operations.resume import resume_all
    from higgle.world.desk.desk_runner import DeskRunner
    from settlement.orders.life import status

    with options.open_store(state) as store, quietly():
        notifications.configured()
        quotes = asyncio.run(DeskRunner(store).resume_all()) if id is None else []
        for quote in quotes:
            warn(f"{quote.id} was interrupted, and is now {quote.status}.")
        results, sales = asyncio.run(resume_all(store, None if id is None else [id]))
        for sale in sales:
            trouble = sale.trouble.detail if sale.trouble else ""
            warn(f"The sale {sale.id} is now {status(sale, store.clock())}. {trouble}".strip())
        for warning in notifications.warnings(
            asyncio.run(notifications.notify(store, at_once=True))
        ):
            warn(warning)
    if json:
        say_json([{field: getattr(one, field) for field in _RESUMED_FIELDS} for one in results])
    elif results:
        rows = [
            (one.purchase_id, one.outcome, ", ".join([d.supplier for d in one.deals]), one.detail)
            for one in results
        ]
        say_table([("purchase", "outcome", "supplier", "detail"), *rows])
    elif not (quotes or sales):
        say(f"There is nothing to resume in {state}.")
    if any(one.outcome == "failed" for one in results) or any(one.trouble for one in sales):
        raise typer.Exit(1)


def reconcile(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Compare the ledger with the rail and with its own books. Changes nothing."""
    import asyncio

    from higgle.operations.reconcile import reconcile_store

    with options.open_store(state) as store:
        report = asyncio.run(reconcile_store(store))
    if json:
        say_json(report)
    else:
        for one in report.differences:
            say(f"{one.subject}: {one.detail}")
        if report.accounts:
            rows = [
                (f"{a.pending:,}", f"{a.payable:,}", f"{a.posted:,}", a.name)
                for a in report.accounts
            ]
            say_table([("pending", "payable", "posted", "account"), *rows])
        checked = f"Deals checked: {report.deals:,}. Transfers checked: {report.transfers:,}."
        say(f"{checked} Differences: {len(report.differences) or 'none'}.")
    if report.differences:
        raise typer.Exit(1)
