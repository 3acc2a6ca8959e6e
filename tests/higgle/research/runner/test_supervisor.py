import json

import higgle
from higgle.research.sweeps.job import run_seed
from protocol.seeds import derive_seed


def test_a_plugin_that_raises_hangs_exits_or_prints_costs_only_its_own_runs(
    command, plugin, sweep_panel, tmp_path
):
    seeds = [derive_seed(run_seed(0, run), "buyer") for run in range(10)]
    unruly = plugin(f"""
        print("noise")
        os.write(1, b"more noise")
        if view.seed == {seeds[0]}: raise ValueError("oops")
        if view.seed == {seeds[2]}: sys.exit(3)
        if view.seed == {seeds[4]}: sum(range(10**15))
        if view.seed == {seeds[6]}: os._exit(7)
        if view.seed == {seeds[9]} and not os.path.exists("once"):
            open("once", "w").close()
            os._exit(9)
    """)
    options = ["--set=rounds=6", "--runs=10", "--timeout=2", "--out=out", "--json"]
    done = command("sweep", "panel", f"--set=buyer.negotiator={unruly}", *options)
    assert done.returncode == 0, done.stderr
    failures = json.loads(done.stdout)["cells"][0]["failures"]
    assert {cause: (one["count"], one["run"]) for cause, one in failures.items()} == {
        "negotiator_error": (2, 0),
        "timeout": (1, 4),
        "process_exit": (1, 6),
    }
    rows = higgle.Sweep(tmp_path / "out").table().to_pylist()
    file = unruly.removesuffix(":Mine")
    assert f"more than 2 seconds, at line 11 of {file}" in rows[4]["detail"]
    assert f"status 7, with {file} playing" in rows[6]["detail"]
    for row, sound in zip(rows, sweep_panel(runs=10).table().to_pylist(), strict=True):
        if row["run"] in (0, 2, 4, 6):
            assert (row["deal"], row["lowest_cost_minor"]) == (False, sound["lowest_cost_minor"])
        else:
            assert row == sound
