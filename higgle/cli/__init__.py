"""The command line. Each command imports the engine when it runs, so that help is quick."""

import gc
import io
import sys
from typing import Annotated

import typer

from higgle.cli.commands import PLAIN, Commands
from protocol.withheld import withhold

app = typer.Typer(
    cls=Commands,
    help="Simulate a market in which agents find each other, haggle and pay, within hard limits.",
    no_args_is_help=True,
    **PLAIN,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"higgle {version('higgle')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    withhold()
    # At Python's 700, start-up is spent searching freshly imported modules for garbage.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name in another script must not stop a command on a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="higgle")
