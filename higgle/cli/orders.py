"""`higgle orders`: what has been ordered, or is about to be."""

from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import quietly, say, say_json, say_table, warn
from protocol.errors import InputError
from protocol.text import clean

app = typer.Typer(help="Write a purchase's papers, or cancel it.", no_args_is_help=True)


@app.command()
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


@app.command()
def cancel(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept in the audit trail.")],
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, the only unfinished one.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """End a purchase in which nothing is accepted yet, and free its money and stock."""
    import asyncio

    from higgle.cli import receipt
    from higgle.operations import purchases

    if not (reason := clean(reason)):
        raise InputError("Say why the purchase is cancelled, with --reason.")
    with options.open_store(state) as store:
        ids = store.unfinished() if id is None else [id]
        if len(ids) != 1:
            raise InputError(f"Name a purchase. Unfinished in {state}: {', '.join(ids) or 'none'}.")
        with quietly():
            result = asyncio.run(purchases.cancel(store, ids[0], reason))
        receipt.finish(store, result, json)
