"""The fixtures are folders that `higgle sweep jeans.yaml` wrote in format 1.

`coded` varies the reservation price between the default negotiators. In `model`, the buyer's
server answered 503 throughout run 0.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import higgle
from negotiation.llm.recording import read_calls
from negotiation.strategies.adaptive import Adaptive


@pytest.fixture(autouse=True)
def _folders(cli, tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("folder", ["coded", "model"])
def test_its_tables_and_its_report_open_whole(cli, folder):
    for name in ("runs", "negotiations", "offers"):
        stored = pq.read_table(f"{folder}/{name}").to_pylist()
        assert higgle.Sweep(folder).table(name).to_pylist() == stored
    assert cli("report", folder).exit_code == 0
    price = {"coded": "76.20", "model": "83.14"}[folder]
    assert price in Path(folder, "report.html").read_text(encoding="utf-8")


def test_its_recordings_are_read(cli):
    assert len([read_calls(file) for file in Path("model/recordings").iterdir()]) == 2
    assert json.loads(cli("replay", "model", "--run=1", "--json").stdout)["unit_price"] == "83.14"


def test_an_outage_that_it_stored_as_a_failure_counts_as_lost():
    (cell,) = higgle.Sweep("model").cells
    assert (cell["deal_rate"], cell["failure_rate"]) == (1, 0)
    assert cell["losses"] == {"model_overloaded": 1}


def test_it_is_not_carried_on_with_new_rows(cli):
    Path("coded/runs/0001-0000000000.parquet").unlink()
    vary = "--vary=buyer.reservation_price=88,94"
    refused = cli("sweep", "jeans.yaml", vary, "--runs=4", "--out=coded")
    assert (refused.exit_code, "an earlier release" in refused.stderr) == (2, True)
    assert len(higgle.Sweep("coded").table()) == 4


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
    assert "Read from the stored rows" in cli(*line).stdout
