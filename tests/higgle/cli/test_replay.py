import json
from decimal import Decimal

import pytest

import higgle

MOODY = """
import os
from higgle import Decision

class Moody:
    def decide(self, view):
        return Decision.counter(int(os.environ["MOOD"]), why="my secret plan")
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


def test_private_values_show_only_on_request(cli, swept, monkeypatch):
    monkeypatch.setenv("MOOD", "9900")
    for form in ([], ["--json"]):
        public = cli("replay", swept.path, "--cell", 1, *form).stdout
        private = cli("replay", swept.path, "--cell", 1, "--reveal", *form).stdout
        assert "99.00" in public
        for secret in ("my secret plan", "The clock falls", "reservation"):
            assert secret in private
            assert secret not in public


def test_a_run_that_comes_out_differently_is_refused(cli, swept, monkeypatch):
    monkeypatch.setenv("MOOD", "9950")
    result = cli("replay", swept.path, "--cell", 1)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "was 9900, and is now 9950" in result.stderr


def test_somebody_elses_plugin_is_run_only_on_request(cli, command, tmp_path, monkeypatch):
    theirs = tmp_path / "theirs.py"
    theirs.write_text(f"open('ran', 'w').close()\n{MOODY}")
    monkeypatch.setenv("MOOD", "9900")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "their home"))
    cli("sweep", "panel", f"--set=suppliers.0.negotiator={theirs}:Moody", "--runs=1", "--out=out")
    theirs.unlink()
    assert "Played again" in cli("replay", "out").stdout
    (tmp_path / "ran").unlink()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "our home"))
    assert "99.00" in command("replay", "out").stdout
    assert not (tmp_path / "ran").exists()
    assert "my secret plan" in cli("replay", "out", "--reveal", "--run-plugins").stdout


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
