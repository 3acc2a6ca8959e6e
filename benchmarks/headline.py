"""The ratios that `make bench` prints, each from things that take turns in this one run.

The market is compared with the last release, which is taken from this repository's history.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import chat_length
import env_speed
import large_order
import market_scale
import sweep_speed

RELEASE = "6222fa6"
ROOT = Path(__file__).resolve().parents[1]
TURNS = 5

# The bundled market, with enough stock and money that every purchase is bargained over.
MARKET = ["market", "denim", "--replications", "2", "--workers", "1", "--json"]
MARKET += ["--set", "buyers.0.budget=10000000", "--set", "suppliers.*.stock=100000"]
BUYER = "{name: Shop, quantity: 50, reservation_price: 90, hard_cap: 95, approval_threshold: 9000}"


def cpu_seconds(source: Path, *arguments: str) -> float:
    """Of one command and its workers, run from the code in `source`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(source), "XDG_STATE_HOME": folder}
        command = [sys.executable, "-m", "higgle", *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ratios(top: Callable[[], float], bottom: Callable[[], float]) -> list[float]:
    return [top() / bottom() for _ in range(TURNS)]


def market(folder: Path) -> list[float]:
    """Start-up is left out, by taking a market of one period from one of 41."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return []
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

    def cost(source: Path) -> float:
        short, long = (cpu_seconds(source, *MARKET, "--set", f"periods={n}") for n in (1, 41))
        return long - short

    # The first run compiles the release's modules.
    cpu_seconds(folder, *MARKET, "--set", "periods=1")
    return ratios(lambda: cost(folder), lambda: cost(ROOT))


def listed_suppliers(folder: Path) -> list[float]:
    def cost(count: int) -> float:
        draws, path = Random(0), folder / f"{count}.yaml"
        prices = [(draws.randint(100, 120), draws.randint(70, 85)) for _ in range(count)]
        rows = [f"- {{name: M{n}, list_price: {p}, cost: {c}}}" for n, (p, c) in enumerate(prices)]
        path.write_text("\n".join(["item: Jeans", f"buyer: {BUYER}", "suppliers:", *rows]))
        return cpu_seconds(ROOT, "run", str(path))

    return ratios(lambda: cost(1000), lambda: cost(10))


def show(name: str, found: list[float], target: str) -> None:
    spread = f" ({min(found):.2f} to {max(found):.2f})" if len(found) > 1 else ""
    result = f"{median(found):.2f} times{spread}" if found else f"needs git, and commit {RELEASE}"
    print(f"| {name} | {result} | {target} |", flush=True)


def main() -> None:
    print("| Measured side by side | Ratio | Target |\n|---|---|---|")
    show("Negotiations a CPU second, against NegMAS", sweep_speed.ratios(), "5 or more")
    with TemporaryDirectory() as release, TemporaryDirectory() as scenarios:
        name = "Market purchases a CPU second, against the last release"
        show(name, market(Path(release)), "3 or more")
        name = "`higgle run` with 1,000 listed suppliers, against 10"
        show(name, listed_suppliers(Path(scenarios)), "2 or less")
    wider, longer, growth = market_scale.ratios()
    show("10,000 buyers and 1,000 suppliers, against a tenth, in time", [wider], "12 or less")
    show("Their 100,000 purchases against 10,000, in time", [longer], "12 or less")
    show("Their 100,000 purchases against 10,000, in memory", [growth], "flat")
    steps, against_plain = env_speed.measure()
    name = f"The environment's steps a second ({steps:,.0f}), against the plain driver's"
    show(name, against_plain, "0.5 or more")
    show("A chat ten times as long", [chat_length.measure()], "11 or less")
    against_demo, time, memory = large_order.ratios()
    show("200 lines from 20 suppliers, against the demo", against_demo, "10 or less")
    show("Those 200 lines against 20, in time", time, "15 or less")
    show("Those 200 lines against 20, in memory", memory, "15 or less")


if __name__ == "__main__":
    main()
