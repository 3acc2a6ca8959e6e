"""`higgle backup` and `higgle restore`."""

from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Copy the whole state folder to one file, while other processes go on using it."""
    from higgle.store.backup import back_up
    from higgle.store.store import Store

    with Store.existing(state) as store:
        others = back_up(store.database, state, file)
    if json:
        say_json({"file": str(file), "bytes": file.stat().st_size, "other_files": others})
    else:
        say(f"Backed up {state} to {file}. It holds the secret behind every key: keep it private.")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `higgle backup`.")],
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Make a state folder from a backup."""
    from higgle.store import backup
    from higgle.store.store import Store

    backup.restore(file, state)
    with Store(state) as store:
        unfinished = store.unfinished()
    if json:
        say_json({"state": str(state), "unfinished": unfinished})
    else:
        say(f"Restored {file} to {state}. Unfinished purchases: {len(unfinished) or 'none'}.")
        say(f"To see what was paid since, run: higgle reconcile{options.state_flag(state)}")
