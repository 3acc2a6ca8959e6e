"""`higgle operators`: who may sign in to the console."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import options
from higgle.cli.output import say_list, say_result
from higgle.web.console.roles import read_roles
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.web.console.operators import Operator, Operators

app = typer.Typer(help="Say who may sign in to the console.", no_args_is_help=True)

_Name = Annotated[str, typer.Argument(metavar="NAME", help="Rulings are kept under this name.")]
_Roles = Annotated[
    list[str] | None,
    typer.Option(
        "--role",
        metavar="ROLE",
        help="viewer (the default) or approver. Repeat it for a scenario's approver_roles.",
    ),
]


@app.command()
def add(
    name: _Name,
    roles: _Roles = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Add an operator. The password is asked for, or read from standard input."""
    role, policy_roles = read_roles(roles or ())
    with _operators(state, create=True) as operators:
        name = operators.check_new_name(name)
        _report(*operators.add(name, role, _read_password(), policy_roles), json)


@app.command("list")
def list_(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List the operators and their roles."""
    with _operators(state) as stored:
        operators = stored.all()
    rows = [(one.name, ", ".join(one.roles)) for one in operators]
    empty = f"There are no operators in {state}. Add one with `higgle operators add`."
    say_list(json, [_describe(one) for one in operators], ("name", "roles"), empty, rows)


@app.command()
def password(
    name: _Name, state: options.State = options.DEFAULT_STATE, json: options.Json = False
) -> None:
    """Give an operator a new password, which signs them out."""
    with _operators(state) as operators:
        name = operators.existing(name).name
        _report(*operators.set_password(name, _read_password()), json)


@app.command()
def remove(
    name: _Name, state: options.State = options.DEFAULT_STATE, json: options.Json = False
) -> None:
    """Remove an operator, which signs them out. Their past rulings stand."""
    with _operators(state) as operators:
        _report(*operators.remove(name), json)


@contextmanager
def _operators(state: Path, create: bool = False) -> Iterator["Operators"]:
    from higgle.store.store import Store
    from higgle.web.console.operators import Operators

    with (Store if create else Store.existing)(state) as store:
        yield Operators(store, options.login())


def _read_password() -> str:
    """Never from an argument, which other users and the shell's history can read."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    typed = getpass("Password: ")
    if getpass("Once more: ") != typed:
        raise InputError("The two passwords differ. Nothing was changed.")
    return typed


def _report(operator: "Operator", news: str, json: bool) -> None:
    say_result(json, _describe(operator), news)


def _describe(operator: "Operator") -> dict[str, object]:
    return {"name": operator.name, "roles": operator.roles}
