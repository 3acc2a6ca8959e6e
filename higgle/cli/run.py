"""`higgle run`: one purchase."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from higgle.cli import approvals, models, options
from higgle.cli.notifying import notify_now, notifying
from higgle.cli.output import is_terminal, quietly, warn
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.store.result import Result
    from higgle.store.store import Store


def run(
    file: options.ScenarioFile = "demo",
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    transport: Annotated[
        Literal["a2a", "mqtt", "a2cn", "local"],
        typer.Option(help="A2A over HTTP or MQTT, A2CN's REST, or memory. The moves are the same."),
    ] = "a2a",
    broker: Annotated[
        str | None, typer.Option(metavar="URL", help="The MQTT broker. By default, a private one.")
    ] = None,
    pace: Annotated[
        float, typer.Option(min=0, max=10, metavar="SECONDS", help="The live view's pause a round.")
    ] = 0.15,
    transcript: Annotated[
        bool, typer.Option("--transcript", help="Print every message, not just the turning points.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Buy it although the same order is still unfinished.")
    ] = False,
    papers: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the purchase orders and the comparison there."),
    ] = None,
    model: models.Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    record: models.Record = None,
    replay: models.Replay = None,
    state: options.State = options.DEFAULT_STATE,
    json: options.Json = False,
) -> None:
    """Find suppliers, haggle with them at once, and pay the winners."""
    import asyncio

    from higgle.cli import receipt
    from higgle.cli.live import watcher
    from higgle.operations import purchases
    from higgle.store.store import Store
    from higgle.world.models import with_models
    from scenarios.load import load_scenario

    if broker is not None:
        if transport != "mqtt":
            raise InputError("--broker is for MQTT. Add --transport mqtt.")
        # It may hold a password, so it is never stored. An approval in this run reads it again.
        os.environ["HIGGLE_BROKER"] = broker
    scenario = with_models(load_scenario(file, options.overrides(settings)), model, supplier_model)
    with quietly():
        scenario = asyncio.run(purchases.prepare(scenario, transport))
        recording = models.find_recording(replay, state)
        models.rehearse(scenario, seed, recording)
    if papers is not None:
        from higgle.operations.papers.files import make_folder

        make_folder(papers)
    for notice in scenario.notices:
        warn(notice)
    connection = models.connected(scenario, 1, max_cost, recording, record)
    with connection as model_client, Store(state) as store, notifying(store):
        watching = nullcontext() if json else watcher(scenario, pace, transcript)
        with _resumable(state), watching as watch, quietly() if json else nullcontext():
            result = asyncio.run(
                purchases.start(
                    store, scenario, seed, transport, watch, model_client, again=again, tell=warn
                )
            )
        model_client.raise_on_miss()
        attended = not json and is_terminal() and sys.stdin.isatty()
        while attended and result.outcome == "awaiting_approval":
            # Whoever is at the terminal may not be the approver, or may have left.
            notify_now(store)
            ruled = approvals.ask(store, result)
            if ruled is None:
                break
            result = ruled
        receipt.finish(store, _with_papers(store, result, papers) if papers else result, json)


def _with_papers(store: "Store", result: "Result", folder: Path) -> "Result":
    """The money has moved, so a paper that cannot be written must not make the run look failed."""
    from msgspec.structs import replace

    from higgle.operations.papers.files import papers_of, save

    papers = papers_of(store, store.purchase(result.purchase_id))
    try:
        return replace(result, papers=tuple([str(save(one, folder, warn)) for one in papers]))
    except InputError as error:
        warn(str(error))
        return result


@contextmanager
def _resumable(state: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        warn(
            f"The purchase stays open in {state}. This command or `higgle resume` would carry it "
            "on, and pay. `higgle orders cancel` ends it."
        )
        raise
