"""What the one runner gives to every batch command."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from higgle import HiggleError
from tests import forked

pytestmark = pytest.mark.usefixtures("forked_workers")

SHORT = "--set=rounds=2"
# A small job for each command, and the option that seats a plugin in it.
COMMANDS = {
    "sweep": (("sweep", "panel", SHORT, "--runs=12"), "--set=buyer.negotiator="),
    "tournament": (("tournament", SHORT, "--runs=6", "--suppliers=linear,holder"), "--buyers="),
    "study": (("study", "ceiling", SHORT, "--runs=2"), "--set=buyer.negotiator="),
    "exploit": (
        ("exploit", SHORT, "--runs=2", "--generations=1", "--candidates=4"),
        "--set=buyer.negotiator=",
    ),
    "market": (
        ("market", SHORT, "--replications=12", "--set=periods=2", "--set=buyers.0.count=1"),
        "--set=buyers.0.negotiator=",
    ),
    "attack": (("attack", SHORT, "--runs=12"), "--set=suppliers.1.negotiator="),
    "simulate": (("conversations", "simulate", "--runs=12"), "--set=buyer.negotiator="),
    "redteam": (
        ("redteam", "--case=accept_twice_at_once", "--case=forge_the_record"),
        "--set=buyer.negotiator=",
    ),
}
each_command = pytest.mark.parametrize(("line", "seat"), COMMANDS.values(), ids=COMMANDS)


@each_command
def test_it_takes_the_shared_options_and_plays_only_what_its_folder_lacks(
    cli, in_process, line, seat
):
    line = (*line, f"{seat}linear", "--out=out", "--workers=2", "--timeout=90", "--json")
    whole = cli(*line)
    assert json.loads(whole.stdout)["complete"]
    last = max(Path("out").rglob("runs/*.parquet"))
    forgotten = pq.read_table(last)["run"].to_pylist()
    last.unlink()
    in_process.clear()
    resumed = cli(*line)
    assert (resumed.stdout, "Resuming" in resumed.stderr) == (whole.stdout, True)
    assert [(list(one.runs), one.timeout_seconds) for one in in_process] == [(forgotten, 90)]
    assert "its seed is 0" in cli(*line, "--seed=1").stderr or "exploit" in line
    assert "Leave out --workers" in cli(*line, "--scheduler=tcp://127.0.0.1:1").stderr


@each_command
def test_a_plugin_that_raises_or_will_not_import_is_named(cli, in_process, plugin, line, seat):
    broken = plugin("raise ValueError('oops')")
    said = cli(*line, seat + broken, "--out=out").output
    assert "ValueError: oops" in said
    assert f"in {broken}" in said
    Path("lacking.py").write_text("import no_such_library")
    refused = cli(*line, f"{seat}lacking.py:Mine", "--out=other")
    assert (refused.exit_code, Path("other").exists()) == (2, False)
    assert "lacking.py:Mine: No module named 'no_such_library'" in refused.stderr


@pytest.mark.parametrize(
    ("name", "one_run"),
    [("market", "--replications=1"), ("attack", "--runs=1"), ("simulate", "--runs=1")],
)
def test_a_plugin_that_hangs_is_named_and_its_run_is_lost(cli, plugin, name, one_run):
    (line, seat), stuck = COMMANDS[name], plugin("time.sleep(99)")
    done = cli(*line, one_run, seat + stuck, "--timeout=1", "--json")
    assert (done.exit_code, json.loads(done.stdout)["lost"]) == (1, 1)
    assert "1 were lost (1 timeout)" in done.stderr
    assert stuck.removesuffix(":Mine") in done.stderr


def test_a_red_team_that_lost_a_case_to_a_plugin_does_not_pass(cli, plugin):
    exits = plugin("os._exit(7)")
    done = cli("redteam", "--case=forge_the_record", f"--set=buyer.negotiator={exits}", "--json")
    assert (done.exit_code, json.loads(done.stdout)["passed"]) == (1, False)
    assert f"status 7, with {exits.removesuffix(':Mine')} playing" in done.stderr


def test_a_folder_is_refused_to_another_command_and_to_other_options(cli, in_process):
    attack, market = (COMMANDS[name][0] for name in ("attack", "market"))
    assert cli(*attack, "--out=a").exit_code == cli(*market, "--out=m").exit_code == 0
    assert (
        "results of `higgle attack`, and not of `higgle market`" in cli(*market, "--out=a").stderr
    )
    assert "results of `higgle attack`" in cli("report", "a").stderr
    assert "guards_off was a list of 0" in cli(*attack, "--out=a", "--without=fence").stderr
    assert "periods was 2, and is now 3" in cli(*market, "--out=m", "--set=periods=3").stderr
    assert cli(*market, "--out=m", "--timeout=500").exit_code == 0


def test_a_market_plays_a_desk_file_as_it_was_at_the_start(cli, in_process):
    Path("desk.yaml").write_text("valid_days: 30\n")
    line = (*COMMANDS["market"][0], "--set=suppliers.0.negotiator={kind: desk, file: desk.yaml}")
    sound = cli(*line)
    in_process.before = lambda chunk: Path("desk.yaml").unlink(missing_ok=True)
    assert (sound.exit_code, cli(*line).stdout) == (0, sound.stdout)


@pytest.mark.parametrize(("name", "workers"), [("attack", 3), ("redteam", 1), ("sweep", None)])
def test_a_model_on_a_server_sets_the_default_number_of_workers(
    cli, server, monkeypatch, name, workers
):
    def stop(size):
        raise HiggleError(f"It asked for {size}.")

    monkeypatch.setattr("higgle.research.runner.batch.local_pool", stop)
    model = "--set=buyer.negotiator={kind: llm, model: small, concurrency: 3}"
    assert f"It asked for {workers}." in cli(*COMMANDS[name][0], model, "--out=o").stderr


def test_an_installed_negotiator_is_one_of_the_inputs(cli, in_process, plugin, monkeypatch):
    plugin("pass", "acme_installed")
    Path("acme-1.dist-info").mkdir()
    Path("acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    entry = "[higgle.negotiators]\nacme = acme_installed:Mine"
    Path("acme-1.dist-info/entry_points.txt").write_text(entry)
    monkeypatch.syspath_prepend(Path.cwd())
    line = (*COMMANDS["market"][0], "--set=buyers.0.negotiator=acme", "--out=out")
    assert cli(*line).exit_code == 0
    plugin("return Decision.walk_away()", "acme_installed")
    assert "acme_installed has changed" in cli(*line).stderr


def test_an_attacks_recording_replays_in_workers_and_a_new_prompt_is_told_once(cli):
    line = ("attack", SHORT, "--runs=22", "--json")
    played = json.loads(cli(*line, "--workers=1", "--record=calls.jsonl").stdout)
    calls = Path("calls.jsonl").read_text()
    assert calls.count("\n") == played["models"]["calls"]
    Path("calls.jsonl").write_text(calls.replace('"system":"', '"system":"Be bold. '))
    done = forked.run(*line, "--workers=2", "--replay=calls.jsonl")
    replayed = json.loads(done.stdout)
    assert replayed == played | {"models": played["models"] | {"replayed": True}}
    assert done.stderr.count("The prompts differ") == 1


def test_the_figures_are_those_of_the_first_release_for_the_same_seed(cli, in_process):
    def found(*line):
        return json.loads(cli(*line, "--json").stdout)

    rival = "--set=suppliers.1.negotiator=linear"
    buyer = "--set=buyer.negotiator=linear"
    vendors = found("conversations", "simulate", "--runs=30", "--seed=2", buyer, rival)
    assert vendors["escalations"] == {"deadlock": 5, "asked": 2, "outside_mandate": 1}
    assert vendors["value_gained"]["value"] == pytest.approx(1147.181818)


def test_without_a_folder_a_stop_says_so_and_leaves_no_file(cli, in_process, monkeypatch, tmp_path):
    def interrupt(chunk):
        raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    in_process.before = interrupt
    stopped = cli(*COMMANDS["attack"][0])
    assert (stopped.exit_code, list(tmp_path.iterdir())) == (130, [])
    assert "nothing was kept. With --out DIR" in stopped.stderr
