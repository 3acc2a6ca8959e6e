"""The arguments that several commands share."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from protocol.errors import InputError

DEFAULT_STATE = Path(".higgle")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
State = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="HIGGLE_STATE", help="Where deals, approvals and keys are kept."
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same moves.")]
ScenarioFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A scenario file, or a bundled scenario's name.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a key, as in buyer.hard_cap=85."),
]


def state_flag(state: Path) -> str:
    """What a suggested command must end with in order to use the same state folder."""
    return "" if state == DEFAULT_STATE else f" --state {shlex.quote(str(state))}"


def overrides(settings: list[str] | None) -> dict[str, str]:
    pairs = {}
    for setting in settings or ():
        path, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write it as PATH=VALUE, as in buyer.hard_cap=85.")
        pairs[path.strip()] = value
    return pairs
