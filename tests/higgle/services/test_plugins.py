"""Plugins that misbehave, under the commands that people run."""

import json
import os
import subprocess

import pytest

from tests import forked
from tests.serving import BUYER_FILE, supplier_file

HANGS = {
    "to load": "time.sleep(600)\nclass Mine:\n    decide = print",
    "to be built": "class Mine:\n    decide = print\n    def __init__(self): time.sleep(600)",
    "to decide": "class Mine:\n    def decide(self, view): time.sleep(600)",
}
# The first buyer's decision lasts until a second buyer has been served.
SLOW = """
import pathlib, threading
from negotiation.strategies.time_based import TimeBased

served = threading.Event()

class Mine:
    def decide(self, view):
        if view.counterparty == "Slow" and not served.is_set():
            print("deciding", file=pathlib.Path(__file__).with_name("pipe").open("w"), flush=True)
            served.wait()
        served.set()
        return TimeBased().decide(view)
"""


@pytest.mark.parametrize("doing", HANGS)
def test_a_buyer_that_hangs_is_named_and_the_command_exits(command, tmp_path, monkeypatch, doing):
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", "0.5")
    (tmp_path / "mine.py").write_text(f"import time\n{HANGS[doing]}")
    done = command("run", "--transport=local", "--set=buyer.negotiator=mine.py:Mine", timeout=60)
    assert done.returncode == (2 if doing == "to load" else 1)
    assert f"mine.py:Mine took over 0.5 seconds {doing}" in done.stdout + done.stderr


def test_a_supplier_that_hangs_loses_only_its_own_sale(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", "0.5")
    (tmp_path / "mine.py").write_text(f"import time\n{HANGS['to decide']}")
    result = json.loads(cli("run", "--set=suppliers.0.negotiator=mine.py:Mine", "--json").stdout)
    assert result["outcome"] == "settled"
    (hung,) = (one for one in result["negotiations"] if one["cause"] == "timeout")
    assert "mine.py:Mine" in hung["detail"]


def test_a_slow_plugin_does_not_freeze_a_served_supplier(processes, cli, tmp_path):
    (tmp_path / "mine.py").write_text(SLOW)
    os.mkfifo(tmp_path / "pipe")
    file = supplier_file(tmp_path, "Alder", negotiator="mine.py:Mine")
    urls = json.dumps({"urls": [processes.start("supplier", file).url]})
    line = ["run", str(BUYER_FILE), f"--set=suppliers={urls}"]
    slow = [*line, "--set=buyer.name=Slow", "--state=slow"]
    with forked.Higgle(slow, stdout=subprocess.PIPE).stdout as first:
        (tmp_path / "pipe").read_text()
        assert "Settled." in cli(*line).stdout
        assert "Settled." in first.read()


@pytest.mark.parametrize(
    ("code", "problem"),
    [("import no_such_thing", "No module named 'no_such_thing'"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_supplier_whose_plugin_will_not_import_is_not_served(cli, tmp_path, code, problem):
    (tmp_path / "mine.py").write_text(code)
    done = cli(
        "serve", "supplier", str(supplier_file(tmp_path, "Alder", negotiator="mine.py:Mine"))
    )
    assert done.exit_code == 2
    assert "mine.py:Mine" in done.stderr
    assert problem in done.stderr
