"""`higgle init`, `check` and `schema`: write, validate and describe a scenario."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from higgle.cli import options
from higgle.cli.output import quietly, say_json, say_result, warn
from protocol.errors import InputError


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("scenario.yaml"),
    example: Annotated[
        Literal["demo", "requisition", "panel", "bluffing"],
        typer.Option("--from", help="One item, a requisition with price lists, or one for sweeps."),
    ] = "demo",
    json: options.Json = False,
) -> None:
    """Write a commented scenario to start from, and beside it the files that it reads."""
    from scenarios.load import bundled_path

    source = bundled_path(example)
    # The demo lets repeated purchases pass the threshold, which a real buyer's file must not.
    lines = source.read_bytes().splitlines(keepends=True)
    contents = {file: b"".join([line for line in lines if b"approval_window_hours" not in line])}
    for table in sorted(source.parent.rglob("*.csv")):
        if (name := table.relative_to(source.parent)).as_posix().encode() in contents[file]:
            contents[file.parent / name] = table.read_bytes()
    if taken := [str(path) for path in contents if os.path.lexists(path)]:
        raise InputError(f"Already there: {', '.join(taken)}. Name another file or folder.")
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as target:
                target.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error
    names, them = [str(path) for path in contents], "them" if len(contents) > 1 else "it"
    news = f"Wrote {', '.join(names)}. Edit {them}, then: higgle run {file}"
    say_result(json, {"file": str(file), "files": names}, news)


def check(
    file: options.ScenarioFile, settings: options.Overrides = None, json: options.Json = False
) -> None:
    """Check a scenario, say who sells its items, and show how its price lists were read.

    Given a URL in place of a file, it checks the agent there, as `higgle peer` does.
    """
    if "://" in file:
        from higgle.cli.peer import peer

        if settings:
            raise InputError(
                "--set is for a scenario. `higgle peer --help` has an agent's options."
            )
        peer(file, json=json)
        return
    import asyncio

    from higgle.cli import checked
    from higgle.operations import preparing
    from higgle.world.checks import check
    from scenarios.load import load_scenario

    with quietly():
        scenario = check(load_scenario(file, options.overrides(settings)))
    sellers, missing = asyncio.run(preparing.sellers(scenario))
    notices = list(filter(None, [*scenario.notices, *missing, preparing.obstacle(scenario, "a2a")]))
    document = checked.document(scenario, sellers)
    if json:
        say_json(document | {"notices": notices})
        return
    for notice in notices:
        warn(notice)
    checked.show(file, scenario.currency, document)


def schema(json: options.Json = False) -> None:
    """Print the JSON Schema of a scenario file, for editors."""
    from scenarios.load import scenario_json_schema

    say_json(scenario_json_schema())
