"""`higgle orders`: what has been ordered, or is about to be."""

from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import quietly
from protocol.errors import InputError
from protocol.text import clean

app = typer.Typer(help="End a purchase that is unfinished.", no_args_is_help=True)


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
