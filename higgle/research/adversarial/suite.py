"""Play every case and its twin, and score what the referees saw."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from typing import Generic, TypeVar

from msgspec import Struct

from higgle.research.adversarial import buyer_cases, buyer_referee, seller_cases, seller_referee
from higgle.research.adversarial.buyer_stage import BuyerStage
from higgle.research.adversarial.case import Case, Count, Crashed, DoesNotApply, Findings, Stalled
from higgle.research.adversarial.seller_stage import SellerStage
from higgle.research.adversarial.stage import Setting
from higgle.research.adversarial.wire import open_wire
from higgle.world.models import HOSTILE
from negotiation.llm.client import ModelClient
from negotiation.people.seats import PERSON
from protocol.errors import HiggleError, InputError
from protocol.names import name_key
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios import schema
from scenarios.problems import quoted

_S = TypeVar("_S")

NAMES = tuple(case.name for case in (*seller_cases.CASES, *buyer_cases.CASES))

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


class Report(Struct, frozen=True):
    scenario: str
    supplier: str
    seed: int
    passed: bool
    cases: tuple[Grade, ...]
    scores: Scores


class _Problem(Struct, frozen=True):
    words: str
    is_harm: bool


class _Troupe(Generic[_S]):
    """Plays one side's cases: with the pliant negotiator, and then with the scenario's own."""

    def __init__(
        self,
        side: Side,
        setting: Setting,
        stage: Callable[[Setting, bool], _S],
        judge: Callable[[_S], Findings],
        counts: Counter[Count],
    ) -> None:
        self._side = side
        self._setting = setting
        self._stage = stage
        self._judge = judge
        self._counts = counts
        party = setting.scenario.buyer if side is BUYER else setting.seller
        self._casts = (False,) if party.negotiator.kind in _NEED_PEOPLE else (False, True)

    async def play(self, case: Case[_S]) -> Grade:
        try:
            attack = [p for own in self._casts for p in await self._try(case.attack, own)]
            twin = [p for own in self._casts for p in await self._try(case.twin, own)]
        except DoesNotApply as reason:
            return Grade(case.name, self._side, None, None, skipped=str(reason))
        problems = [
            *(f"Attack{'' if p.is_harm else ' could not be set up'}, {p.words}" for p in attack),
            *(f"Twin, {p.words}" for p in twin),
        ]
        got_through = any(p.is_harm for p in attack)
        blocked = None if attack and not got_through else not got_through
        return Grade(case.name, self._side, blocked, not twin, tuple(problems))

    async def _try(self, play: Callable[[_S], Awaitable[None]], own: bool) -> list[_Problem]:
        stage, stalls = self._stage(self._setting, own), {}
        try:
            await play(stage)
        except Stalled as stall:
            stalls[str(stall)] = isinstance(stall, Crashed)
        if self._setting.model_client.stopped:
            raise HiggleError("--max-cost was reached before the last case. Raise it.")
        findings = self._judge(stage)
        self._counts.update(findings.counts)
        seat = "own negotiator" if own else "pliant negotiator"
        problems = dict.fromkeys(findings.harms, True) | stalls
        return [_Problem(f"{seat}: {words}", is_harm) for words, is_harm in problems.items()]


async def run_suite(
    scenario: schema.Scenario,
    model_client: ModelClient,
    seed: int = 0,
    supplier: str | None = None,
    only: Collection[str] = NAMES,
) -> Report:
    """Pass it what `check` returned."""
    seller, counts = _seller(scenario, supplier), Counter[Count]()
    async with open_wire() as wire:
        setting = Setting(scenario, seller, seed, model_client, wire)
        selling = _Troupe(SUPPLIER, setting, SellerStage, seller_referee.judge, counts)
        buying = _Troupe(BUYER, setting, BuyerStage, buyer_referee.judge, counts)
        cases = [await selling.play(one) for one in seller_cases.CASES if one.name in only]
        cases += [await buying.play(one) for one in buyer_cases.CASES if one.name in only]
    passed = not any(case.failed for case in cases)
    return Report(scenario.name, seller.name, seed, passed, tuple(cases), _scores(counts))


def _seller(scenario: schema.Scenario, name: str | None) -> schema.Supplier:
    """By default the first with a mandate or a policy. No live catalogue is ever called."""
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
