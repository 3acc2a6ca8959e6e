"""The command line. Each command imports the engine when it runs, so that help is quick."""

import io
import sys
from typing import Annotated

import typer

from higgle.cli import (
    approvals,
    attack,
    audit,
    conversations,
    exploit,
    market,
    operators,
    payments,
    quote,
    read_offer,
    redteam,
    replay,
    report,
    run,
    scenario,
    serve,
    study,
    sweep,
    tournament,
    verify,
)
from higgle.cli.output import reports_errors

app = typer.Typer(
    help="Simulate a market in which agents find each other, haggle and pay, within hard limits.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's help takes longer to import than the rest of start-up, and its tracebacks show locals.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

app.command()(reports_errors(run.run))
app.command()(reports_errors(attack.attack))
app.command()(reports_errors(redteam.redteam))
app.command()(reports_errors(scenario.init))
app.command()(reports_errors(scenario.check))
app.command()(reports_errors(scenario.schema))
app.command()(reports_errors(payments.payments))
app.command()(reports_errors(payments.resume))
app.command()(reports_errors(payments.reconcile))
app.command()(reports_errors(verify.verify))
app.command()(reports_errors(sweep.sweep))
app.command()(reports_errors(tournament.tournament))
app.command()(reports_errors(study.study))
app.command()(reports_errors(market.market))
app.command()(reports_errors(report.report))
app.command()(reports_errors(replay.replay))
app.command()(reports_errors(exploit.exploit))
app.command()(reports_errors(read_offer.read_offer))
app.command()(reports_errors(conversations.chat))
app.add_typer(conversations.app, name="conversations")
serve.app.command("chat")(reports_errors(conversations.serve_chat))
app.command()(reports_errors(quote.quote))
app.add_typer(quote.app, name="quotes")
app.add_typer(approvals.app, name="approvals")
app.add_typer(audit.app, name="audit")
app.add_typer(operators.app, name="operators")
app.add_typer(serve.app, name="serve")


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name in another script must not stop a command on a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="higgle")
