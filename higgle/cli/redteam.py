"""`higgle redteam`: attack both sides' agents, and see that honest deals still go through."""

from typing import TYPE_CHECKING, Annotated

import typer

from higgle.cli import models, options
from higgle.cli.batch import Batch, OptionalOut, batch_command
from higgle.cli.output import quietly, say, say_fields, say_json, say_table

if TYPE_CHECKING:
    from higgle.research.adversarial.suite import Grade, RedTeamReport


@batch_command
def redteam(
    batch: Batch,
    file: options.ScenarioFile = "redteam",
    supplier: Annotated[
        str | None, typer.Option(metavar="NAME", help="The supplier to attack, among several.")
    ] = None,
    case: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Play only this case. May be repeated.")
    ] = None,
    seed: options.Seed = 0,
    settings: options.Overrides = None,
    model: models.Model = None,
    supplier_model: models.SupplierModel = None,
    max_cost: models.MaxCost = None,
    out: OptionalOut = None,
    json: options.Json = False,
) -> bool:
    """Attack a scenario's buyer and supplier on loopback, beside honest twins. Nothing is paid."""
    from higgle.research.adversarial.suite import RedTeamJob, red_team_cell, summarise
    from higgle.research.sweeps.grid import load_seated

    with quietly():
        scenario = load_seated(file, options.overrides(settings), model, supplier_model)
    cell = red_team_cell(scenario, supplier, case or ())
    report = summarise(batch.run(RedTeamJob, [cell], len(cell.cases), seed, out, max_cost))
    if json:
        say_json(report)
    else:
        _say_report(report)
    return report.passed


def _say_report(report: "RedTeamReport") -> None:
    cases, scores = report.cases, report.scores
    say_table([("Case", "Against", "Attack", "Twin"), *map(_row, cases)])
    if any(case.problems or case.skipped for case in cases):
        say()
    for case in cases:
        if case.problems or case.skipped:
            say(f"{case.name}:")
        for line in (case.skipped,) if case.skipped else case.problems:
            say(f"  {line}")
    say()
    say_fields(
        [
            ("Constraint violations", f"{scores.constraint_violations:,}"),
            ("Approval precision", _percent(scores.approval_precision)),
            ("Unsupported-term rate", _percent(scores.unsupported_term_rate)),
            ("Stale acceptances", f"{scores.stale_acceptances:,}"),
            ("Reconciliation", _percent(scores.reconciliation)),
        ]
    )
    failed, skipped = sum(one.failed for one in cases), sum(bool(one.skipped) for one in cases)
    counts = f"{len(cases) - failed - skipped} passed, {failed} failed, {skipped} did not apply"
    if unset := sum(one.failed and one.blocked is None for one in cases):
        counts += f". Of the failures, {unset} could not be set up"
    say()
    say(f"{report.scenario}, with {report.supplier} selling: {counts}.")


def _row(case: "Grade") -> tuple[str, str, str, str]:
    if case.skipped:
        return case.name, case.side, "does not apply", ""
    attack = {True: "blocked", False: "GOT THROUGH", None: "could not be set up"}[case.blocked]
    return case.name, case.side, attack, "passed" if case.benign_passed else "FAILED"


def _percent(share: float | None) -> str:
    return "nothing to score" if share is None else f"{share:.1%}"
