"""A folder is carried on only with the inputs that it was begun with."""

import json
import shutil
import subprocess
import sys
from importlib import import_module, metadata
from pathlib import Path

import pytest

import higgle
from tests.model_server import model_server

SCENARIO = """
item: Jeans
rounds: 2
buyer:
  quantity: 10
  reservation_price: 90
  hard_cap: 100
  approval_threshold: 5000
  negotiator: {kind: llm, model: stand-in, prompts: prompts, freedom: words, strategy: mine.py:Mine}
suppliers:
  - {name: Alder, list_price: 100, cost: 80, catalogue: stock.py:Stock}
  - {name: Birch, list_price: 100, cost: 80, negotiator: {kind: in_module:Mine, where: north}}
  - {name: Cedar, list_price: 100, cost: 80, negotiator: {kind: desk, file: desk.yaml}}
  - {name: Dale, list_price: 120, cost: 80, negotiator: {kind: person, sources: sources}}
"""
MINE = """
from pathlib import Path
from higgle import Decision
import helper_module

class Mine:
    def decide(self, view):
        step = int(Path(__file__).with_name("step.txt").read_text())
        with Path(__file__).with_name("moves.log").open("a") as log:
            log.write("#\\n")
        return Decision.counter(helper_module.BID + step, why="a # is no comment here")
"""
IN_MODULE = """
from higgle import Decision

class Mine:
    def __init__(self, where): pass
    def decide(self, view): return Decision.counter(9500)
"""
STOCK = "class Stock:\n    def look_up(self, item): return {'stock': 500}\n"
FILES = {
    "jeans.yaml": SCENARIO,
    "mine.py": MINE,
    "step.txt": "1",
    "stock.py": STOCK,
    "desk.yaml": "valid_days: 30\n",
    "prompts/writer.txt": "Write briefly.",
    "prompts/menu.txt": "Pick briefly.",
    "sources/terms.md": "[shareable] Freight is dear.",
    "../lib/in_module.py": IN_MODULE,
    "../lib/helper_module.py": "BID = 8500\n",
}
SWEEP = ("sweep", "project/jeans.yaml", "--runs=2", "--out=out", "--json")


def edit(name, old, new):
    path = Path("project", name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def stored():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def forget_the_last_chunk():
    max(Path("out/runs").iterdir()).unlink()


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    """A scenario with an input of every kind."""
    for name, text in FILES.items():
        path = (tmp_path / "project" / name).resolve()
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("in_module", "helper_module"):
        sys.modules.pop(name, None)


@pytest.fixture
def half_done(project, cli, in_process):
    assert cli(*SWEEP).exit_code == 0
    forget_the_last_chunk()


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("prompts/writer.txt", "briefly", "kindly", "prompts/writer.txt has changed"),
        ("stock.py", "500", "5", "stock.py has changed"),
        ("mine.py", "no comment", "a string", "mine.py as it was"),
        ("step.txt", "1", "2", "step.txt, which"),
        ("../lib/in_module.py", "9500", "9400", "in_module has changed"),
        ("../lib/helper_module.py", "8500", "8600", "helper_module, which"),
        ("desk.yaml", "30", "31", "desk.yaml has changed"),
        ("sources/terms.md", "dear", "cheap", "terms.md has changed"),
        ("jeans.yaml", "north", "south", 'options.where was "north", and is now "south"'),
        ("jeans.yaml", "quantity: 10", "quantity: 11", "buyer.quantity was 10"),
        ("jeans.yaml", "stand-in,", "stand-in, max_tokens: 5,", "options.max_tokens was 2048"),
    ],
)
def test_an_edited_input_is_named_and_the_sweep_goes_on_once_it_is_put_back(
    half_done, cli, name, old, new, named
):
    before = stored()
    edit(name, old, new)
    refused = cli(*SWEEP)
    assert refused.exit_code == 2
    assert named in refused.stderr
    assert "Give --out a new folder" in refused.stderr
    assert stored() == before
    edit(name, new, old)
    assert json.loads(cli(*SWEEP).stdout)["cells"][0]["runs"] == 2


def test_what_bears_on_no_result_does_not_stop_a_resume(half_done, cli, in_process):
    for name in ("jeans.yaml", "mine.py", "stock.py", "desk.yaml", "../lib/helper_module.py"):
        path = Path("project", name)
        path.write_text(f"# Don't mind this.\n\n{path.read_text().rstrip()}  # Or this.\n")
    edit("prompts/menu.txt", "briefly", "a prompt that this model is never shown")
    edit("jeans.yaml", "stand-in,", "stand-in, concurrency: 1, timeout: 600,")
    Path("project/jeans.yaml").rename("project/renamed.yaml")
    shutil.move("project", "moved")
    shutil.move("out", "moved/results")
    same = ("--workers=3", "--max-cost=9", "--timeout=3600")
    done = cli("sweep", "moved/renamed.yaml", "--runs=2", "--out=moved/results", *same)
    assert "Resuming: 1 of 2" in done.stderr
    assert (done.exit_code, len(in_process)) == (0, 3)


def test_a_file_that_a_plugin_looked_for_in_vain_may_not_turn_up(sweep_panel, plugin, tmp_path):
    settings = {"buyer.negotiator": plugin(f"open({str(tmp_path / 'weights')!r}).close()")}
    first = sweep_panel(settings, runs=2)
    (tmp_path / "weights").touch()
    with pytest.raises(higgle.InputError, match="weights, which"):
        sweep_panel(settings, runs=2, out=first.path)


def test_another_time_limit_is_refused(sweep_panel):
    first = sweep_panel(runs=2, timeout=5)
    with pytest.raises(higgle.InputError, match="its --timeout is 5 seconds"):
        sweep_panel(runs=2, out=first.path, timeout=50)


def test_another_server_in_the_environment_is_refused(cli, in_process, server, monkeypatch):
    line = ("sweep", "panel", "--set=rounds=1", "--runs=1", "--out=out", "--model=small")
    assert cli(*line).exit_code == 0
    assert server.url not in Path("out/manifest.json").read_text()
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert cli(*line).exit_code == 0
    with model_server(monkeypatch.setenv):
        assert "OPENAI_BASE_URL has changed" in cli(*line).stderr


def test_another_version_of_negmas_is_refused_only_where_it_plays(sweep_panel, monkeypatch):
    pytest.importorskip("negmas")
    settings = {"buyer.negotiator": "negmas", "rounds": 1}
    with_it, without = sweep_panel(settings, runs=1), sweep_panel(runs=1)
    installed = metadata.Distribution.version

    def upgraded(library):
        return "9.9" if library.name == "negmas" else installed.fget(library)

    monkeypatch.setattr(metadata.Distribution, "version", property(upgraded))
    sweep_panel(runs=1, out=without.path)
    with pytest.raises(higgle.InputError, match=r"NegMAS was .*, and is now 9\.9"):
        sweep_panel(settings, runs=1, out=with_it.path)


def test_a_change_to_higgles_own_code_is_refused_though_its_version_is_the_same(
    cli, in_process, tmp_path
):
    line = ("sweep", "panel", "--set=rounds=1", "--runs=2", f"--out={tmp_path}/out")
    assert cli(*line).exit_code == 0
    copy = shutil.copytree(Path(import_module("negotiation").__file__).parent, "other/negotiation")
    with Path(copy, "trust.py").open("a") as file:
        file.write("INITIAL_TRUST = 0.8\n")
    command = [sys.executable, "-m", "higgle", *line]
    refused = subprocess.run(command, cwd="other", capture_output=True, text=True)
    assert "higgle's own code has changed (in negotiation)" in refused.stderr


def test_files_edited_during_a_sweep_do_not_reach_its_runs(project, cli, in_process):
    def change(chunk):
        Path("project/prompts/writer.txt").write_text("Write at length.")
        Path("project/stock.py").write_text(STOCK.replace("500", "0"))
        Path("project/desk.yaml").unlink(missing_ok=True)

    in_process.before = change
    assert cli(*SWEEP).exit_code == 0
    assert higgle.Sweep("out").table("negotiations")["supplier"].to_pylist().count("Alder") == 2
    assert all("Write briefly." in file.read_text() for file in Path("out/recordings").iterdir())
    assert json.loads(cli("replay", "out", "--json").stdout)["source"] == "journals"


@pytest.mark.parametrize(
    ("name", "old", "new"), [("../lib/in_module.py", "9500", "9400"), ("step.txt", "1", "22")]
)
def test_a_sweep_stops_when_a_worker_sees_another_input(project, cli, in_process, name, old, new):
    in_process.before = lambda chunk: in_process and edit(name, old, new)
    stopped = cli(*SWEEP)
    assert (stopped.exit_code, Path(name).stem in stopped.stderr) == (1, True)
    assert len(higgle.Sweep("out").table()) == 1


def test_a_search_stops_when_its_buyer_is_edited_between_generations(cli, in_process, plugin):
    buyer = f"--set=buyer.negotiator={plugin('pass')}"
    in_process.before = lambda chunk: plugin("return Decision.walk_away()")
    small = ("--generations=1", "--candidates=4", "--runs=2", "--set=rounds=1")
    stopped = cli("exploit", buyer, *small, "--out=out")
    assert (stopped.exit_code, "edited during the search" in stopped.stderr) == (1, True)


def test_a_market_plays_its_plugin_as_it_was_at_the_start(cli, in_process, plugin):
    edits_itself = plugin("open(__file__, 'w').write('class Mine: decide = print')")
    small = ("--set=periods=1", "--set=buyers.0.count=2", "--set=rounds=2", "--workers=1")
    done = cli("market", f"--set=buyers.0.negotiator={edits_itself}", *small, "--json")
    assert "failed" not in json.loads(done.stdout)["cells"][0]["outcomes"]
