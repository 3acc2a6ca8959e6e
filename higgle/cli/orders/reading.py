"""The `higgle orders` commands that change nothing."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json, say_list, say_result, say_table, warn
from protocol.errors import InputError

OrderId = Annotated[str, typer.Argument(metavar="ID", help="From `higgle orders list`.")]
_Search = Annotated[str, typer.Option(metavar="WORDS", help="In an id, a name, an item or a PO.")]
_Status = Annotated[
    str, typer.Option(metavar="NAME", help="Only those in this state, such as due.")
]
_From = Annotated[str, typer.Option("--from", metavar="DAY", help="Ordered on this day or later.")]
_To = Annotated[str, typer.Option("--to", metavar="DAY", help="Ordered on this day or earlier.")]


def list_orders(
    search: _Search = "",
    status: _Status = "",
    first: _From = "",
    last: _To = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """List the orders, oldest first. On a supplier's store, its sales."""
    from higgle.cli.orders.sheet import COLUMNS, row_of
    from higgle.operations.orders.fields import summary
    from higgle.operations.orders.typed import read_filter

    wanted = read_filter(search, status, first, last)
    with options.open_store(state) as store:
        now = store.clock()
        found = [summary(order, now) for order in store.orders.every(wanted)]
    such = " such" * any((search, status, first, last))
    rows = [] if json else [row_of(one) for one in found]
    say_list(json, found, COLUMNS, f"There are no{such} orders in {state}.", rows)


def show(
    id: OrderId, state: options.State = options.DEFAULT_STATE, json: options.Json = False
) -> None:
    """Show one order: its lines, deliveries and payments, and what it waits for."""
    from higgle.cli.orders.sheet import say_order
    from higgle.operations.orders.upkeep import Upkeep

    with options.open_store(state) as store:
        say_order(store, Upkeep(store).find(id), json)


def overview(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """Show what is committed, due and spent, against each budget, in USDC."""
    from higgle.operations.orders import overview
    from protocol.currencies import USD
    from protocol.money import to_decimal

    names = ("limit", "committed", "payable", "spent", "left", "due", "due_soon")
    with options.open_store(state) as store:
        found = [
            {"account": one.account, "name": one.name}
            | {
                name: None if minor is None else to_decimal(minor, USD)
                for name in names
                for minor in [getattr(one, f"{name}_minor")]
            }
            for one in overview.overview(store)
        ]
    if json or not found:
        say_result(json, found, f"Nothing has been bought in {state}.")
        return
    head = ["budget or buyer", *names[:-1], f"due in {overview.SOON_DAYS} days"]
    rows = [
        [str(one["name"]), *["" if one[name] is None else f"{one[name]:,}" for name in names]]
        for one in found
    ]
    say_table([head, *rows], right=range(1, len(head)))


def export(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A new .csv or .xlsx file.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The same as FILE.")] = None,
    format: Annotated[
        Literal["csv", "xlsx"] | None, typer.Option(help="By default, as the file's name ends.")
    ] = None,
    search: _Search = "",
    status: _Status = "",
    first: _From = "",
    last: _To = "",
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Write the orders for the accounts, one row to a line. With no file, print them as CSV."""
    from higgle.operations.orders import export
    from higgle.operations.orders.typed import read_filter
    from higgle.operations.spreadsheets import new_file

    wanted, path = read_filter(search, status, first, last), _one_file(file, out, format)
    is_xlsx = (format or (path.suffix.lower()[1:] if path else "")) == "xlsx"
    with options.open_store(state) as store:
        if path is not None:
            with new_file(path, binary=is_xlsx) as opened:
                count = (export.export_xlsx if is_xlsx else export.export_csv)(
                    store, wanted, opened
                )
            done = f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {path}."
            say_result(json, {"file": str(path), "rows": count}, done)
        elif json:
            rows = export.rows(store, wanted)
            say_json([dict(zip(export.COLUMNS, row, strict=True)) for row in rows])
        else:
            export.export_csv(store, wanted, sys.stdout)


def _one_file(file: Path | None, out: Path | None, format: str | None) -> Path | None:
    if file and out and file != out:
        raise InputError("Name one file, with or without --out.")
    if (path := file or out) is None and format == "xlsx":
        raise InputError("A workbook needs a file, as in `higgle orders export orders.xlsx`.")
    if path and format is None and path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"End {path} with .csv or .xlsx, or say which it is with --format.")
    return path


def papers(
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, the newest purchase.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")] = Path("papers"),
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Write a purchase order for each deal, and the comparison of the bids."""
    from higgle.operations.papers.files import papers_of, save

    with options.open_store(state) as store:
        purchase = store.newest_purchase() if id is None else store.purchase(id)
        saved = [(one, str(save(one, out, warn))) for one in papers_of(store, purchase)]
        is_open = store.is_unfinished(purchase.id)
    if json:
        listed = [
            {"kind": one.kind, "file": file, "deal_id": one.deal_id, "supplier": one.supplier}
            for one, file in saved
        ]
        say_json({"purchase_id": purchase.id, "papers": listed})
        return
    say_table([(file, f"for {one.supplier or 'your own file'}") for one, file in saved])
    if is_open:
        say(
            f"{purchase.id} is unfinished. A deal gets its purchase order once it is accepted, "
            "which is after any approval, and both sides' records match."
        )
    elif len(saved) == 1:
        say(f"{purchase.id} made no deal, so it has no purchase order.")
