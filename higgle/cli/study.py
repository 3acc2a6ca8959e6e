"""`higgle study`: a bundled sweep, by name."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options, sweep
from higgle.cli.batch import Batch, Runs, batch_command
from higgle.cli.output import quietly, say, say_json, say_table


@batch_command
def study(
    batch: Batch,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Leave it out to list the studies.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go.  [default: study-NAME]")
    ] = None,
    runs: Runs = 1000,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    json: options.Json = False,
) -> None:
    """Run a bundled study: ceiling, hold-move, trust-bug, bluffing or reverse-auction."""
    from higgle.research.studies.bundled import STUDIES, find_study
    from higgle.research.sweeps.grid import build_cells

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
    vary = {path: tried for path, tried in chosen.vary.items() if path not in fixed}
    if not json:
        say(chosen.question)
    with quietly():
        cells = build_cells(name, vary, fixed)
    sweep.show(sweep.play(batch, cells, runs, seed, out), json)
    if not json:
        say()
        say(f"For plots and transcripts: higgle report {shlex.quote(str(out))}")
