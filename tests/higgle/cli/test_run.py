import csv
import gc
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal

import pytest

LOCAL = ("--transport", "local", "--set", "rounds=4")
CREEP = """
from higgle import Decision

class Creep:
    async def decide(self, view):
        print("thinking")
        step = 150 if view.side == "buyer" else -900
        price = view.opening_minor + step * view.round
        if view.closing:
            return Decision.accept()
        price = price if view.within_limit(price) else view.limit_minor
        return Decision.counter(price, "Closer now.")
"""


def purchase(cli, *arguments):
    done = cli("run", *arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_the_demo_settles_and_says_that_its_payment_is_simulated(command):
    done = command("run")
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("Settled.", "under the list price", "both sides match", "Stripe simulator"):
        assert expected in done.stdout
    assert "\x1b" not in done.stdout


def test_the_demo_settles_however_often_it_is_repeated(cli):
    results = [purchase(cli, "--transport", "local", "--seed", seed) for seed in (0, 0, 1, 2)]
    assert {result["outcome"] for result in results} == {"settled"}
    paid = json.loads(cli("payments", "--json").stdout)
    assert [(p["deal_id"], p["total"], p["status"]) for p in paid] == [
        (result["deal_id"], result["total"], "paid") for result in results
    ]


def test_the_wire_and_memory_make_the_same_moves(cli):
    wire, memory = (purchase(cli, "--seed", 5, "--transport", t) for t in ("a2a", "local"))
    assert wire["transcript"] == memory["transcript"]
    assert Decimal(wire["unit_price"]) * wire["quantity"] == Decimal(wire["total"])
    assert wire["records_match"] is True
    assert purchase(cli, "--seed", 6, "--transport", "local")["transcript"] != wire["transcript"]


def test_a_later_process_approves_a_large_deal_and_it_is_paid_once(cli, command):
    waiting = purchase(cli, "large-order", "--set", "rounds=4")
    assert waiting["outcome"] == "awaiting_approval"
    assert json.loads(cli("payments", "--json").stdout) == []
    approved = json.loads(command("approvals", "approve", waiting["approval_id"], "--json").stdout)
    assert (approved["outcome"], approved["total"]) == ("settled", waiting["total"])
    cli("approvals", "approve", waiting["approval_id"])
    (payment,) = json.loads(cli("payments", "--json").stdout)
    assert (payment["status"], payment["paid"]) == ("paid", waiting["total"])
    assert len(payment["references"]) == payment["parts"] == 3


def test_stock_that_one_run_bought_is_gone_in_the_next(cli):
    scarce = (*LOCAL, "--set", "suppliers.*.stock=100")
    first, second = purchase(cli, *scarce), purchase(cli, *scarce)
    causes = {one["supplier"]: one["cause"] for one in second["negotiations"]}
    assert causes[first["supplier"]] == "out_of_stock"


@pytest.mark.parametrize("seat", ["buyer", "suppliers.*"])
def test_a_plugin_plays_either_side_and_its_printing_stays_out_of_the_json(cli, tmp_path, seat):
    (tmp_path / "creep.py").write_text(CREEP)
    result = purchase(cli, *LOCAL, "--set", f"{seat}.negotiator={tmp_path / 'creep.py'}:Creep")
    speakers = {line["sender"] for line in result["transcript"] if line["text"] == "Closer now."}
    assert result["outcome"] == "settled"
    assert speakers == {"buyer" if seat == "buyer" else "supplier"}


def test_a_real_purchase_history_gives_a_paid_deal_with_its_real_vendors(
    cli, tmp_path, public_data
):
    item, history = "Nevirapine 200mg, tablets, 60 Tabs", public_data / "scms-deliveries.csv"
    (tmp_path / "buy.yaml").write_text(f"""
item: {item}
buyer: {{quantity: 1000, reservation_price: 3.00, hard_cap: 3.10, approval_threshold: 10000}}
suppliers:
  from: {history}
  columns: {{name: Vendor, item: Item Description, price: Pack Price}}
  exclude: [SCMS from RDC]
""")
    result = purchase(cli, "buy.yaml")
    with history.open(encoding="utf-8-sig", newline="") as rows:
        sales = [row for row in csv.DictReader(rows) if row["Item Description"] == item]
    bargained = {line["supplier"] for line in result["transcript"]}
    assert len(bargained) == 3
    assert bargained < {row["Vendor"] for row in sales} - {"SCMS from RDC"}
    prices = [Decimal(row["Pack Price"]) for row in sales if row["Vendor"] == result["supplier"]]
    assert min(prices) <= Decimal(result["unit_price"]) <= max(prices)
    assert (result["transport"], result["records_match"]) == ("a2a", True)
    assert (result["outcome"], result["payment"]["status"]) == ("settled", "paid")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.yaml"], "missing.yaml"),
        (["--set", "rounds"], "PATH=VALUE"),
        (["--set", "rounds=25"], "--transport local"),
        (["--set", "buyer.negotiator=boulwar"], "Did you mean boulware?"),
        (["--set", "buyer.negotiator={kind: linear, speed: 2}"], "speed"),
        (["--set", "buyer.negotiator=no.such:Thing"], "Cannot load no.such"),
        (["--set", "buyer.negotiator=json:JSONDecoder"], "decide(self, view)"),
        (["--set", "currency=EUR"], "no exchange rate"),
        (["price-list", "--set", "item=nitril gloves"], "Nitrile gloves, box of 100"),
    ],
)
def test_bad_input_exits_with_2_says_why_and_stores_nothing(cli, tmp_path, arguments, message):
    done = cli("run", *arguments, "--json")
    assert done.exit_code == 2
    assert message in done.stderr
    assert message in json.loads(done.stdout)["error"]
    assert list(tmp_path.iterdir()) == []


def test_no_deal_is_an_ordinary_outcome(cli):
    result = purchase(cli, *LOCAL, "--set", "buyer.hard_cap=71")
    assert (result["outcome"], result["deal_id"], result["total"]) == ("no_deal", None, None)


def test_a_closed_pipe_and_an_ascii_terminal_do_not_stop_a_purchase(cli, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    line = [sys.executable, "-m", "higgle", "run", *LOCAL, "--set", "buyer.name=Bjørk 日本"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE, env=environment)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert [one["status"] for one in json.loads(cli("payments", "--json").stdout)] == ["paid"]


def test_an_interrupted_purchase_says_so_and_survives_its_plugin_going_missing(cli, tmp_path):
    plugin = tmp_path / "creep.py"
    plugin.write_text(
        CREEP.replace("async ", "").replace('print("thinking")', "raise KeyboardInterrupt")
    )
    assert "higgle resume" in cli("run", *LOCAL, "--set", "buyer.negotiator=creep.py:Creep").stderr
    # The dead task logs as it is collected, which breaks Python 3.11 if that is inside `ast.parse`.
    gc.collect()
    plugin.unlink()
    assert "Cannot load" in cli("resume").stdout
    plugin.write_text(CREEP)
    assert [one["outcome"] for one in json.loads(cli("resume", "--json").stdout)] == ["settled"]


def in_terminal(folder, arguments, typed=b""):
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "higgle", "run", "--pace", "0", *LOCAL, *arguments]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "40"}
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(line, cwd=folder, env=environment, **streams):
        os.close(terminal)
        os.write(screen, typed)
        shown = b""
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
            while chunk := output.read(65536):
                shown += chunk
    return shown.decode()


def test_a_terminal_shows_suppliers_side_by_side_and_offers_the_decision(tmp_path):
    renamed = ("--set", "suppliers.0.name='[red]Mill[/x]'")
    shown = in_terminal(tmp_path, ["large-order", *renamed], b"yes\n")
    assert any("[red]Mill[/x]" in row and "Brightwater" in row for row in shown.splitlines())
    assert "Pay it?" in shown
    assert "Settled." in shown
