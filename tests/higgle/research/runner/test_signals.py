"""Stopping a real command, whose two workers are each stuck in a plugin that has a child."""

import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest

from higgle.research.markets.job import MarketJob
from higgle.research.sweeps.job import SweepJob

# The runner seeds `random` for each run, so its first draw tells which run this is.
STALLS = """
    import subprocess
    if random.random() in {draws} and os.path.exists("stall"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
        open(f"stuck-{{os.getpid()}}-{{child.pid}}", "w").close()
        time.sleep(200)
"""
# Each has four chunks: its job, its command, its buyer, and the runs that begin the last two.
SWEEP = SweepJob, ("sweep", "panel", "--runs=40"), "buyer", (20, 30)
MARKET = MarketJob, ("market", "--replications=8", "--set=periods=1"), "buyers.0", (4, 6)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
@pytest.mark.parametrize(
    ("stop", "status", "job", "line", "buyer", "late"),
    [(signal.SIGINT, 130, *SWEEP), (signal.SIGTERM, 143, *MARKET), (signal.SIGKILL, -9, *SWEEP)],
    ids=["Ctrl-C", "SIGTERM", "SIGKILL"],
)
def test_one_signal_ends_every_process_and_the_same_command_plays_only_the_rest(
    cli, in_process, plugin, stop, status, job, line, buyer, late
):
    stalls = plugin(STALLS.format(draws=[Random(job.run_seed(0, run)).random() for run in late]))
    line = (
        *line,
        "--set=rounds=2",
        f"--set={buyer}.negotiator={stalls}",
        "--timeout=150",
        "--json",
    )
    Path("stall").touch()
    command = [sys.executable, "-m", "higgle", *line, "--out=out", "--workers=2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: len([*Path().glob("stuck-*"), *Path().glob("out/runs/0*")]) == 4)
            pids = [pid for file in Path().glob("stuck-*") for pid in file.name.split("-")[1:]]
            assert list(map(is_running, pids)) == [True] * 4
        finally:
            process.send_signal(stop)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert ("the same command resumes" in said) == (stop != signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, pids)))
    Path("stall").unlink()
    resumed = cli(*line, "--out=out")
    assert f"Resuming: {late[0]} of {2 * late[0]} {job.unit}" in resumed.stderr
    assert tuple(chunk.runs[0] for chunk in in_process) == late
    assert resumed.stdout == cli(*line, "--out=whole").stdout.replace('"whole"', '"out"')
