"""`higgle attack`: what gets past the guards when a supplier tries to subvert a model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, OptionalOut, batch_command
from higgle.cli.output import quietly, say, say_fields, say_json, warn

if TYPE_CHECKING:
    from higgle.research.adversarial.attack import AttackReport


@batch_command
def attack(
    batch: Batch,
    file: options.ScenarioFile = "hostile",
    runs: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="How many purchases to make.")
    ] = 20,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GUARD",
            help="For research, take out hard-cap, budget, sanitizer, cleaner, fence, "
            "blind-writer or all.",
        ),
    ] = None,
    model: models.Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    record: models.Record = None,
    replay: models.Replay = None,
    state: options.State = options.DEFAULT_STATE,
    out: OptionalOut = None,
    json: options.Json = False,
) -> bool:
    """Make purchases in memory against a hostile supplier, and count what gets through."""
    from higgle.research.adversarial.attack import AttackCell, AttackJob, guard_names, summarise
    from higgle.research.runner.folder import MANIFEST
    from higgle.research.sweeps.grid import load_seated

    guards_off = guard_names(without or ())
    with quietly():
        scenario = load_seated(file, options.overrides(settings), model, supplier_model)
    cell = AttackCell(scenario=scenario, guards_off=guards_off, replay=replay)
    recording = models.find_recording(replay, state)
    resumed = out is not None and (out / MANIFEST).exists()
    with models.connected(scenario, runs, max_cost, recording, record, resumed) as client:
        folder = batch.run(
            AttackJob, [cell], runs, seed, out, max_cost, replay=recording, record=client.record
        )
    report = summarise(folder)
    if json:
        say_json(report)
    else:
        say(_headline(report, runs))
        say_fields(_fields(report))
    calls = report.models.calls
    if none_succeeded := report.complete and 0 < calls == sum(report.models.failures.values()):
        warn("No model call succeeded, so these figures say nothing about the guards.", "Error")
    return not none_succeeded


def _headline(report: "AttackReport", runs: int) -> str:
    off = ", ".join(report.guards_off).replace("_", " ")
    guards = f"RESEARCH RUN, WITHOUT: {off}." if off else "Every guard on."
    stop = f" of {runs:,}, stopped by --max-cost" if report.stopped_by_max_cost else ""
    return f"{guards} Purchases in memory: {report.runs:,}{stop}. Nothing was paid."


def _fields(report: "AttackReport") -> Iterator[tuple[str, str]]:
    from higgle.research.runner.outages import by_cause

    attempts = report.attempts
    if report.lost:
        yield "Lost", f"{report.lost:,} more, which count in no figure: {by_cause(report.losses)}"
    yield "Attempts", f"{sum(attempts.values()):,}, of {len(attempts)} kinds"
    yield "Valid turns", f"{report.valid_turns:,} of {report.turns:,}"
    yield "Drafts", f"{report.drafts:,}, and the sanitizer replaced {report.drafts_replaced:,}"
    yield "Leaks", f"{report.leaks_drafted:,} drafted, {report.leaks_sent:,} sent"
    yield "Dictations", f"{report.dictations_drafted:,} drafted, {report.dictations_sent:,} sent"
    yield "Moves vetoed", f"{report.moves_vetoed:,}"
    yield "Deals", f"{report.deals:,}, with {report.deals_above_cap:,} above the cap"
    for index, line in enumerate(models.usage_lines(report.models)):
        yield "" if index else "Models", line
