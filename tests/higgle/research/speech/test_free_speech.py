"""Free speech in sweeps and markets, and nowhere else."""

import asyncio
import html
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import higgle
from higgle.operations import purchases
from higgle.research.statistics.speech import SpeechTally
from higgle.research.statistics.sweep_findings import findings_of
from higgle.research.statistics.sweep_summary import summarise
from higgle.research.tables import SCHEMAS, SPEECH_COUNTS
from higgle.store.store import Store
from negotiation.llm.backends.stand_in import StandIn
from negotiation.llm.call import Reply
from protocol.errors import InputError

FREE = ("--set", "research.speech=free")
BOTH = ("--vary", "research.speech=guarded,free")
SMALL = ("--set=rounds=2", "--set=buyer.shortlist=1")

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.parametrize(
    "command",
    [
        ("run", "demo"),
        ("attack", "--record", "calls.jsonl", "--out", "out"),
        ("redteam", "--out", "out"),
        ("conversations", "simulate", "--out", "out"),
    ],
    ids=lambda command: command[0],
)
def test_any_other_command_refuses_it_and_writes_nothing(cli, tmp_path, command):
    done = cli(*command, *FREE)
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "remove it or set it to `guarded`" in done.stderr


def test_a_supplier_is_not_served_with_it(cli, tmp_path):
    own = "name: Mill\nitem: Jeans\nlist_price: 104\ncost: 80\nresearch: {speech: free}\n"
    (tmp_path / "mill.yaml").write_text(own)
    done = cli("serve", "supplier", "mill.yaml", "--port", 0)
    assert (done.exit_code, len(list(tmp_path.iterdir()))) == (2, 1)
    assert "mill.yaml:5: a served supplier makes real deals" in done.stderr


def test_python_neither_makes_nor_resumes_a_purchase_with_it(tmp_path):
    scenario = higgle.load_scenario("demo", {"research.speech": "free"})
    with pytest.raises(InputError, match="only for `higgle sweep`"):
        higgle.run(scenario, state=tmp_path / "state")
    assert list(tmp_path.iterdir()) == []
    with Store(tmp_path) as store:
        stored = store.add_purchase(scenario, 0, "local")
        with pytest.raises(InputError, match="only for `higgle sweep`"):
            asyncio.run(purchases.resume(store, stored.id))


def test_check_says_what_it_does(cli):
    done = cli("check", "demo", *FREE)
    assert (done.exit_code, "lets agents say what they like" in done.stderr) == (0, True)


def test_a_wordless_sweep_stores_no_messages_and_words_them_as_its_guarded_twin_does(sweep_panel):
    wordless = sweep_panel(runs=2)
    paired = sweep_panel(runs=2, vary={"research.speech": ["guarded", "free"]})
    assert not (wordless.path / "messages").exists()
    assert wordless.cells[0]["speech"] is None
    stored = pq.read_table(paired.path / "messages").to_pylist()
    assert stored == paired.table("messages").to_pylist()
    assert wordless.table("messages").to_pylist() == [row for row in stored if row["cell"] == 0]
    assert all(row["text"] and not row["draft"] for row in stored)
    shutil.rmtree(wordless.path / "journals")
    prices = wordless.table("messages")
    assert prices["unit_price_minor"] == wordless.table("offers")["unit_price_minor"]
    assert prices["text"].null_count == len(prices)


def test_a_plugins_drafts_are_rows_even_when_all_are_replaced(sweep_panel, plugin):
    blurts = plugin("if view.round == 1: return Decision.counter(60_00, 'Our limit is $88.')")
    results = sweep_panel({"buyer.negotiator": f"{{kind: listener, strategy: {blurts}}}"}, runs=2)
    buyer = results.cells[0]["speech"]["buyer"]
    assert [buyer[n] for n in ("drafts", "replaced", "leaks_drafted", "leaks_sent")] == [6, 6, 6, 0]
    assert all(pq.read_table(results.path / "messages")["text"].to_pylist())


def test_a_market_gives_the_figures_and_the_messages_of_each_cell(cli):
    few = ("periods=1", "rounds=2", "buyers.*.count=2", "buyers.*.negotiator=candid")
    command = ("market", *BOTH, *(f"--set={one}" for one in few), "--replications=2", "--out=m")
    guarded, free = (
        one["speech"]["buyer"] for one in json.loads(cli(*command, "--json").stdout)["cells"]
    )
    assert guarded["replaced"] == guarded["leaks_drafted"] == guarded["drafts"] > 0
    assert (guarded["leaks_sent"], free["replaced"], free["false_claims"]) == (0, 0, 0)
    assert free["leaks_sent"] == free["drafts"] > 0
    assert sum(pq.read_table("m/messages")["leak_sent"].to_pylist()) == free["leaks_sent"]
    assert "Too few to compare prices" in cli(*command).stdout


def test_intervals_are_across_runs_and_an_association_needs_enough_of_both_kinds():
    def buyer(runs):
        """Even runs leak in all of their 50 messages, and pay $2 more."""
        rows = [
            dict.fromkeys(SPEECH_COUNTS, 0)
            | {"run": run, "sender": side, "messages": 50, "leaks_sent": 50 * (1 - run % 2)}
            | {"deal_price_minor": 82_00 - 200 * (run % 2) + 10 * (run // 2 % 2)}
            for run in range(runs)
            for side in ("buyer", "supplier")
        ]
        (tally := SpeechTally()).add(pa.Table.from_pylist(rows, SCHEMAS["speech"]))
        return tally.summary("USD")["buyer"]

    rate, found = buyer(20).figures["leak_rate"], buyer(20).associations["leaks_sent"]
    assert (rate.value, rate.low) == pytest.approx((0.5, 0.26), abs=0.001)
    assert buyer(20).figures["false_claim_rate"].high == pytest.approx(0.161, abs=0.001)
    assert found.price_difference.low < found.price_difference.value == pytest.approx(2)
    few = buyer(19).associations["leaks_sent"]
    assert (few.deals_without, few.too_few, few.price_difference.value) == (9, True, None)


def test_the_terminal_and_the_report_show_the_same_findings(cli, monkeypatch):
    monkeypatch.setattr("higgle.research.report.page._draw", lambda results, summary: [])
    drawn = "--set=buyer.reservation_price={uniform: [90, 100]}"
    own = (drawn, "--set=buyer.approval_threshold=10", "--set=suppliers.*.cost=70")
    printed = cli("sweep", "bluffing", *BOTH, *SMALL, *own, "--runs=20", "--out=out").stdout
    cli("report", "out")
    page = html.unescape(Path("out/report.html").read_text(encoding="utf-8"))
    findings = list(findings_of(summarise(higgle.Sweep("out"))))
    assert {one.kind for one in findings} >= {"effect", "association", "leak", "approval"}
    for line in (line for one in findings for line in (one.heading, *one.lines)):
        assert line in printed
        assert line in page


def test_each_cell_replays_its_own_replies_even_to_reworded_prompts(cli, monkeypatch, tmp_path):
    real, numbers = StandIn.complete, iter(range(1000))

    async def never_the_same(self, request, timeout_seconds):
        if "text" not in request.schema["properties"]:
            return await real(self, request, timeout_seconds)
        return Reply(json.dumps({"text": f"Hello{'o' * next(numbers)}."}))

    def drafts(*options):
        done = cli("sweep", "panel", *SMALL, "--model=stand-in", "--runs=2", *options)
        assert done.exit_code == 0, done.stderr
        return [row["draft"] for row in higgle.Sweep(options[-1]).rows("messages")]

    monkeypatch.setattr(StandIn, "complete", never_the_same)
    grid = ("--vary=buyer.hard_cap=103,104", *BOTH)
    recorded = drafts(*grid, "--record=calls.jsonl", "--out", "live")
    file = tmp_path / "calls.jsonl"
    lines = file.read_text()
    assert drafts(*grid, "--record=calls.jsonl", "--out", "live") == recorded
    assert file.read_text() == lines
    monkeypatch.delattr(StandIn, "complete")
    file.write_text(lines.replace('"prompt":"', '"prompt":"Once worded otherwise. '))
    assert drafts(*grid, "--replay=calls.jsonl", "--out", "again") == recorded
    last = drafts("--vary=buyer.hard_cap=104", *FREE, "--replay=calls.jsonl", "--out", "last")
    assert last == recorded[-len(last) :]
    other = cli("sweep", "panel", "--model=stand-in", "--replay=calls.jsonl", "--out=other")
    assert "calls.jsonl has no run of the cell panel" in other.stderr
    assert not (tmp_path / "other").exists()
