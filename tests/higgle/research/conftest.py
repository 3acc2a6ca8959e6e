import textwrap
from itertools import count
from subprocess import PIPE
from types import SimpleNamespace

import pytest

import higgle
from tests import forked
from tests.model_server import model_server


@pytest.fixture
def sweep_panel(in_process, tmp_path, monkeypatch):
    """Sweep the panel with a linear buyer, in this process and in few chunks."""
    monkeypatch.setattr("higgle.research.runner.batch._CHUNKS_WANTED", 3)
    numbers = count()

    def run(settings=None, **options):
        base = {"buyer.negotiator": "linear", "rounds": 6}
        scenario = higgle.load_scenario("panel", base | (settings or {}))
        defaults = {"runs": 60, "out": tmp_path / f"sweep-{next(numbers)}"}
        return higgle.sweep(scenario, **defaults | options)

    return run


@pytest.fixture
def forked_workers(monkeypatch):
    """Workers that can hang and die as any can, but need not first import the engine."""
    starter = SimpleNamespace(Popen=forked.Worker, PIPE=PIPE)
    monkeypatch.setattr("higgle.research.runner.process.subprocess", starter)


@pytest.fixture
def plugin(tmp_path):
    """Write a negotiator that does this, and then plays as `linear` does."""

    def write(body, name="mine"):
        path = tmp_path / f"{name}.py"
        path.write_text(
            "import os, random, sys, time\n"
            "from higgle import Decision\n"
            "from negotiation.strategies.time_based import TimeBased\n"
            "class Mine:\n"
            "    def decide(self, view):\n"
            f"{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n"
            "        return TimeBased().decide(view)\n"
        )
        return f"{path}:Mine"

    return write


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch.setenv) as running:
        yield running
