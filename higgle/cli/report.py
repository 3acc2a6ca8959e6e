"""`higgle report`: a sweep as one page."""

from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say, say_json
from protocol.errors import InputError


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A sweep's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page.  [default: DIR/report.html]")
    ] = None,
    json: options.Json = False,
) -> None:
    """Write a sweep's figures, plots and transcripts as one self-contained HTML page."""
    from higgle.research.report.page import render
    from higgle.research.statistics.sweep_summary import summarise
    from higgle.research.sweeps.results import Results

    out = out or folder / "report.html"
    # A slip of the hand must not put a page in place of a manifest or a scenario.
    if out.suffix.casefold() not in (".html", ".htm"):
        raise InputError(f"--out {out}: give a name that ends in .html.")
    summary = summarise(results := Results(folder))
    page = render(results, summary)
    try:
        out.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}. Name another with --out."
        ) from error
    if json:
        say_json({"report": str(out), **summary.fields()})
    else:
        say(f"Wrote {out}. Open it in a browser.")
        if not summary.complete:
            say(f"The sweep is incomplete. {summary.shortfall}")
