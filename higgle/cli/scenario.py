"""`higgle init`, `check` and `schema`: write, validate and describe a scenario."""

from pathlib import Path
from typing import Annotated

import typer

from higgle.cli import options
from higgle.cli.output import quietly, say_json, say_result, warn
from protocol.errors import InputError


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("scenario.yaml"),
    json: options.Json = False,
) -> None:
    """Write a commented scenario to start from."""
    from scenarios.load import bundled_path

    # The demo lets repeated purchases pass the threshold, which a real buyer's file must not.
    lines = bundled_path("demo").read_bytes().splitlines(keepends=True)
    try:
        with file.open("xb") as target:
            target.writelines(line for line in lines if b"approval_window_hours" not in line)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Name another file.") from error
    say_result(json, {"file": str(file)}, f"Wrote {file}. Edit it, then: higgle run {file}")


def check(
    file: options.ScenarioFile, settings: options.Overrides = None, json: options.Json = False
) -> None:
    """Check a scenario, say who sells its items, and show how its price lists were read."""
    import asyncio

    from higgle.cli import checked
    from higgle.operations import purchases
    from higgle.world.checks import check
    from scenarios.load import load_scenario

    with quietly():
        scenario = check(load_scenario(file, options.overrides(settings)))
    sellers, missing = asyncio.run(purchases.sellers(scenario))
    notices = list(filter(None, [*scenario.notices, *missing, purchases.obstacle(scenario, "a2a")]))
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
