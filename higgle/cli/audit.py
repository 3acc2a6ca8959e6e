"""`higgle audit`: check and export the audit trail."""

import csv
import sys
import unicodedata
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json
from protocol.errors import HiggleError, InputError
from protocol.text import clean

if TYPE_CHECKING:
    from higgle.store.store import Store

app = typer.Typer(help="Check and export the audit trail.", no_args_is_help=True)

_MAX_PROBLEMS = 100
_COLUMNS = ("number", "time", "kind", "subject", "actor", "detail", "hash")
_FORMULA_SIGNS = ("=", "+", "-", "@")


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
    with options.open_store(state) as store:
        if out is None:
            _write(store, sys.stdout)
            return
        try:
            # Without the byte order mark, Excel misreads every name that is not ASCII.
            with out.open("x", encoding="utf-8-sig", newline="") as file:
                _write(store, file)
        except FileExistsError as error:
            raise InputError(f"{out} already exists. Name a new file.") from error
        except OSError as error:
            raise HiggleError(f"Cannot write {out}: {error.strerror}.") from error


def _write(store: "Store", file: TextIO) -> None:
    from protocol.a2cn import timestamp

    writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for entry in store.audit.entries():
        texts = (entry.kind, entry.subject, entry.actor, entry.detail, entry.hash)
        writer.writerow((entry.number, timestamp(entry.at), *map(_as_text, texts)))


def _as_text(cell: str) -> str:
    """A spreadsheet set to semicolons starts a new cell at each, whatever the quotes say."""
    pieces = clean(cell, len(cell)).split(";")
    return ";".join(f"'{piece}" if _starts_formula(piece) else piece for piece in pieces)


def _starts_formula(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "').startswith(_FORMULA_SIGNS)
