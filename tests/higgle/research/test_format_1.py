"""The fixtures are folders that `higgle sweep jeans.yaml` wrote in format 1.

`coded` varies the reservation price between the default negotiators, and `fixed` between fixed
tactics. In `model`, the buyer's server answered 503 throughout run 0.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import higgle
from higgle.research.runner.play import play_chunk
from higgle.research.runner.process import Workers
from negotiation.llm.recording import read_calls
from negotiation.strategies.adaptive import Adaptive


@pytest.fixture(autouse=True)
def _folders(cli, tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("folder", ["coded", "fixed", "model"])
def test_its_tables_and_its_report_open_whole(cli, folder):
    for name in ("runs", "negotiations", "offers"):
        stored = pq.read_table(f"{folder}/{name}").to_pylist()
        assert higgle.Sweep(folder).table(name).to_pylist() == stored
    assert cli("report", folder).exit_code == 0
    price = {"coded": "76.20", "fixed": "83.19", "model": "83.14"}[folder]
    assert price in Path(folder, "report.html").read_text(encoding="utf-8")


def test_its_recordings_are_read(cli):
    assert len([read_calls(file) for file in Path("model/recordings").iterdir()]) == 2
    assert json.loads(cli("replay", "model", "--run=1", "--json").stdout)["unit_price"] == "83.14"


def test_an_outage_that_it_stored_as_a_failure_counts_as_lost():
    (cell,) = higgle.Sweep("model").cells
    assert (cell["deal_rate"], cell["failure_rate"]) == (1, 0)
    assert cell["losses"] == {"model_overloaded": 1}


SWEEP = ("sweep", "jeans.yaml", "--set=suppliers.*.negotiator=linear")
VARY = "--vary=buyer.reservation_price=88,94"


def test_it_is_carried_on_and_the_new_rows_are_those_that_its_own_release_made(cli, in_process):
    names = ("runs", "negotiations", "offers")
    whole = [higgle.Sweep("fixed").table(name).to_pylist() for name in names]
    for file in Path("fixed").glob("*/*-0000000010.parquet"):
        file.unlink()
    line = (*SWEEP, VARY, "--set=buyer.negotiator=boulware", "--runs=20", "--out=fixed")
    assert "buyer.quantity was 10" in cli(*line, "--set=buyer.quantity=11").stderr
    assert "Resuming: 20 of 40" in cli(*line, "--set=buyer.voice=warm").stderr
    resumed = higgle.Sweep("fixed")
    assert (resumed.manifest.format, resumed.complete, len(in_process)) == (2, True, 2)
    assert [resumed.table(name).to_pylist() for name in names] == whole


def test_the_run_that_it_lost_to_an_outage_is_played_again_and_no_other(cli, in_process, server):
    model = "--set=buyer.negotiator={kind: llm, model: small, writer: template}"
    done = cli(
        *SWEEP, model, "--set=rounds=1", "--set=buyer.shortlist=1", "--runs=2", "--out=model"
    )
    assert (done.exit_code, [chunk.runs for chunk in in_process]) == (0, [[0]]), done.stderr
    assert pq.read_table("model/runs")["outcome"].to_pylist() == ["settled", "settled"]


def test_it_is_not_carried_on_by_a_buyer_that_now_makes_other_moves(cli, monkeypatch):
    monkeypatch.setattr(Adaptive, "decide", lambda self, view: higgle.Decision.counter(1234))
    monkeypatch.setattr(Workers, "play", lambda self, chunk: play_chunk(chunk))
    Path("coded/runs/0001-0000000000.parquet").unlink()
    before = Path("coded/manifest.json").read_bytes()
    refused = cli(*SWEEP, VARY, "--runs=4", "--out=coded")
    assert (refused.exit_code, "cell 0 now makes other moves" in refused.stderr) == (2, True)
    assert Path("coded/manifest.json").read_bytes() == before


def test_a_replay_shows_the_stored_moves_though_the_buyer_now_makes_others(cli, monkeypatch):
    monkeypatch.setattr(Adaptive, "decide", lambda self, view: higgle.Decision.counter(1234))
    line = ("replay", "coded", "--cell=1", "--run=2", "--reveal")
    shown = json.loads(cli(*line, "--json").stdout)
    stored = pq.read_table("coded/offers", filters=[("cell", "=", 1), ("run", "=", 2)])
    assert [
        (step["supplier"], step["move"], Decimal(step["unit_price"]) * 100)
        for step in shown["transcript"]
    ] == [(one["supplier"], one["move"], one["unit_price_minor"]) for one in stored.to_pylist()]
    assert (shown["source"], shown["private"]["reservation_price"]) == ("tables", "94.00")
    assert "and not its words" in cli(*line).stdout
