import subprocess
import sys

import numpy as np
import pytest

import higgle

UNGUARDED_SCRIPT = """
import asyncio, higgle

async def notebook_cell():
    scenario = higgle.load_scenario("panel", {"buyer.negotiator": "linear", "rounds": 6})
    higgle.sweep(scenario, runs=60, workers=2, out="two")

print("once")
asyncio.run(notebook_cell())
"""


def test_two_workers_in_a_running_loop_of_an_unguarded_script_match_one(sweep_panel, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"once\n"), done.stderr
    one, two = sweep_panel(), higgle.Sweep(tmp_path / "two")
    for name in ("runs", "negotiations", "offers"):
        assert one.table(name).to_pylist() == two.table(name).to_pylist()


def test_without_a_folder_the_files_last_as_long_as_the_result(sweep_panel):
    results = sweep_panel(vary={"buyer.reservation_price": np.arange(88, 90)}, runs=2, out=None)
    assert results.cells[1]["params"] == {"buyer.reservation_price": 89}
    assert "buyer.reservation_price=89: " in repr(results)
    folder = results.path
    del results
    assert not folder.exists()


def test_a_scenario_changed_since_loading_is_not_silently_reloaded():
    changed = higgle.load_scenario("panel").model_copy(update={"rounds": 3})
    with pytest.raises(higgle.InputError, match="no longer what its file says"):
        higgle.sweep(changed, vary={"buyer.quantity": [1, 2]})


def test_a_class_from_a_notebook_is_refused_with_the_way_out(sweep_panel, monkeypatch):
    monkeypatch.setattr("__main__.Mine", type("Mine", (), {"decide": print}), raising=False)
    with pytest.raises(higgle.InputError, match="%%writefile"):
        sweep_panel({"buyer.negotiator": "__main__:Mine"})
