"""Two workers against one: the wall time of the whole command, start-up and statistics included.

It needs two idle cores. The same run of pure Python, alone and then twice at once, shows how much
the machine itself can give.

    python benchmarks/sweep_workers.py [--runs 30000]
"""

import argparse
import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

SPIN = [sys.executable, "-c", "for _ in range(30_000_000): pass"]


def timed_sweep(runs, workers):
    command = [sys.executable, "-m", "higgle", "sweep", "panel", "--json"]
    command += ["--set", "buyer.negotiator=linear", f"--runs={runs}", f"--workers={workers}"]
    with TemporaryDirectory() as out:
        before, began = os.times(), perf_counter()
        done = subprocess.run([*command, "--out", out], capture_output=True, check=True)
        seconds = perf_counter() - began
        cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    cells = json.loads(done.stdout)["cells"]
    rate = cells[0]["offers"] / cpu_seconds
    print(f"--workers {workers}: {seconds:.1f} s, {rate:,.0f} offers a CPU-second")
    return seconds, cells


def timed_spin(copies):
    began = perf_counter()
    for process in [subprocess.Popen(SPIN) for _ in range(copies)]:
        process.wait()
    return perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=30_000)
    runs = parser.parse_args().runs
    (one, alone), (two, shared) = timed_sweep(runs, 1), timed_sweep(runs, 2)
    if alone != shared:
        sys.exit("The results differ.")
    print(f"Two workers give {one / two:.2f} times one, with the same results.")
    print(f"Two bare loops give {2 * timed_spin(1) / timed_spin(2):.2f} times one.")
