"""Peak memory of `higgle sweep` at a million purchases, against 100,000.

So that it takes minutes, a purchase is one round with one supplier, unless --rounds and --suppliers
say otherwise. The figure is the sum of the kernel's high-water marks for the command and its
worker, so it needs Linux.

    python benchmarks/sweep_memory.py [--rounds 1] [--suppliers 1]
"""

import argparse
import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import sleep


def supplier(number):
    cost = {"uniform": [76, 92]}
    return {"name": f"Mill {number}", "list_price": 104, "cost": cost, "negotiator": "linear"}


def family(pid):
    yield pid
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        yield from map(int, file.read_text().split())


def peak_megabytes(runs, rounds, suppliers):
    command = [sys.executable, "-m", "higgle", "sweep", "panel", "--json", "--workers=1"]
    command += ["--set", "buyer.negotiator=linear", f"--set=rounds={rounds}", f"--runs={runs}"]
    command += ["--set", f"suppliers={json.dumps([supplier(n) for n in range(suppliers)])}"]
    peaks = {}
    with TemporaryDirectory() as out, TemporaryFile() as output:
        process = subprocess.Popen([*command, "--out", out], stdout=output)
        while process.poll() is None:
            # A process may end between two looks at it.
            with suppress(OSError, TypeError):
                for pid in family(process.pid):
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
            sleep(0.05)
        output.seek(0)
        cell = json.load(output)["cells"][0]
    parts = " + ".join(f"{peak:.0f}" for peak in peaks.values())
    print(f"{cell['runs']:,} purchases, {cell['offers']:,} offers: {parts} MB", flush=True)
    return sum(peaks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--suppliers", type=int, default=1)
    size = vars(parser.parse_args())
    small, large = peak_megabytes(100_000, **size), peak_megabytes(1_000_000, **size)
    print(f"Ten times the purchases take {large / small:.2f} times the memory.")
