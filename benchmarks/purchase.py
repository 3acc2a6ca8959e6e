"""Start-up, purchase time and peak memory, each beside a baseline from the same run."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

HIGGLE = [sys.executable, "-m", "higgle"]
KILOBYTES_PER_RSS_UNIT = 1 / 1024 if sys.platform == "darwin" else 1


def measure(command: list[str]) -> tuple[float, float]:
    """The wall seconds and peak megabytes of one process, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return seconds, usage.ru_maxrss * KILOBYTES_PER_RSS_UNIT / 1024


def compare(commands: dict[str, list[str]], repeats: int) -> None:
    """The commands take turns, so that a busy moment slows them alike. The first is the base."""
    turns = [[measure(command) for command in commands.values()] for _ in range(repeats + 1)][1:]
    base = median(turn[0][0] for turn in turns)
    for index, name in enumerate(commands):
        seconds = median(turn[index][0] for turn in turns)
        peak = max(turn[index][1] for turn in turns)
        print(f"{name:32} {seconds:6.3f} s  {seconds / base:5.2f}x  {peak:4.0f} MB")


if __name__ == "__main__":
    # An installed package is compiled. Each comparison's first turn does that, and is not counted.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    bare = [sys.executable, "-c", "import typer, rich"]
    compare({"import typer, rich": bare, "higgle --help": [*HIGGLE, "--help"]}, repeats=21)
    demo = [*HIGGLE, "run", "demo", "--transport"]
    compare({"demo, local": [*demo, "local"], "demo, a2a": [*demo, "a2a"]}, repeats=5)
