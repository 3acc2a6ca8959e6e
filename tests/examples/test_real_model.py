"""The real model's bundled recordings replay, with no model, to the figures in the manual."""

import importlib.util
import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "real-model.md").read_text()


@pytest.fixture
def script(cli, in_process, monkeypatch):
    """The script of `make real-model`, with its commands run in this process."""
    spec = importlib.util.spec_from_file_location("real", ROOT / "benchmarks" / "model_real.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))

    def higgle(*arguments):
        done = cli(*arguments, "--out=out", "--json")
        assert (done.exit_code, "prompts differ" in done.stderr) == (0, False), done.stderr
        return json.loads(done.stdout)

    monkeypatch.setattr(module, "higgle", higgle)
    return module


@pytest.mark.parametrize("part", ["purchase", "sweep", "market", "attack"])
def test_a_recording_gives_the_manuals_figures(script, part):
    rows = list(script.report(part, script.bundled(part)))
    assert rows == re.findall(rf"^({part}(?:, \w+)*) +(.*)$", MANUAL, re.M) != []
    calls = script.bundled(part).read_text().count("\n")
    assert re.search(rf"^\| `{part}` \|[^|]*\| {calls} \|", MANUAL, re.M)
