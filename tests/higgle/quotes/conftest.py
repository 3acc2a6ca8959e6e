import json
import sqlite3
import time
from contextlib import closing
from email import message_from_bytes, policy
from pathlib import Path

import pytest

from tests.higgle.operations.conftest import later  # noqa: F401
from tests.receivers import smtp  # noqa: F401


class Terminal:
    """The desk's commands, in a folder that holds the example's request and desk."""

    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder
        cli("quotes", "init")
        self.request = (folder / "rfq.yaml").read_text()

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)

    def edit_desk(self, old, new):
        text = (self.folder / "desk.yaml").read_text()
        assert old in text
        (self.folder / "desk.yaml").write_text(text.replace(old, new))

    def quote(self, **keys):
        """Submit the example, which is $44,000.00 at list rates, with these keys changed."""
        kept = [line for line in self.request.splitlines() if line.split(":")[0] not in keys]
        changed = [f"{key}: {value}" for key, value in keys.items()]
        (self.folder / "rfq.yaml").write_text("\n".join(kept + changed))
        return self.json("quote", "rfq.yaml")

    def rule(self, quote, *words):
        return self.json("quotes", "rule", quote["id"], *words, "--role", quote["waits_for"])

    def counter(self, quote, discount, *words):
        return self.json("quotes", "counter", quote["id"], "--discount", discount, *words)

    def mail(self):
        files = sorted(self.folder.glob(".higgle/outbox/*.eml"))
        return [message_from_bytes(file.read_bytes(), policy=policy.default) for file in files]


@pytest.fixture
def first_release(tmp_path, later):  # noqa: F811
    """A store of three quotes that the first release wrote, on the day that it did: 2026-12-29."""
    (tmp_path / ".higgle").mkdir()
    with closing(sqlite3.connect(tmp_path / ".higgle" / "higgle.sqlite")) as database:
        database.executescript(Path(__file__).with_name("first_release.sql").read_text())
    later((1798588140 - time.time()) / 3600)


@pytest.fixture
def terminal(cli, tmp_path):
    return Terminal(cli, tmp_path)
