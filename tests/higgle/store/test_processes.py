"""Real processes on one state folder: racing, killed, and out of disk."""

import asyncio
import json
import multiprocessing
import resource
import sys
import time
from collections import Counter

import pytest

from higgle.operations import purchases, rulings
from higgle.operations.resume import resume_all
from higgle.store.database import StoreError
from higgle.store.purchases import read_payments
from higgle.store.store import Store
from protocol.http.server import serve
from settlement.deal import SharedBudget
from settlement.rails.memory import MemoryRail
from settlement.rails.stripe_kinds import SIMULATOR_FILE
from settlement.rails.stripe_sim.app import Simulator
from settlement.rulings import Ruling
from tests import forked
from tests.settlement.shop import NO_LIMIT, buy, carry_on
from tests.stripe_server import deposits

RIVALS = 20


def race(work, folder, *arguments):
    """Start twenty processes, and let them go at one instant."""
    start = forked.CONTEXT.Barrier(RIVALS)
    rivals = [forked.call(work, start, folder, *arguments) for _ in range(RIVALS)]
    for rival in rivals:
        rival.join()
    assert [rival.exitcode for rival in rivals] == [0] * RIVALS


def approve(start, folder, approval_id):
    with Store(folder) as store:
        start.wait(120)
        by = multiprocessing.current_process().name
        approval = rulings.rule(store, approval_id, Ruling("approve", by))
        assert asyncio.run(purchases.resume(store, approval.deal.id)).outcome == "settled"


def spend(start, folder, budget):
    start.wait(120)
    with Store(folder) as store:
        buy(store, approval_threshold_minor=NO_LIMIT, shared_budget=budget)


def test_twenty_processes_approving_one_deal_make_one_payment(tmp_path):
    with Store(tmp_path) as store:
        waiting = buy(store, quantity=100, approval_threshold_minor=0)
        race(approve, tmp_path, waiting.approval_id)
        assert deposits(tmp_path / SIMULATOR_FILE) == [waiting.total * 100]
        assert len(store.audit.page(kind="ruling")) == 1
        assert list(store.audit.problems()) == []


def test_twenty_purchases_racing_for_one_budget_fill_it_and_never_overspend(tmp_path):
    race(spend, tmp_path, SharedBudget(name="Spring", limit_minor=180_000_00))
    with Store(tmp_path) as store:
        paid = [payment.paid * 100 for payment in read_payments(store)]
        assert 180_000_00 - min(paid) < sum(paid) <= 180_000_00
        assert store.ledger.balance("USD budget spring").committed_minor == sum(paid)
        assert (store.unfinished(), list(store.audit.problems())) == ([], [])


@pytest.mark.anyio
async def test_a_process_killed_while_its_deposit_is_on_the_way_is_resumed(tmp_path, monkeypatch):
    def wait_for_approval():
        with Store(tmp_path) as store:
            return buy(store)

    waiting, now = await asyncio.to_thread(wait_for_approval), [time.time()]
    with (
        Simulator(tmp_path / SIMULATOR_FILE, 1, lambda: now[0]) as stripe,
        Store(tmp_path) as store,
    ):
        async with serve(stripe.app) as url:
            monkeypatch.setenv("HIGGLE_STRIPE_URL", url)
            line = [
                "-m",
                "higgle",
                "approvals",
                "approve",
                waiting.approval_id,
                "--state",
                tmp_path,
            ]
            process = await asyncio.create_subprocess_exec(sys.executable, *line)
            while process.returncode is None and not deposits(tmp_path / SIMULATOR_FILE):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            assert await resume_all(store) == ([], []), "a running purchase was not left alone"
            process.kill()
            assert await process.wait() == -9
            assert [(one.status, one.paid) for one in read_payments(store)] == [("processing", 0)]
            now[0], stripe.processing_seconds = now[0] + 1, 0
            (resumed,), _ = await resume_all(store)
    assert (resumed.outcome, resumed.payment.parts) == ("settled", 3)
    assert sum(deposits(tmp_path / SIMULATOR_FILE)) == waiting.total * 100


def test_a_full_disk_is_a_clear_error_and_resume_finishes_the_purchase(command, cli):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    earlier = json.loads(cli("run", "large-order", "--transport", "local", "--json").stdout)
    done = command("run", "--transport", "local", "--json", preexec_fn=fill_disk)
    assert done.returncode == 1
    assert "Check that the disk has room" in done.stderr
    assert "Traceback" not in done.stderr
    outcomes = {
        one["approval_id"]: one["outcome"] for one in json.loads(cli("resume", "--json").stdout)
    }
    assert outcomes == {earlier["approval_id"]: "awaiting_approval", None: "settled"}
    assert cli("audit", "verify").exit_code == cli("reconcile").exit_code == 0


def test_a_store_that_fills_at_every_page_loses_no_ruling_and_pays_once(store):
    rail, errors, run = MemoryRail(1, 1_000_00), Counter(), store.database.run
    waiting = buy(store)
    rulings.rule(store, waiting.approval_id, Ruling("approve", "first"))
    pages = run("PRAGMA page_count")[0][0]
    while store.unfinished():
        run(f"PRAGMA max_page_count = {pages + errors.total()}")
        try:
            carry_on(store, waiting.purchase_id, rail)
        except StoreError as error:
            errors["disk is full" in str(error)] += 1
    assert errors[True] == errors.total() > 5
    assert sum(one.amount_minor for one in rail.paid.values()) == waiting.total * 100
    assert list(store.audit.problems()) == []
