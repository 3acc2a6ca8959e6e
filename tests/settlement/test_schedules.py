from itertools import count

import pytest

from settlement.gate import Gate
from settlement.payer import Payer
from tests.settlement.faults import NETWORK_FAULTS, Faults
from tests.settlement.schedules import Schedule, run_seeds
from tests.settlement.shop import HOUR

pytestmark = pytest.mark.anyio


async def crash_at_every_step(policy, answer, pause):
    endings = []
    for step in count(1):
        faults = Faults(step, crash_at=step)
        finished = await Schedule(faults, policy, answer, [pause]).run()
        if faults.steps < step:
            break
        endings.append((finished.outcome, finished.cause))
    return endings


@pytest.mark.parametrize(
    ("policy", "answer", "pause", "ending"),
    [
        ("one person", "approve", 0, ("settled", "")),
        ("one person", "reject", 0, ("no_deal", "approval_rejected")),
        ("nobody", "approve", 2 * HOUR, ("settled", "")),
    ],
)
async def test_a_crash_at_any_step_leads_to_the_same_ending(policy, answer, pause, ending):
    endings = await crash_at_every_step(policy, answer, pause)
    assert len(endings) > 30
    assert set(endings) == {ending}


async def test_crashes_restores_and_a_bad_network_never_pay_twice_or_lose_a_deal():
    tally = await run_seeds(range(100))
    assert all(
        tally[fault] for fault in (*NETWORK_FAULTS, "crash", "slow deposit", "failed deposit")
    )
    assert tally["restored, paid: settled"] > 25
    assert tally["settled"] > 25


async def test_a_payer_that_does_not_ask_the_rail_pays_twice_after_a_restore(monkeypatch):
    async def nothing(self, deal_id):
        return []

    monkeypatch.setattr(Payer, "_requests", nothing)
    with pytest.raises(AssertionError, match="paid twice"):
        await run_seeds(range(100))


async def test_an_award_that_forgets_a_rejection_asks_about_the_runner_up(monkeypatch):
    monkeypatch.setattr(Gate, "refusal", lambda self, purchase_id, closed: None)
    with pytest.raises(AssertionError):
        await crash_at_every_step("one person", "reject", 0)
