"""`higgle backup` and `higgle restore`."""

from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say_result


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Copy the whole state folder to one file, while other processes go on using it."""
    from higgle.store.backup import back_up

    with options.open_store(state) as store:
        others = back_up(store.database, state, file)
    document = {"file": str(file), "bytes": file.stat().st_size, "other_files": others}
    done = f"Backed up {state} to {file}. It holds the secret behind every key: keep it private."
    say_result(json, document, done)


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
    done = f"Restored {file} to {state}. Unfinished purchases: {len(unfinished) or 'none'}."
    advice = f"To see what was paid since, run: higgle reconcile{options.state_flag(state)}"
    say_result(json, {"state": str(state), "unfinished": unfinished}, done, advice)
