import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from higgle.research.runner.batch import Execution, run_job
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two worker processes."""
    pytest.importorskip("distributed")
    with ExitStack() as stack:

        def start(*arguments):
            line = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(line, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        while scheduler.poll() is None and not (file.exists() and file.read_text().endswith("}")):
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
        yield address, [start("worker", address, *options) for _ in range(2)]


def test_killing_a_worker_mid_sweep_leaves_the_same_tables(cluster, plugin, in_process, tmp_path):
    address, workers = cluster
    # Until the kill, the first worker's chunk cannot finish, so it is sure to be lost.
    negotiator = plugin(f"""
        open({str(tmp_path)!r} + f"/pid-{{os.getppid()}}-{{os.getpid()}}", "w").close()
        while os.getppid() == {workers[0].pid}:
            open({str(tmp_path / "stuck")!r}, "w").close()
            time.sleep(0.05)
        return Decision.accept() if view.closing else Decision.counter(random.randint(7000, 8800))
    """)
    settings = {"buyer.negotiator": negotiator, "rounds": 3}
    cells = build_cells("panel", {"buyer.quantity": [1, 100]}, settings)
    local = run_job(SweepJob, cells, 60, 0, tmp_path / "local", Execution())
    killed_at = []

    def progress(done, total):
        if done == 0:
            # From here on, the workers can only have the copy that is sent to them.
            Path(negotiator.rpartition(":")[0]).unlink()
            with pytest.importorskip("distributed").Client(address) as client:
                client.wait_for_workers(2, timeout=60)
        elif not killed_at:
            deadline = time.monotonic() + 60
            while not (tmp_path / "stuck").exists():
                assert time.monotonic() < deadline, "The first worker was given no chunk."
                time.sleep(0.05)
            workers[0].kill()
            killed_at.append(done)

    execution = Execution(scheduler=address, timeout_seconds=120, progress=progress)
    remote = run_job(SweepJob, cells, 60, 0, tmp_path / "remote", execution)
    assert 0 < killed_at[0] < 120
    assert set(remote.table()["outcome"].to_pylist()) == {"settled"}
    (survivor,) = tmp_path.glob(f"pid-{workers[1].pid}-*")
    with pytest.raises(ProcessLookupError):
        os.kill(int(survivor.name.split("-")[2]), 0)
    for name in ("runs", "negotiations", "offers"):
        assert remote.table(name) == local.table(name)


def test_an_address_with_no_port_is_explained(cli):
    pytest.importorskip("distributed")
    done = cli("sweep", "panel", "--out=out", "--scheduler=127.0.0.1")
    assert (done.exit_code, "as in tcp://127.0.0.1:8786" in done.stderr) == (2, True)
