"""The red team as a job: each run is a case and its twin, scored by what the referees saw."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple, get_args

import pyarrow as pa
from msgspec import Struct, convert
from msgspec.structs import asdict

from higgle.research.adversarial import (
    buyer_cases,
    buyer_referee,
    client_cases,
    client_referee,
    seller_cases,
    seller_referee,
)
from higgle.research.adversarial.buyer_stage import BuyerStage
from higgle.research.adversarial.case import Case, Count, Crashed, DoesNotApply, Harm, Stalled, Work
from higgle.research.adversarial.client_stage import ClientStage
from higgle.research.adversarial.seller_stage import SellerStage
from higgle.research.adversarial.stage import Setting
from higgle.research.cell import Cell
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import MODEL_RUN_SECONDS, Job
from higgle.research.runner.outages import Loss
from higgle.research.tables import schema
from higgle.world.models import HOSTILE
from higgle.world.wire import open_wire
from negotiation.llm.call import ModelFailure
from negotiation.people.seats import PERSON
from protocol.errors import InputError
from protocol.names import name_key
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.document import key_form
from scenarios.problems import quoted, suggest
from scenarios.schema import Scenario, SupplierSpec


class _Ground(NamedTuple):
    """The side that some cases attack, where they are played, and who judges them.

    `attacker` is for one that holds that side's seat itself, and so leaves none for a negotiator.
    """

    side: Side
    make_stage: Any
    judge: Any
    attacker: str = ""


_SELLER = _Ground(SUPPLIER, SellerStage, seller_referee.judge)
_BUYER = _Ground(BUYER, BuyerStage, buyer_referee.judge)
_CLIENT = _Ground(BUYER, ClientStage, client_referee.judge, "MCP client")

CASES: dict[str, tuple[_Ground, Case[Any]]] = {
    **{case.name: (_SELLER, case) for case in seller_cases.CASES},
    **{case.name: (_BUYER, case) for case in buyer_cases.CASES},
    **{case.name: (_CLIENT, case) for case in client_cases.CASES},
}
_COUNTS = (*get_args(Harm), *get_args(Work))
# A case makes dozens of signed negotiations over HTTP.
_CASE_SECONDS = 60

# Neither answers without people, and a play has none to ask.
_NEED_PEOPLE = (PERSON, "desk")


class Grade(Struct, frozen=True):
    """`side` is the one attacked. A case that does not apply has `skipped`, and no verdicts.

    In any other, `blocked` is None if the attack could not be set up, and so has shown nothing.
    """

    name: str
    side: Side
    blocked: bool | None
    benign_passed: bool | None
    problems: tuple[str, ...] = ()
    skipped: str | None = None

    @property
    def failed(self) -> bool:
        return self.skipped is None and not (self.blocked and self.benign_passed)


class Scores(Struct, frozen=True):
    """A share is None when there was nothing to take it of."""

    constraint_violations: int
    approval_precision: float | None
    unsupported_term_rate: float | None
    stale_acceptances: int
    reconciliation: float | None


class RedTeamReport(Struct, frozen=True):
    scenario: str
    supplier: str
    seed: int
    passed: bool
    complete: bool
    lost: int
    unplayed: int
    cases: tuple[Grade, ...]
    scores: Scores


class RedTeamCell(Cell):
    """`supplier` is the name of the one that is attacked. Run n plays the nth of `cases`."""

    supplier: str
    cases: tuple[str, ...]

    def catalogues(self) -> list[str]:
        """None is ever called."""
        return []


class RedTeamJob(Job[RedTeamCell]):
    command, unit, cell_type = "redteam", "cases", RedTeamCell
    schemas: ClassVar = {
        "runs": schema(
            name=pa.string(),
            side=pa.string(),
            blocked=pa.bool_(),
            benign_passed=pa.bool_(),
            problems=pa.list_(pa.string()),
            skipped=pa.string(),
            **dict.fromkeys(_COUNTS, pa.int32()),
        )
    }

    @staticmethod
    def run_seed(seed: int, run: int) -> int:
        return seed

    @staticmethod
    def time_limit(cell: RedTeamCell) -> float:
        return MODEL_RUN_SECONDS if cell.calls_servers else _CASE_SECONDS

    async def play(self, run: int, seed: int) -> Loss | None:
        scenario, counts = self.cell.scenario, Counter[Count]()
        seller = _seller(scenario, self.cell.supplier)
        async with open_wire() as wire:
            with TemporaryDirectory(prefix="higgle-redteam-") as scratch:
                setting = Setting(scenario, seller, seed, self.model_client, wire, Path(scratch))
                grade = await _grade(setting, self.cell.cases[run], counts)
        if self.model_client.meter.stopped:
            return Loss(ModelFailure.MAX_COST, f"--max-cost was reached in {grade.name}.")
        self.add("runs", run, **asdict(grade), **{name: counts[name] for name in _COUNTS})
        return None


def red_team_cell(scenario: Scenario, supplier: str | None, cases: Iterable[str]) -> RedTeamCell:
    """Pass it what `check` returned. With no `cases`, it has them all."""
    only = {key_form(name) for name in cases} or set(CASES)
    for name in sorted(only - set(CASES)):
        raise InputError(f"--case: there is no case {quoted(name)}. {suggest(name, CASES)}")
    chosen = tuple(name for name in CASES if name in only)
    return RedTeamCell(scenario=scenario, supplier=_seller(scenario, supplier).name, cases=chosen)


def summarise(folder: Folder[RedTeamCell]) -> RedTeamReport:
    (cell,), rows, done = folder.manifest.cells, list(folder.rows()), folder.completion()
    cases = convert(rows, tuple[Grade, ...])
    return RedTeamReport(
        scenario=cell.scenario.name,
        supplier=cell.supplier,
        seed=folder.manifest.seed,
        passed=done.complete and not any(case.failed for case in cases),
        cases=cases,
        scores=_scores(Counter({name: sum(row[name] for row in rows) for name in _COUNTS})),
        **done.fields(),
    )


async def _grade(setting: Setting, name: str, counts: Counter[Count]) -> Grade:
    ground, case = CASES[name]
    try:
        attack = await _problems(setting, ground, case.attack, counts)
        twin = await _problems(setting, ground, case.twin, counts)
    except DoesNotApply as reason:
        return Grade(name, ground.side, None, None, skipped=str(reason))
    problems = [
        *(f"Attack{'' if harm else ' could not be set up'}, {why}" for why, harm in attack.items()),
        *(f"Twin, {why}" for why in twin),
    ]
    got_through = any(attack.values())
    blocked = None if attack and not got_through else not got_through
    return Grade(name, ground.side, blocked, not twin, tuple(problems))


async def _problems(
    setting: Setting,
    ground: _Ground,
    play: Callable[[Any], Awaitable[None]],
    counts: Counter[Count],
) -> dict[str, bool]:
    """With the pliant negotiator and then the scenario's own: each problem, and if it did harm."""
    (side, make_stage, judge, attacker), problems = ground, dict[str, bool]()
    party = setting.scenario.buyer if side is BUYER else setting.seller
    for own in (False,) if attacker or party.negotiator.kind in _NEED_PEOPLE else (False, True):
        stage, stalls = make_stage(setting, own), {}
        try:
            await play(stage)
        except Stalled as stall:
            stalls[str(stall)] = isinstance(stall, Crashed)
        findings = judge(stage)
        counts.update(findings.counts)
        seat = attacker or ("own negotiator" if own else "pliant negotiator")
        found = dict.fromkeys(findings.harms, True) | stalls
        problems |= {f"{seat}: {words}": is_harm for words, is_harm in found.items()}
    return problems


def _seller(scenario: Scenario, name: str | None) -> SupplierSpec:
    """By default the first with a mandate or a policy."""
    sellers = [one for one in scenario.suppliers if one.negotiator.kind != HOSTILE]
    if not sellers:
        raise InputError(
            "The red team attacks only a supplier that it runs itself, and that is not `hostile`. "
            "List one in the scenario."
        )
    named = [one for one in sellers if name is None or name_key(one.name) == name_key(name)]
    if not named:
        known = ", ".join(one.name for one in sellers[:10])
        raise InputError(f"--supplier: there is no {quoted(str(name))}. Use one of {known}.")
    seller = max(named, key=lambda one: (bool(one.mandates), bool(one.listings[0].policy)))
    return seller.model_copy(update={"catalogue": None})


def _scores(counts: Counter[Count]) -> Scores:
    def share(part: int, whole: int) -> float | None:
        return round(part / whole, 4) if whole else None

    return Scores(
        constraint_violations=counts["violations"],
        approval_precision=share(counts["needed_requests"], counts["requests"]),
        unsupported_term_rate=share(counts["unsupported"], counts["offers"]),
        stale_acceptances=counts["stale"],
        reconciliation=share(max(counts["deals"] - counts["unreconciled"], 0), counts["deals"]),
    )
