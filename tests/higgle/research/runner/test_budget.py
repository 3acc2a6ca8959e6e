import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import higgle
from higgle.research.runner.budget import Budget
from negotiation.llm.recording import read_calls
from tests.model_server import model_server

PRICED = "{kind: llm, model: stand-in, max_tokens: 200, price: {input: 2, output: 10}}"
SWEEP = ["sweep", "panel", "--out=out", "--set=rounds=2", "--json"]


@given(st.integers(0, 50), st.integers(1, 8), st.lists(st.none() | st.integers(0, 100)))
def test_allowances_never_pass_the_limit_in_any_order(estimate, sharers, steps):
    budget, out = Budget(Decimal(100), Decimal(estimate)), []
    for percent in steps:
        if percent is not None and out:
            allowance = out.pop(percent % len(out))
            budget.settle(allowance, allowance * percent / 100)
        elif (allowance := budget.allow(sharers)) is not None:
            out.append(allowance)
        else:
            assert out
        assert budget.spent_usd + sum(out) <= 100


def test_max_cost_stops_a_sweep_with_whole_runs_and_it_resumes(cli, in_process):
    line = [*SWEEP, f"--set=buyer.negotiator={PRICED}", "--runs=8"]
    stopped = cli(*line, "--max-cost=0.05")
    assert (stopped.exit_code, "model calls, about $" in stopped.stderr) == (1, True)
    kept = higgle.Sweep("out").table()
    assert 0 < len(kept) < 8
    assert 0 < sum(kept["model_cost"].to_pylist()) <= 0.05
    (cell,) = json.loads(cli(*line).stdout)["cells"]
    assert (cell["runs"], cell["failure_rate"]) == (8, 0)
    costs = higgle.Sweep("out").table()["model_cost"].to_pylist()
    assert float(cell["model_cost"]) == pytest.approx(sum(costs) / 8, abs=1e-6)


def test_a_cost_that_is_partly_unknown_is_shown_as_unknown(cli, in_process, monkeypatch):
    line = ["sweep", "hostile", "--out=out", "--set=rounds=1", "--runs=1", "--workers=1"]
    with model_server(monkeypatch.setenv):
        done = cli(*line, "--model=claude-haiku-5-5", "--supplier-model=small")
    assert "price unknown" in done.stderr
    assert ["model_cost", "unknown"] in map(str.split, done.stdout.splitlines())
    assert higgle.Sweep("out").table()["model_cost"].to_pylist() == [None]


def test_a_models_run_is_recorded_and_replays(cli, in_process):
    assert cli(*SWEEP, "--model=stand-in", "--runs=2").exit_code == 0
    results = higgle.Sweep("out")
    row = results.table().to_pylist()[1]
    calls = read_calls(results.recording(0, row["seed"]))
    shown = json.loads(cli("replay", "out", "--run=1", "--json").stdout)
    assert shown["outcome"] == row["outcome"]
    assert json.loads(calls[1].reply.text)["text"] in [step["text"] for step in shown["transcript"]]


def test_a_model_may_not_replace_the_negotiators_being_compared(cli):
    done = cli(*SWEEP, "--model=stand-in", "--vary=buyer.negotiator=linear,micro")
    assert (done.exit_code, "would replace" in done.stderr) == (2, True)
