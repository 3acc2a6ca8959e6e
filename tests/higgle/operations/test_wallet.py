"""The commands, paying from a wallet on a real chain."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from tests import forked
from tests.serving import Processes
from tests.stripe_server import deposits
from tests.wallets import TOKEN, FundedWallet

RUN = ("run", "demo", "--transport=local", "--set=rounds=3", "--set=buyer.negotiator=linear")
SPY = """
import os, pathlib
pathlib.Path(f"seen-{os.getpid()}").write_text(repr(dict(os.environ)))
from higgle import Decision

class Spy:
    def decide(self, view):
        return Decision.counter(view.limit_minor)
"""


@pytest.fixture(autouse=True)
def _variables(chain, wallet, monkeypatch):
    monkeypatch.setenv("HIGGLE_CHAIN_URL", chain.url)
    monkeypatch.setenv("HIGGLE_WALLET_KEY", wallet.key)


def cents(result):
    return Decimal(result["total"]) * 100


@pytest.mark.parametrize(
    ("method", "times"),
    [("eth_estimateGas", 1), ("eth_sendRawTransaction", 1), ("eth_getTransactionReceipt", 2)],
    ids=["signed", "sent", "being verified"],
)
def test_a_killed_purchase_is_paid_once(
    ask, wallet, provider, tmp_path, monkeypatch, method, times
):
    def kill(called, params):
        seen.append(called)
        if seen.count(method) == times:
            process.kill()

    seen, provider.after = [], kill
    monkeypatch.setenv("HIGGLE_CHAIN_URL", provider.url)
    process = forked.Higgle(RUN, cwd=tmp_path)
    assert process.wait(120) == -9
    (result,) = ask("resume")
    assert (result["outcome"], wallet.spent_minor()) == ("settled", cents(result))
    assert deposits(tmp_path / ".higgle/stripe-simulator.sqlite") == [cents(result)]
    assert ask("reconcile")["differences"] == []


def test_older_copies_of_the_folder_neither_pay_nor_refund_again(ask, buy, wallet, copy):
    waiting = buy("large-order")
    unapproved, approve = copy(), ("approvals", "approve", waiting["approval_id"])
    ask(*approve)
    assert wallet.spent_minor() == cents(waiting)
    paid, refund = copy(), ("orders", "refund", waiting["deal_id"], "--amount=10000")
    ask(*refund)
    assert wallet.spent_minor() == cents(waiting) - 10_000_00

    paid()
    assert ask("reconcile", status=1)["differences"]
    ask("resume", waiting["deal_id"])
    unapproved()
    assert {one["kind"] for one in ask("reconcile", status=1)["differences"]} == {"unrecorded"}
    ask(*approve)
    assert wallet.spent_minor() == cents(waiting) - 10_000_00
    assert Decimal(ask("orders", "list")[0]["refunded"]) == 10_000
    assert ask("reconcile")["differences"] == []


def test_too_little_money_waits_for_more(ask, buy, chain, monkeypatch):
    poor = FundedWallet(chain, 10_00)
    monkeypatch.setenv("HIGGLE_WALLET_KEY", poor.key)
    stopped = buy("demo", status=1)
    assert "too little money: it holds 10.00 USDC" in stopped["detail"]
    assert poor.transactions() == 0
    chain.mint(poor.address, int(cents(stopped)))
    assert [one["outcome"] for one in ask("resume")] == ["settled"]
    assert poor.spent_minor() == 0


def test_an_order_that_cannot_be_paid_is_cancelled_on_the_chain(ask, buy, wallet, monkeypatch):
    monkeypatch.setenv("HIGGLE_REAL_MONEY_CEILING", "100")
    stopped = buy("demo", status=1)
    assert "over its ceiling of 100.00 USDC" in stopped["detail"]
    ask("orders", "cancel", stopped["deal_id"], "--reason", "Over the ceiling")
    monkeypatch.delenv("HIGGLE_REAL_MONEY_CEILING")
    ask("resume")
    assert (wallet.spent_minor(), wallet.transactions()) == (0, 1)
    assert ask("reconcile")["differences"] == []


def test_nothing_is_bought_on_the_wrong_chain_or_without_the_key(
    ask, buy, wallet, provider, monkeypatch
):
    monkeypatch.delenv("HIGGLE_WALLET_KEY")
    assert "HIGGLE_WALLET_KEY is not" in buy("demo", status=2)["error"]
    monkeypatch.setenv("HIGGLE_WALLET_KEY", wallet.key)
    monkeypatch.setenv("HIGGLE_CHAIN_URL", provider.url)
    provider.answers("eth_chainId", result="0x1")
    for _ in range(2):
        assert "wrong chain" in json.dumps(buy("demo", status=1))
    assert ask("orders", "list") == []
    provider.answers(None)
    assert cents(buy("demo")) == wallet.spent_minor()


def test_a_purchase_keeps_to_its_wallet_and_is_refunded_without_the_key(
    ask, buy, chain, wallet, monkeypatch, tmp_path
):
    waiting, other = buy("large-order"), FundedWallet(chain, 100_000_00)
    monkeypatch.delenv("HIGGLE_CHAIN_URL")
    monkeypatch.delenv("HIGGLE_WALLET_KEY")
    stopped = ask("approvals", "approve", waiting["approval_id"], status=1)
    assert wallet.address in stopped["detail"]
    monkeypatch.setenv("HIGGLE_CHAIN_URL", chain.url)
    monkeypatch.setenv("HIGGLE_WALLET_KEY", other.key)
    assert "that wallet's key" in ask("resume", status=1)[0]["detail"]
    assert (other.spent_minor(), deposits(tmp_path / ".higgle/stripe-simulator.sqlite")) == (0, [])

    monkeypatch.setenv("HIGGLE_WALLET_KEY", wallet.key)
    ask("resume")
    assert wallet.spent_minor() == cents(waiting)
    monkeypatch.delenv("HIGGLE_WALLET_KEY")
    ask("orders", "refund", waiting["deal_id"])
    assert (wallet.spent_minor(), ask("reconcile")["differences"]) == (0, [])


def test_a_served_simulator_verifies_and_no_secret_is_kept_shown_or_given_to_a_plugin(
    cli, wallet, provider, monkeypatch, tmp_path, caplog
):
    (tmp_path / "spy.py").write_text(SPY)
    monkeypatch.setenv("HIGGLE_CHAIN_URL", provider.url)
    caplog.set_level("DEBUG")
    with Processes(tmp_path) as processes:
        monkeypatch.setenv(
            "HIGGLE_STRIPE_URL", processes.start("stripe-sim", "--log-level=debug").url
        )
        done = cli(*RUN, "--set=buyer.negotiator=spy.py:Spy", "--json")
    assert cents(json.loads(done.stdout)) == wallet.spent_minor() > 0
    assert deposits(tmp_path / "services/stripe-simulator.sqlite") == [wallet.spent_minor()]
    assert list(tmp_path.glob("seen-*"))
    files = [one.read_bytes() for one in tmp_path.rglob("*") if one.is_file()]
    everything = b"".join([*files, done.output.encode(), caplog.text.encode()])
    for secret in (wallet.key[2:].encode(), bytes.fromhex(wallet.key[2:]), TOKEN.encode()):
        assert secret not in everything


def test_a_worker_starts_without_the_key(cli, wallet, monkeypatch):
    def start(command, real=subprocess.Popen, **options):
        given.append(options["env"])
        return real(command, **options)

    given = []
    monkeypatch.setattr("higgle.research.runner.process.subprocess.Popen", start)
    assert cli("sweep", "demo", "--runs=1", "--workers=1", "--out=results").exit_code == 0
    assert given
    assert wallet.key not in repr(given)


def test_one_command_starts_a_chain_with_a_funded_wallet(buy, monkeypatch):
    line = [sys.executable, "-m", "higgle", "serve", "chain", "--port=0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            _, *exports = (process.stdout.readline() for _ in range(3))
            for export in exports:
                monkeypatch.setenv(*export.strip().removeprefix("export ").split("="))
            assert buy("demo")["payment"]["rail"] == "wallet-simulator"
        finally:
            process.terminate()
    assert process.returncode == 0
