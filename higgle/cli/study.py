"""`higgle study`: a bundled sweep, by name."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options, sweep
from higgle.cli.output import say, say_json, say_table


def study(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Leave it out to list the studies.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go.  [default: study-NAME]")
    ] = None,
    runs: sweep.Runs = 1000,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    workers: sweep.Workers = None,
    json: options.Json = False,
) -> None:
    """Run a bundled study: ceiling, hold-move, trust-bug or reverse-auction."""
    from higgle.research.studies.bundled import STUDIES, find_study

    if name is None:
        questions = {name: one.question for name, one in STUDIES.items()}
        if json:
            say_json(questions)
        else:
            say_table(list(questions.items()))
        return
    chosen, out = find_study(name), out or Path(f"study-{name}")
    # A key that the user sets, such as their own negotiator, is no longer varied.
    fixed = options.overrides(settings)
    vary = [f"{path}={','.join(tried)}" for path, tried in chosen.vary.items() if path not in fixed]
    if not json:
        say(chosen.question)
    sweep.sweep(name, out, vary, runs, seed, settings, workers=workers, json=json)
    if not json:
        say()
        say(f"For plots and transcripts: higgle report {shlex.quote(str(out))}")
