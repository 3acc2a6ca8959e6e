"""`higgle report`: a sweep or a market as one page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.runner.folder import Completion


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page.  [default: DIR/report.html]")
    ] = None,
    json: options.Json = False,
) -> None:
    """Write a sweep's or a market's figures and plots as one self-contained HTML page."""
    from higgle.research.runner.folder import command_of

    out = out or folder / "report.html"
    # A slip of the hand must not put a page in place of a manifest or a scenario.
    if out.suffix.casefold() not in (".html", ".htm"):
        raise InputError(f"--out {out}: give a name that ends in .html.")
    kind = "market" if command_of(folder) == "market" else "sweep"
    page, done = _market(folder) if kind == "market" else _sweep(folder)
    try:
        out.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}. Name another with --out."
        ) from error
    if json:
        say_json({"report": str(out), **done.fields()})
    else:
        say(f"Wrote {out}. Open it in a browser.")
        if not done.complete:
            say(f"The {kind} is incomplete. {done.shortfall}")


def _sweep(folder: Path) -> tuple[str, "Completion"]:
    from higgle.research.report.page import render
    from higgle.research.statistics.sweep_summary import summarise
    from higgle.research.sweeps.results import Results

    summary = summarise(results := Results(folder))
    return render(results, summary), summary


def _market(folder: Path) -> tuple[str, "Completion"]:
    from higgle.research.markets.api import MarketResults
    from higgle.research.report.market_page import render

    return render(results := MarketResults(folder)), results.completion()
