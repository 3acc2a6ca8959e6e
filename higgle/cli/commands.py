"""The table of commands. A command's module is imported only when that command is asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from higgle.cli.output import say_json, warn
from protocol.errors import HiggleError, InputError

# For each role, its commands: the function or group in `higgle.cli`, and the line of help.
ROLES = {
    "buyer": {
        "run": ("run.run", "Find suppliers, haggle, and pay the winner."),
        "init": ("scenario.init", "Write a commented scenario to start from."),
        "check": ("scenario.check", "Check a scenario."),
        "peer": ("peer.peer", "Check somebody else's agent, directory or broker."),
        "schema": ("scenario.schema", "Print the JSON Schema of a scenario."),
        "orders": ("orders.app", "Receive, pay, dispute, cancel and export orders."),
        "chat": ("conversations.chat", "Take a person's seat in this terminal."),
        "conversations": ("conversations.app", "List people's negotiations, and make their links."),
        "read-offer": ("read_offer.read_offer", "Show the terms that a message proposes."),
    },
    "operator": {
        "waiting": ("waiting.waiting", "List all that waits, and the ways out."),
        "approvals": ("approvals.app", "Decide on the deals that wait for a person."),
        "payments": ("payments.payments", "List the payments."),
        "resume": ("payments.resume", "Finish what was interrupted, and pay what is due."),
        "reconcile": ("payments.reconcile", "Compare the ledger with the rail."),
        "audit": ("audit.app", "Check and export the audit trail."),
        "verify": ("verify.verify", "Check a transaction record offline."),
        "backup": ("backup.backup", "Copy the state folder to one file."),
        "restore": ("backup.restore", "Make a state folder from a backup."),
        "serve": ("serve.app", "Run the console, the chat or a directory."),
        "operators": ("operators.app", "Say who may sign in to the console."),
    },
    "supplier": {
        "quote": ("quote.quote", "Take a request through the quote desk."),
        "quotes": ("quote.app", "Read, rule on and counter the desk's quotes."),
        "serve": ("serve.app", "Sell to other people's agents, with `serve supplier`."),
    },
    "researcher": {
        "sweep": ("sweep.sweep", "Make many purchases over a grid of values."),
        "tournament": ("tournament.tournament", "Rank buyers against mixes of suppliers."),
        "league": ("league.league", "Rank negotiators, yours too, in both seats."),
        "study": ("study.study", "Run a bundled study."),
        "market": ("market.market", "Run many buyers and suppliers over time."),
        "bias": ("market.bias", "Measure how far buyers favour what comes first."),
        "report": ("report.report", "Write a sweep's or a market's results as a page."),
        "replay": ("replay.replay", "Show one run again, move by move."),
        "exploit": ("exploit.exploit", "Search for the best response to either side."),
        "attack": ("attack.attack", "Set a hostile supplier on a model."),
        "redteam": ("redteam.redteam", "Run the adversarial cases and their benign twins."),
    },
}
COMMANDS = {name: row for commands in ROLES.values() for name, row in commands.items()}

# Rich's help takes longer to import than the rest of start-up, and its tracebacks show locals.
PLAIN: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}


class Commands(TyperGroup):
    """The top-level group. Until a command is asked for, only its name and summary are here."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for role, commands in ROLES.items():
            rows = [(name.ljust(width), summary) for name, (_, summary) in commands.items()]
            with formatter.section(f"Commands for the {role}"):
                formatter.write_dl(rows)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.add_command(_load(args[0]))
        return super().resolve_command(ctx, args)


def _load(name: str) -> Any:
    module, _, attribute = COMMANDS[name][0].partition(".")
    target = getattr(import_module(f"higgle.cli.{module}"), attribute)
    holder = typer.Typer(**PLAIN)
    if isinstance(target, typer.Typer):
        holder.add_typer(target, name=name)
    else:
        holder.command(name)(target)
    loaded = typer.main.get_group(holder).commands[name]
    for command in getattr(loaded, "commands", {name: loaded}).values():
        command.callback = partial(_reporting_errors, command.callback)
    return loaded


def _reporting_errors(command: Callable[..., object], /, **options: object) -> None:
    """Turn an error meant for the user into its message and its exit status."""
    try:
        command(**options)
    except HiggleError as error:
        warn(str(error), "Error")
        if options.get("json"):
            say_json({"error": str(error)})
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from error
