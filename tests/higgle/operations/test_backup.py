import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from higgle.cli import app

BUY_MANY = """
import higgle
scenario = higgle.load_scenario("demo", {"rounds": 2, "buyer.negotiator": "linear"})
while True:
    print(higgle.run(scenario, transport="local", state=".higgle").outcome, flush=True)
"""


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_backup_brings_back_the_whole_folder(ask, buy, tmp_path, by_hand):
    paid, waiting = buy("demo"), buy("large-order")
    CliRunner().invoke(app, ["operators", "add", "purchasing"], input="a long enough password\n")
    buy("demo", "--state", ".higgle/suppliers/mill")
    ask("backup", "kept")
    assert (tmp_path / "kept").stat().st_mode & 0o077 == 0
    shutil.rmtree(tmp_path / ".higgle")

    if by_hand:
        (tmp_path / ".higgle").mkdir()
        shutil.copy(tmp_path / "kept", tmp_path / ".higgle" / "higgle.sqlite")
    else:
        assert ask("restore", "kept")["unfinished"] == [waiting["purchase_id"]]
    assert [one["deal_id"] for one in ask("payments")] == [paid["deal_id"]]
    assert [one["name"] for one in ask("operators", "list")] == ["purchasing"]
    assert len(ask("payments", "--state", ".higgle/suppliers/mill")) == 1
    assert ask("approvals", "approve", waiting["approval_id"])["outcome"] == "settled"
    assert ask("reconcile")["transfers"] == 4
    assert ask("audit", "verify")["valid"]


def test_backups_taken_while_another_process_buys_are_each_whole(ask, tmp_path):
    line = [sys.executable, "-c", BUY_MANY]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as buyer:
        try:
            assert buyer.stdout.readline() == "settled\n"
            for number in range(6):
                ask("backup", f"backup-{number}")
            assert buyer.stdout.readline() == "settled\n"
        finally:
            buyer.kill()
    for number in range(6):
        state = ("--state", f"restored-{number}")
        ask("restore", f"backup-{number}", *state)
        assert {one["outcome"] for one in ask("resume", *state)} <= {"settled"}
        assert ask("reconcile", *state)["differences"] == []
        assert ask("audit", "verify", *state)["valid"]


def test_neither_command_overwrites_anything(ask, buy, tmp_path):
    buy("demo")
    (tmp_path / "notes").write_text("mine")
    assert "already exists" in ask("backup", "notes", status=2)["error"]
    assert "not a backup" in ask("restore", "notes", "--state", "new", status=2)["error"]
    assert "Cannot write" in ask("backup", "no/such/folder", status=1)["error"]
    ask("backup", "kept")
    assert "has a store already" in ask("restore", "kept", status=2)["error"]
    assert (tmp_path / "notes").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == [".higgle", "kept", "notes"]


def test_a_backup_cannot_write_outside_its_folder(ask, buy, tmp_path):
    buy("demo")
    ask("backup", "kept")
    with closing(sqlite3.connect(tmp_path / "kept")) as connection, connection:
        connection.execute("UPDATE sqlar SET name = '../outside'")
    assert "outside it" in ask("restore", "kept", "--state", "new", status=1)["error"]
    assert not (tmp_path / "outside").exists()
