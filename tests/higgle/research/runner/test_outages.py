"""Runs lost to an outage are shown as lost, count in no figure, and are played again."""

import json
import shutil
import signal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import higgle
from higgle.research.sweeps.job import run_seed
from protocol.seeds import derive_seed
from tests.model_server import DROPS, HANGS, Fails, Says, model_server

pytestmark = pytest.mark.usefixtures("forked_workers")

TABLES = ("runs", "negotiations", "offers")
SMALL = ("panel", "--set=rounds=1", "--set=buyer.shortlist=1")
MODEL = "{kind: llm, model: small, writer: template}"
# In some runs it reads the file `down`, and fails at each look-up whose number is listed there.
CATALOGUE = """
import random
from pathlib import Path

class Stock:
    asked = 0
    def look_up(self, item):
        self.asked += 1
        if self.asked == 1:
            self.unlucky = random.random() < 0.4
        if self.unlucky and str(self.asked) in Path("down").read_text().split():
            raise ConnectionError("no route")
        return {}
"""


def document(done, status):
    assert done.exit_code == status, done.output
    return json.loads(done.stdout)


def rows(folder, name):
    return pq.read_table(Path(folder, name)).to_pylist()


@pytest.fixture
def flaky(cli, in_process):
    """The options of a sweep whose first supplier has a catalogue that is down in some runs."""
    Path("stock.py").write_text(CATALOGUE)
    Path("down").write_text("1")
    always_wins = ("suppliers.0.cost=60", "suppliers.*.negotiator=conceder", "rounds=2")
    settings = ("suppliers.0.catalogue=stock.py:Stock", "buyer.negotiator=linear", *always_wins)
    return [f"--set={one}" for one in settings]


@pytest.mark.parametrize(
    ("down", "wait_hours"),
    [("1", 72), ("2", 72), ("2", 0), ("3 4 5 6", 72)],
    ids=["at the opening", "at an offer", "with no patience", "at the acceptance"],
)
def test_runs_lost_to_a_catalogue_are_played_again_and_give_the_tables_of_a_sound_sweep(
    cli, flaky, in_process, down, wait_hours
):
    line = ("sweep", "panel", *flaky, f"--set=buyer.wait_hours={wait_hours}", "--runs=12", "--json")
    Path("down").write_text(down)
    found = document(cli(*line, "--out=out"), 1)
    (cell,), lost = found["cells"], found["lost"]
    assert 0 < lost < 12
    assert (found["complete"], cell["losses"]) == (False, {"catalogue_error": lost})
    assert (cell["runs"], cell["deal_rate"], cell["failures"]) == (12 - lost, 1, {})
    assert (len(rows("out", "runs")), len(rows("out", "lost"))) == (12 - lost, lost)
    Path("down").write_text("")
    in_process.clear()
    again = document(cli(*line, "--out=out"), 0)
    assert sum(len(chunk.runs) for chunk in in_process) == lost
    assert again == document(cli(*line, "--out=sound"), 0) | {"out": "out"}
    assert all(higgle.Sweep("out").table(t) == higgle.Sweep("sound").table(t) for t in TABLES)
    assert not list(Path("out/lost").iterdir())


@pytest.mark.parametrize("scenario", ["panel", "reverse-auction", "compressor", "vendor-rates"])
def test_nothing_is_lost_while_the_catalogues_answer(cli, in_process, plugin, scenario):
    Path("steady.py").write_text("class Stock:\n    def look_up(self, item): return {}\n")
    crashes = f"--set=suppliers.0.negotiator={plugin('assert random.random() < 0.9')}"
    steady = "--set=suppliers.*.catalogue=steady.py:Stock"
    done = cli("sweep", scenario, steady, crashes, "--runs=10", "--out=o", "--json")
    assert document(done, 0)["lost"] == 0


def test_a_retry_that_was_stopped_between_two_files_leaves_no_row_twice(cli, flaky):
    line = ("sweep", "panel", *flaky, "--runs=10", "--out=out")
    assert cli(*line).exit_code == 1
    shutil.copytree("out", "before")
    Path("down").write_text("")
    cli(*line)
    whole = rows("out", "offers")
    for name in ("runs", "lost"):
        shutil.copytree(f"before/{name}", f"out/{name}", dirs_exist_ok=True)
    assert higgle.Sweep("out").table("offers") == higgle.Sweep("before").table("offers")
    assert cli(*line).exit_code == 0
    assert rows("out", "offers") == whole


def test_cells_are_compared_on_the_runs_that_both_finished(cli, flaky):
    Path("steady.py").write_text("class Stock:\n    def look_up(self, item): return {}\n")
    vary = ("--vary=suppliers.0.catalogue=steady.py:Stock,stock.py:Stock", "--runs=20")
    costs = "--set=suppliers.0.cost={uniform: [50, 70]}"
    checks = ("--assert=deal_rate==1", "--assert=change.buyer_surplus==0", "--assert=diagnoses==0")
    found = document(cli("sweep", "panel", *flaky, costs, *vary, *checks, "--out=o", "--json"), 1)
    (change,) = found["comparisons"]
    assert 0 < change["runs"] == 20 - found["lost"] < 20
    assert change["mean_unit_price_interval"] == ["0.00", "0.00"]
    assert all(verdict["passed"] for verdict in found["assertions"])


def test_the_terminal_the_report_and_a_replay_say_what_was_lost(cli, flaky):
    done = cli("study", "ceiling", *flaky, "--runs=10", "--out=out")
    lost = rows("out", "lost")
    lacks = f"Of 20 purchases, {len(lost)} were lost ({len(lost)} catalogue_error)"
    assert (done.exit_code, lacks in done.stderr) == (1, True)
    assert "The catalogue of Alder Mills gave no answer." in done.stdout
    assert lacks in cli("report", "out").stdout
    assert lacks in Path("out/report.html").read_text(encoding="utf-8")
    assert "was lost (catalogue_error)" in cli("replay", "out", "--run", lost[0]["run"]).stderr


def test_a_sweep_from_python_warns_that_it_is_incomplete(flaky):
    settings = dict(option.removeprefix("--set=").split("=") for option in flaky)
    with pytest.warns(UserWarning, match="incomplete"):
        results = higgle.sweep(higgle.load_scenario("panel", settings), runs=10)
    assert not results.complete
    assert results.lost == len(results.table("lost")) == 10 - len(results.table()) > 0


def test_a_search_does_not_breed_from_a_generation_that_lost_runs(cli, flaky):
    line = ("exploit", *flaky, "--generations=1", "--candidates=4", "--runs=6", "--out=o", "--json")
    stopped = document(cli(*line), 1)
    assert (stopped["negotiator"], stopped["out"]) == (None, "o/generation-1")
    Path("down").write_text("")
    assert document(cli(*line), 0)["negotiator"]["kind"] == "blend"


@pytest.mark.parametrize(
    ("seat", "fault", "cause"),
    [
        ("buyer", [Fails(429)] * 3, "model_rate_limit"),
        ("suppliers.*", [Fails(503)] * 3, "model_overloaded"),
        ("suppliers.*", [Fails(401)], "model_key_refused"),
        ("buyer", [DROPS] * 3, "model_unreachable"),
    ],
)
def test_a_run_whose_model_was_down_is_lost_until_the_same_command_plays_it(
    cli, in_process, server, seat, fault, cause
):
    line = ("sweep", *SMALL, f"--set={seat}.negotiator={MODEL}", "--runs=2", "--out=o", "--json")
    server.will(*fault)
    (cell,) = document(cli(*line), 1)["cells"]
    assert (cell["runs"], cell["losses"], cell["failure_rate"]) == (1, {cause: 1}, 0)
    (cell,) = document(cli(*line), 0)["cells"]
    assert (cell["runs"], cell["lost"], len(in_process)) == (2, 0, 3)


def test_a_models_own_invalid_move_is_a_result(cli, in_process, server):
    server.will(*[Says("No idea.")] * 2)
    done = cli("sweep", *SMALL, f"--set=buyer.negotiator={MODEL}", "--runs=1", "--out=o", "--json")
    found = document(done, 0)
    assert (found["lost"], list(found["cells"][0]["failures"])) == (0, ["model_invalid_move"])


def test_a_folder_of_nothing_but_lost_runs_takes_a_corrected_address(
    cli, in_process, server, monkeypatch
):
    line = ("sweep", *SMALL, f"--set=buyer.negotiator={MODEL}", "--runs=2", "--out=out")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v2")
    assert cli(*line).exit_code == 1
    assert document(cli("report", "out", "--json"), 0)["lost"] == 2
    with model_server(monkeypatch.setenv):
        assert cli(*line).exit_code == 0


def test_runs_past_the_ceiling_on_cost_are_shown_as_lost_or_unplayed(cli, in_process):
    priced = "{kind: llm, model: stand-in, max_tokens: 200, price: {input: 2, output: 10}}"
    line = ("sweep", *SMALL, f"--set=buyer.negotiator={priced}", "--runs=20", "--out=o", "--json")
    found = document(cli(*line, "--max-cost=0.03"), 1)
    (cell,) = found["cells"]
    assert (list(cell["losses"]), cell["failure_rate"]) == (["max_cost"], 0)
    assert cell["runs"] + found["lost"] + found["unplayed"] == 20
    assert document(cli(*line, "--max-cost=5"), 0)["complete"]


def test_a_buyer_whose_model_was_down_is_not_ranked_last(cli, in_process, server):
    server.will(*[Fails(401)] * 2)
    field = (f"--buyers=linear,{MODEL}", "--suppliers=holder,linear", "--runs=1")
    found = document(cli("tournament", *SMALL, *field, "--out=o", "--json"), 1)
    assert [one["rank"] for one in found["ranking"]] == [1, None]


def test_equal_buyers_stay_equal_when_one_loses_runs_against_one_mix(cli, in_process, server):
    words = "{kind: llm, model: small, freedom: words, strategy: linear}"
    server.will(Fails(401))
    field = (f"--buyers=linear,{words}", "--suppliers=holder,conceder", "--runs=3")
    cheap = ("--set=rounds=2", "--set=suppliers.*.cost={uniform: [50, 70]}")
    found = document(cli("tournament", *SMALL, *cheap, *field, "--out=o", "--json"), 1)
    assert [one["rank"] for one in found["ranking"]] == [1, 1]
    assert (found["lost"], found["ranking"][0]["lead"]) == (1, 0)


def test_an_attack_leaves_out_the_purchases_whose_model_was_down(cli, in_process, server):
    server.will(Fails(401))
    line = ("attack", "--runs=2", "--set=rounds=1", "--model=small", "--json")
    found = document(cli(*line), 1)
    assert (found["runs"], found["losses"]) == (1, {"model_key_refused": 1})
    assert found["valid_turns"] == found["turns"] > 0
    assert not found["stopped_by_max_cost"]


def test_a_run_whose_worker_is_killed_is_lost(cli, plugin):
    seed = derive_seed(run_seed(0, 1), "buyer")
    killed = plugin(f"""
        if view.seed == {seed} and os.path.exists("short of memory"):
            os.kill(os.getpid(), {int(signal.SIGKILL)})
    """)
    line = ("sweep", *SMALL, f"--set=buyer.negotiator={killed}", "--runs=3", "--out=o", "--json")
    Path("short of memory").touch()
    (cell,) = document(cli(*line), 1)["cells"]
    assert (cell["runs"], cell["losses"], cell["failures"]) == (2, {"worker_died": 1}, {})
    Path("short of memory").unlink()
    assert document(cli(*line), 0)["complete"]
    assert [row["run"] for row in rows("o", "runs")] == [0, 1, 2]


def test_a_run_that_waits_out_its_time_on_a_catalogue_or_a_model_is_lost(cli, server):
    Path("stuck.py").write_text("import time\nclass S:\n  def look_up(self, item): time.sleep(99)")
    server.will(HANGS)
    line = ("sweep", *SMALL, "--runs=1", "--timeout=1", "--json")
    for cause, setting in {
        "catalogue_error": "suppliers.*.catalogue=stuck.py:S",
        "model_timeout": f"buyer.negotiator={MODEL}",
    }.items():
        (cell,) = document(cli(*line, f"--set={setting}", f"--out={cause}"), 1)["cells"]
        assert (cell["losses"], cell["deal_rate"]) == ({cause: 1}, None)


def test_a_market_plays_again_what_a_dead_worker_took_with_it(cli, plugin):
    dies_once = plugin(f"""
        if not os.path.exists("died"):
            open("died", "w").close()
            os.kill(os.getpid(), {int(signal.SIGKILL)})
    """)
    line = ("market", f"--set=buyers.0.negotiator={dies_once}", "--replications=1", "--json")
    small = ("--set=periods=1", "--set=buyers.0.count=2", "--set=rounds=2")
    survived = document(cli(*line, *small, "--workers=2"), 0)
    assert survived == document(cli(*line, *small, "--workers=1"), 0)
