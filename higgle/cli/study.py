"""`higgle study`: a bundled sweep, or a market that should show a known result, by name."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options, sweep
from higgle.cli.batch import Batch, batch_command
from higgle.cli.output import quietly, say, say_json, say_table
from protocol.errors import InputError

_SWEEP_RUNS = 1000


@batch_command
def study(
    batch: Batch,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Leave it out to list the studies.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go.  [default: study-NAME]")
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(
            "--runs",
            "--replications",
            metavar="N",
            help="Purchases in each cell of a sweep, or replications of a market.",
        ),
    ] = None,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    json: options.Json = False,
) -> None:
    """Run a bundled study, or reproduce a known result. With no name, list them."""
    from higgle.research.studies.bundled import STUDIES
    from higgle.research.studies.known import KNOWN
    from scenarios.problems import quoted, suggest

    questions = {name: one.question for name, one in STUDIES.items()}
    questions |= {name: one.question for name, one in KNOWN.items()}
    if name is None:
        if json:
            say_json(questions)
        else:
            say_table(list(questions.items()))
        return
    if (name := name.lower()) not in questions:
        raise InputError(f"There is no study {quoted(name)}. {suggest(name, questions)}")
    out = out or Path(f"study-{name}")
    if not json:
        say(questions[name])
    play = _known if name in KNOWN else _sweep
    play(batch, name, options.overrides(settings), runs, seed, out, json)
    if not json:
        say()
        say(f"For plots and more: higgle report {shlex.quote(str(out))}")


def _sweep(
    batch: Batch,
    name: str,
    fixed: Mapping[str, object],
    runs: int | None,
    seed: int,
    out: Path,
    json: bool,
) -> None:
    from higgle.research.studies.bundled import STUDIES
    from higgle.research.sweeps.grid import build_cells

    # A key that the user sets, such as their own negotiator, is no longer varied.
    vary = {path: tried for path, tried in STUDIES[name].vary.items() if path not in fixed}
    with quietly():
        cells = build_cells(name, vary, fixed)
    sweep.show(sweep.play(batch, cells, _SWEEP_RUNS if runs is None else runs, seed, out), json)


def _known(
    batch: Batch,
    name: str,
    fixed: Mapping[str, object],
    runs: int | None,
    seed: int,
    out: Path,
    json: bool,
) -> None:
    from higgle.cli.market_figures import say_known
    from higgle.research.markets.job import MarketJob
    from higgle.research.statistics.json_fields import plain
    from higgle.research.studies.known import FIRST_OFFER, FIRST_OFFER_RECORDING, KNOWN

    known = KNOWN[name]
    with quietly():
        cells = known.cells(name, fixed)
    runs = known.replications if runs is None else runs
    replay = FIRST_OFFER_RECORDING if name == FIRST_OFFER else None
    if replay and (fixed or seed or runs > known.replications):
        raise InputError(
            f"This study replays {known.replications} recorded replications of a model. To change "
            f"it, ask a live model with `higgle bias {name}`."
        )
    folder = batch.run_with_models(MarketJob, cells, runs, seed, out, replay=replay)
    if json:
        about = {"study": name, "source": known.source, "control": known.control, "out": str(out)}
        run = {"seed": seed, "replications": runs, **folder.completion().fields()}
        say_json({**about, **run, "findings": plain(known.judge(folder))})
    else:
        say_known(known, folder)
