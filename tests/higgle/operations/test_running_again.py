"""The same order, asked for twice."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import higgle
from tests import forked
from tests.higgle.operations.conftest import QUICK

# Linear, until a file tells it to die as a killed process does.
MORTAL = """
import os, signal
from pathlib import Path
from negotiation.strategies.time_based import TimeBased

class Mortal:
    def __init__(self, where=""):
        pass

    def decide(self, view):
        if view.round == 2 and Path("die").exists():
            Path("die").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return TimeBased().decide(view)
"""
RUN = ("run", *QUICK, "--set", "buyer.negotiator=mortal.py:Mortal")


@pytest.fixture
def kill(tmp_path):
    def run(*arguments):
        (tmp_path / "mortal.py").write_text(MORTAL)
        (tmp_path / "die").touch()
        assert forked.run(*RUN, *arguments, cwd=tmp_path).returncode == -9

    return run


@pytest.mark.parametrize("flags", [(), ("--again",)])
def test_running_a_killed_purchase_again_carries_it_on(cli, ask, kill, flags):
    kill(*flags)
    done = cli(*RUN, *flags)
    assert "Carrying on deal_" in done.stderr
    assert "Round 1." in done.stdout
    assert "Settled." in done.stdout
    assert ask("resume") == []
    assert len(ask("payments")) == 1


@pytest.mark.parametrize("change", [("--set", "buyer.hard_cap=89"), ("--seed", 1)])
def test_it_is_not_carried_on_under_other_settings_and_can_be_cancelled(ask, kill, change):
    kill()
    assert "higgle orders cancel deal_" in ask(*RUN, *change, status=2)["error"]
    assert ask("orders", "cancel", "--reason", "Wrong cap")["outcome"] == "no_deal"
    bought = ask(*RUN, *change)
    assert ask("resume") == []
    assert [one["deal_id"] for one in ask("payments")] == [bought["deal_id"]]


def test_a_plugins_option_is_a_setting_whatever_its_name(ask, kill):
    kill("--set", "buyer.negotiator.where=north")
    refused = ask(*RUN, "--set", "buyer.negotiator.where=south", status=2)
    assert "other settings" in refused["error"]


def test_a_twin_of_a_waiting_purchase_is_refused_unless_it_is_asked_for(ask, buy):
    first = buy("large-order")
    for spelling in ((), ("--set", "item=selvedge  DENIM jeans"), ("--seed", 4)):
        error = buy("large-order", *spelling, status=2)["error"]
        assert all(
            name in error for name in (first["purchase_id"], first["approval_id"], "--again")
        )
    assert len(ask("approvals", "list")) == 1
    buy("large-order", "--again")
    buy("large-order", "--set", "buyer.quantity=290")
    buy("large-order", "--set", "buyer.destination=Leeds")
    assert len(ask("approvals", "list")) == 4


@pytest.mark.parametrize("ending", ["rejected", "expired"])
def test_a_refused_purchase_is_in_nobodys_way(ask, buy, later, ending):
    first = buy("large-order")
    if ending == "rejected":
        ask("approvals", "reject", first["approval_id"])
    else:
        later(100)
    second = buy("large-order")
    assert (second["outcome"], second["repeats"]) == ("awaiting_approval", None)


def test_a_purchase_whose_payment_stopped_is_finished_and_not_repeated(ask, buy, stripe):
    waiting, stripe.room = buy("large-order"), 1
    ask("approvals", "approve", waiting["approval_id"], status=1)
    stripe.room = None
    result = buy("large-order")
    assert (result["outcome"], result["purchase_id"]) == ("settled", waiting["purchase_id"])


def test_a_twin_of_a_paid_purchase_is_bought_and_says_so(cli, ask, buy):
    first, done = buy("demo"), cli("run", *QUICK)
    assert first["repeats"] is None
    assert f"buys the same order again: {first['deal_id']}" in done.stderr
    assert f"the same order as {first['deal_id']}" in done.stdout
    assert len(ask("payments")) == 2


def test_two_commands_at_once_leave_one_deal_waiting(ask, tmp_path):
    line = ["run", "large-order", *QUICK, "--json"]
    with ThreadPoolExecutor() as threads:
        both = [threads.submit(forked.run, *line, cwd=tmp_path) for _ in range(2)]
    answers = [json.loads(one.result().stdout) for one in both]
    assert sorted("error" in one for one in answers) == [False, True]
    assert len(ask("approvals", "list")) == 1


def test_python_is_held_to_the_same_rule(tmp_path):
    first = higgle.run("large-order", transport="local", state=tmp_path)
    with pytest.raises(higgle.InputError, match=first.purchase_id):
        higgle.run("large-order", transport="local", state=tmp_path)
    second = higgle.run("large-order", transport="local", state=tmp_path, again=True)
    assert second.purchase_id != first.purchase_id


def test_cancelling_frees_the_budget_and_the_stock_and_closes_the_request(ask, buy):
    scarce = (
        "--set",
        "suppliers.*.stock=300",
        "--set",
        "buyer.shared_budget={name: A, limit: 30000}",
    )
    first = buy("large-order", *scarce)
    assert ask("orders", "cancel", first["purchase_id"], "--reason", "Typo")["cause"] == "cancelled"
    assert "superseded" in ask("approvals", "approve", first["approval_id"], status=1)["error"]
    second = buy("large-order", *scarce)
    assert (second["outcome"], second["supplier"]) == ("awaiting_approval", first["supplier"])
