"""The arguments that several commands share."""

import getpass
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli.output import warn
from protocol.errors import InputError
from protocol.text import clean
from settlement.rulings import MAX_NAME_CHARACTERS

if TYPE_CHECKING:
    from higgle.store.store import Store

DEFAULT_STATE = Path(".higgle")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
State = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="HIGGLE_STATE", help="Where deals, approvals and keys are kept."
    ),
]
By = Annotated[str, typer.Option(metavar="NAME", help="Who acts. By default, your login name.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept with the ruling.")]
RoleName = Annotated[str, typer.Option(metavar="NAME", help="The role in which you rule.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same moves.")]
ScenarioFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A scenario file, or a bundled scenario's name.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a key, as in buyer.hard_cap=85."),
]


def open_store(state: Path) -> "Store":
    """The store that --state names, which must be there already."""
    from higgle.store.store import Store

    return Store.existing(state)


def state_flag(state: Path) -> str:
    """What a suggested command must end with in order to use the same state folder."""
    return "" if state == DEFAULT_STATE else f" --state {shlex.quote(str(state))}"


def warn_of_new_store(state: Path) -> None:
    """For a service, which may rightly start before the first purchase."""
    from higgle.store.store import require_store

    try:
        require_store(state)
    except InputError as error:
        warn(f"{error} This starts a new, empty one.")


def actor(by: str) -> str:
    """The name that an act is recorded under."""
    if not (name := clean(by, MAX_NAME_CHARACTERS) or login()):
        raise InputError("This account has no login name. Say who acts with --by.")
    return name


def login() -> str:
    """Empty for an account with no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def overrides(settings: list[str] | None) -> dict[str, str]:
    pairs = {}
    for setting in settings or ():
        path, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write it as PATH=VALUE, as in buyer.hard_cap=85.")
        pairs[path.strip()] = value
    return pairs
