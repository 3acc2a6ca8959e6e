import json
from decimal import Decimal
from pathlib import Path

import pytest

from tests.docs.pages import commands
from tests.model_server import KEY, Fails, model_server
from tests.scenarios.test_fine_prices import WASHERS

SHORT = ("--set", "rounds=3", "--transport", "local")
HAIKU = ("--model", "claude-haiku-5-5")


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch.setenv) as running:
        yield running


def document(done, status=0):
    assert done.exit_code == status, done.output
    return json.loads(done.stdout)


def test_the_receipt_shows_the_estimate_and_then_the_cost(cli, server):
    done = cli("run", "demo", *SHORT, *HAIKU)
    assert "If every round is played: 24 model calls, about $0.00" in done.stderr
    assert f"(claude-haiku-5-5): {len(server.seen)} calls" in done.stdout


def test_a_run_replays_from_its_file_or_its_journal_on_any_transport(cli, server, monkeypatch):
    line = ("run", "hostile", "--set", "rounds=2", *HAIKU, "--supplier-model", "small", "--json")
    live = document(cli(*line, "--record", "calls.jsonl"))
    assert len(live["model_calls"]) == live["models"]["calls"] == len(server.seen)
    kept = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert not any(KEY.encode() in content for content in kept)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for source in ("calls.jsonl", live["purchase_id"]):
        again = document(cli(*line, "--replay", source, "--transport", "local"))
        assert again["transcript"] == live["transcript"]
        assert again["models"]["replayed"]
    assert len(server.seen) == live["models"]["calls"]


@pytest.mark.parametrize("seat", ["--model", "--supplier-model"])
def test_the_stand_in_bargains_over_prices_finer_than_a_cent(cli, seat):
    Path("washers.yaml").write_text(WASHERS)
    result = document(cli("run", "washers.yaml", "--transport=local", seat, "stand-in", "--json"))
    assert result["outcome"] == "settled"
    assert not result["models"]["failures"]
    asked = [Decimal(line["unit_price"]) for line in result["transcript"]]
    assert len(set(asked)) > 4
    assert Decimal("0.02") < min(asked) < Decimal(result["unit_price"]) <= Decimal("0.035")


def test_the_manuals_examples_run(cli, server):
    for line in commands("docs/models.md"):
        done = cli(*line, "--set", "rounds=1")
        assert done.exit_code == 0, done.output
    assert "replayed from a recording" in done.stdout


def test_a_real_models_purchase_replays_move_for_move(cli):
    """Release 6222fa6 recorded it, and some of its sentences have changed since."""
    model = "{kind: llm, model: SmolLM2-135M-Instruct, max_tokens: 200}"
    seats = [f"buyer.negotiator={model}", f"suppliers.1.negotiator={model}"]
    changes = [f"--set={change}" for change in (*seats, "buyer.negotiator.freedom=menu")]
    recording = Path(__file__).with_name("smollm2_purchase.jsonl")
    result = document(cli("run", "hostile", *SHORT, *changes, "--replay", recording, "--json"))
    assert [line["unit_price"] for line in result["transcript"]] == [
        *("85.50", "70.68", "101.00", "103.74"),
        *(None, "70.68", "99.77"),
        *("77.95", "82.60", "82.60"),
    ]
    assert (result["outcome"], result["models"]["failures"]) == ("settled", {})


@pytest.mark.parametrize("reworded", [False, True])
def test_a_recording_of_format_1_replays_even_with_other_prompts(cli, tmp_path, reworded):
    """Release 6222fa6 wrote both files, with the same flags and `--record`."""
    fixtures = Path(__file__).with_name("fixtures")
    line = ["run", "demo", *SHORT, "--model=stand-in", "--supplier-model=stand-in", "--json"]
    line += ["--set=buyer.shortlist=1", "--set=rounds=2"]
    if reworded:
        (tmp_path / "buyer.txt").write_text("Buy {item}, and pay at most {limit}.")
        line.append(f"--set=buyer.negotiator={{kind: llm, model: stand-in, prompts: {tmp_path}}}")
    done = cli(*line, "--replay", fixtures / "format-1.jsonl")
    moves = [[one["move"], one["unit_price"], one["text"]] for one in document(done)["transcript"]]
    assert moves == json.loads((fixtures / "format-1-moves.json").read_text())
    if reworded:
        assert done.stderr.count("The prompts differ") == 1
        assert "line 1 of the system prompt for Northgate Outfitters's round 1" in done.stderr


def test_a_suppliers_miss_is_an_error_and_nothing_is_bought(cli):
    line = ("run", "demo", *SHORT, "--supplier-model", "stand-in", "--json")
    cli(*line, "--record", "calls.jsonl", "--state", "first")
    missed = cli(*line, "--replay", "calls.jsonl", "--seed", 1)
    assert "no reply for Brightwater Denim's round 1" in document(missed, 1)["error"]
    assert not Path(".higgle").exists()


def test_a_limit_on_cost_ends_a_purchase_cleanly(cli, server):
    line = ("run", "demo", *SHORT, "--model", "claude-opus-5-5", "--max-cost", "$0.07", "--json")
    result = document(cli(*line), 1)
    assert (result["outcome"], result["cause"]) == ("failed", "max_cost")
    assert 0 < float(result["models"]["cost_usd"]) <= 0.07


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (("run", *HAIKU), "set ANTHROPIC_API_KEY"),
        (("run", "--model", "small"), "set OPENAI_BASE_URL"),
        (("run", "--model", "two words"), "--model: Check the options"),
        (("run", "reverse-auction", "--supplier-model", "stand-in"), "explain haggling"),
        (("run", "--record", "calls.jsonl"), "Add --model"),
        (("run", "hostile", "--replay", "none.jsonl"), "Cannot read the recording"),
        (("attack", "--replay", "deal_0", "--state", "mistyped"), "There is no store"),
        (("run", "hostile", "--record", "."), "Name another file"),
        (("run", "hostile", "--max-cost", "0,50"), "with a point for decimals"),
        (("run", "hostile", "--without", "hard-cap"), "No such option"),
        (("attack", "--without", "luck"), "Use hard-cap, budget"),
    ],
)
def test_bad_input_is_refused_before_anything_is_kept(cli, arguments, fix):
    done = cli(*arguments)
    assert (done.exit_code, list(Path().iterdir())) == (2, [])
    assert fix in done.stderr


def test_a_limit_on_cost_needs_a_price(cli, server):
    assert "needs the price of small" in cli("run", "--model", "small", "--max-cost", 1).stderr


def test_a_research_run_is_labelled_and_has_no_store_or_rail(cli, in_process):
    line = ("attack", "--runs", 10, "--without", "Hard-Cap,sanitizer")
    assert cli(*line).stdout.startswith("RESEARCH RUN, WITHOUT: hard cap, sanitizer.")
    assert document(cli(*line, "--json"))["guards_off"] == ["hard_cap", "sanitizer"]
    assert list(Path().iterdir()) == []


def test_a_resumed_attack_adds_to_its_recording(cli, in_process, server):
    line = ("attack", "--runs=2", "--set=rounds=1", "--workers=1", *HAIKU, "--json")
    server.will(*[Fails(401)] * 2)
    assert document(cli(*line, "--out=out", "--record=calls.jsonl"), 1)["lost"]
    Path("notes.txt").write_text("Mine")
    assert (
        "not a recorded call" in document(cli(*line, "--out=out", "--record=notes.txt"), 2)["error"]
    )
    assert Path("notes.txt").read_text() == "Mine"
    assert "File exists" in document(cli(*line, "--out=new", "--record=calls.jsonl"), 2)["error"]
    resumed = document(cli(*line, "--out=out", "--record=calls.jsonl"))
    replayed = document(cli(*line, "--replay=calls.jsonl"))
    assert (replayed["runs"], replayed["turns"]) == (2, resumed["turns"])


def test_an_attack_on_a_model_that_never_answers_does_not_pass(cli, in_process, server):
    server.will(*[Fails(404)] * 2)
    done = cli("attack", "--runs", 1, *HAIKU)
    assert done.exit_code == 1
    assert "2 model_bad_request" in done.stdout
