"""A market of 10,000 buyers and 1,000 suppliers, against ones with a tenth of the purchases.

Each is the whole command with `--out`, in CPU seconds, less what a market of one purchase takes.
Memory is the peak of the command or its worker, whichever is higher.
"""

import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

BUYERS = {"name": "Shops", "quantity": 100, "reservation_price": {"uniform": [86, 98]}}
SUPPLIERS = {"name": "Mills", "list_price": {"uniform": [100, 106]}, "stock": 1500}
SUPPLIERS |= {"cost": {"uniform": [72, 90]}, "reneges": "2%", "pricing": "repricer"}


def cost(buyers: int, suppliers: int, periods: int) -> tuple[float, float]:
    """CPU seconds, and megabytes."""
    settings = {"periods": periods, "rounds": 3, "buyers": [BUYERS | {"count": buyers}]}
    settings["suppliers"] = [SUPPLIERS | {"count": suppliers}]
    flags = [f"--set={path}={json.dumps(value)}" for path, value in settings.items()]
    with TemporaryDirectory() as out:
        line = [sys.executable, "-m", "higgle", "market", *flags, "--runs=1", "--workers=1"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(subprocess.Popen([*line, "--out", out], **quiet).pid, 0)
    if status:
        sys.exit(f"The market failed: {line}")
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_megabyte


def ratios() -> tuple[float, float, float]:
    """Time for ten times the traders, then time and memory for ten times the periods."""
    start, _ = cost(1, 1, 1)
    sizes = [(1_000, 100, 1), (10_000, 1_000, 1), (10_000, 1_000, 10)]
    small, large, long = costs = [cost(*size) for size in sizes]
    for (buyers, suppliers, periods), (seconds, megabytes) in zip(sizes, costs, strict=True):
        size = f"{buyers:,} buyers, {suppliers:,} suppliers, {buyers * periods:,} purchases"
        print(f"{size}: {seconds - start:.1f} s, {megabytes:.0f} MB", file=sys.stderr)
    wider, longer = (large[0] - start) / (small[0] - start), (long[0] - start) / (large[0] - start)
    return wider, longer, long[1] / large[1]


if __name__ == "__main__":
    print(
        "Ten times the traders: {:.1f} times the time. Ten times the periods: {:.1f} times the "
        "time, and {:.2f} times the memory.".format(*ratios())
    )
