import json
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import higgle
from higgle.world.simulation import Simulation

MOODY = """
import os
from higgle import Decision

class Moody:
    def decide(self, view):
        return Decision.counter(int(os.environ["MOOD"]), why="my secret plan")
"""
ODD = """
from higgle import Decision

class Odd:
    def decide(self, view):
        if view.round == 3:
            raise ValueError("half a pair: \\ud800")
        text = "Our limit is 12.34." if view.round == 1 else "Fine cloth."
        return Decision.counter(view.opening_minor, text, reason="volume", why="\\ud800 why")
"""


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    (folder / "moody.py").write_text(MOODY)
    vary = {"suppliers.0.negotiator": ["mixed", f"{folder}/moody.py:Moody"]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOOD", "9900")
        return higgle.sweep("reverse-auction", vary=vary, runs=12, workers=1, progress=False)


def test_a_run_comes_out_as_it_was_stored(cli, swept):
    row = swept.table("runs", 0).to_pylist()[11]
    shown = json.loads(cli("replay", swept.path, "--run", 11, "--reveal", "--json").stdout)
    assert (shown["seed"], shown["supplier"]) == (row["seed"], row["supplier"])
    assert Decimal(shown["unit_price"]) * 100 == row["unit_price_minor"]
    costs = {one["supplier"]: Decimal(one["cost"]) for one in shown["private"]["suppliers"]}
    assert costs[row["supplier"]] * 100 * 100 == row["winner_cost_minor"]


def test_private_values_show_only_on_request(cli, swept):
    for form in ([], ["--json"]):
        public = cli("replay", swept.path, "--cell", 1, *form).stdout
        private = cli("replay", swept.path, "--cell", 1, "--reveal", *form).stdout
        assert "99.00" in public
        for secret in ("my secret plan", "The clock falls", "reservation"):
            assert secret in private
            assert secret not in public


def test_a_replay_runs_nothing(cli, swept, monkeypatch):
    monkeypatch.setenv("MOOD", "9950")
    monkeypatch.delattr(Simulation, "begin")
    shutil.copytree(swept.path, "theirs", ignore=shutil.ignore_patterns("plugins"))
    shown = cli("replay", "theirs", "--cell", 1, "--reveal").stdout
    assert re.search(r'counter \$99.00 ".*\$99.00.*"\n      privately: my secret plan', shown)


@pytest.mark.parametrize(
    "line",
    [
        ["demo"],
        ["hostile", "--set=buyer.negotiator=adaptive"],
        ["hostile", "--set=rounds=2"],
        ["reverse-auction"],
        ["compressor", "--set=suppliers.0.policy.max_discount=15%", "--set=rounds=3"],
        ["demo", "--set=buyer.target_price=65", "--set=buyer.hard_cap=75"],
        ["demo", "--set=suppliers.0.negotiator=odd.py:Odd", "--set=suppliers.1.stock=1"],
        ["demo", "--set=buyer.negotiator=odd.py:Odd"],
    ],
    ids=" ".join,
)
def test_a_run_is_shown_as_the_stored_purchase_with_its_seed_is(cli, tmp_path, in_process, line):
    (tmp_path / "odd.py").write_text(ODD)
    cli("sweep", *line, "--runs=1", "--out=out")
    swept = json.loads(cli("replay", "out", "--reveal", "--json").stdout)
    bought = cli("run", *line, f"--seed={swept['seed']}", "--transport=local", "--json")
    id = json.loads(bought.stdout)["purchase_id"]
    stored = json.loads(cli("replay", id, "--reveal", "--json").stdout)
    if stored["award"]:
        # A sweep does not work these out.
        stored["award"]["constraint_costs"] = {}
    if stored["outcome"] == "ordered":
        # A sweep has no deliveries to wait for, and pays at once.
        stored |= {"outcome": "settled", "detail": ""}
    assert swept | {"title": ""} == stored | {"title": ""}


def test_a_folder_without_its_journals_still_has_the_prices(cli, swept):
    shutil.copytree(swept.path, "lean", ignore=shutil.ignore_patterns("journals"))
    whole, lean = (json.loads(cli("replay", one, "--json").stdout) for one in (swept.path, "lean"))
    assert (lean["source"], lean["unit_price"]) == ("tables", whole["unit_price"])
    priced = [one for one in whole["transcript"] if one["unit_price"] and not one["binding"]]
    assert lean["transcript"] == [step | {"text": ""} for step in priced]


def test_tables_that_disagree_are_an_error(cli, swept):
    shutil.copytree(swept.path, "mixed")
    first = min(Path("mixed/journals").iterdir())
    table = pq.read_table(first)
    pq.write_table(table.set_column(2, "journal", [["{}"] * len(table)]), first)
    done = cli("replay", "mixed")
    assert (done.exit_code, "disagree about run 0" in done.stderr) == (1, True)


def test_a_stored_purchase_is_read_from_its_journals(cli):
    bought = json.loads(cli("run", "reverse-auction", "--transport", "local", "--json").stdout)
    shown = json.loads(cli("replay", bought["deal_id"], "--reveal", "--json").stdout)
    whys = {(step["sender"], step.pop("why")) for step in shown["transcript"]}
    assert shown["transcript"] == bought["transcript"]
    assert ("supplier", "The clock has passed my cost.") in whys
    assert sorted(one["cost"] for one in shown["private"]["suppliers"])[1] == bought["unit_price"]
    assert cli("replay", "deal_0").exit_code == 2


@pytest.mark.parametrize("option", [["--run", 12], ["--run", -1], ["--cell", 2]])
def test_a_run_or_cell_that_is_not_there_is_bad_input(cli, swept, option):
    result = cli("replay", swept.path, *option)
    assert result.exit_code == 2
    assert f"Give {option[0]} 0 to" in result.stderr


@pytest.mark.parametrize("command", ["replay", "report"])
def test_a_mistyped_folder_is_named_and_nothing_is_made(cli, tmp_path, command):
    done = cli(command, "reslts")
    assert (done.exit_code, "There is no folder" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_mistyped_folder_is_not_taken_for_a_purchase(cli):
    cli("run", "reverse-auction", "--transport", "local")
    assert "There is no folder 'reslts'" in cli("replay", "reslts").stderr
