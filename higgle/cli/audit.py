"""`higgle audit`: check and export the audit trail."""

import sys
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json

app = typer.Typer(help="Check and export the audit trail.", no_args_is_help=True)

_MAX_PROBLEMS = 100
_COLUMNS = ("number", "time", "kind", "subject", "actor", "detail", "hash")


@app.command()
def verify(
    head: Annotated[
        str | None, typer.Option(metavar="HASH", help="An earlier head, which must still be there.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Find any entry that was edited or is missing."""
    with options.open_store(state) as store:
        last = store.audit.head()
        problems = list(islice(store.audit.problems(head), _MAX_PROBLEMS))
    if json:
        summary = {"entries": last.number, "head": last.hash, "problems": problems}
        say_json({"valid": not problems} | summary)
    elif problems:
        for line in ("The audit trail is NOT intact.", *problems):
            say(line)
    else:
        say(f"The audit trail is intact, with {last.number:,} entries.")
        if last.number:
            say(f"Keep its head elsewhere, to check later with --head: {last.hash}")
    if problems:
        raise typer.Exit(1)


@app.command()
def export(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. By default, standard output.")
    ] = None,
    state: options.State = options.DEFAULT_STATE,
) -> None:
    """Write the trail as CSV in which no cell can become a formula."""
    from higgle.operations.spreadsheets import new_file, write_csv
    from protocol.a2cn import timestamp

    with options.open_store(state) as store:
        rows = (
            (one.number, timestamp(one.at), one.kind, one.subject, one.actor, one.detail, one.hash)
            for one in store.audit.entries()
        )
        with nullcontext(sys.stdout) if out is None else new_file(out) as file:
            write_csv(file, _COLUMNS, rows)
