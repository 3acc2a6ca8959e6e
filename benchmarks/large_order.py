"""A requisition from 20 suppliers' price lists, against the demo and against a tenth of its lines.

Each run is the whole command over A2A: reading the files, haggling with all 20, awarding to at
most five, matching the records and paying.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

SUPPLIERS = 20
TURNS = 3


class Cost(NamedTuple):
    seconds: float
    memory: int


def write_order(folder: Path, lines: int) -> Path:
    """Each supplier carries three lines in four, some with tiers, short stock or a minimum."""
    draw, name = Random(lines), f"order-{lines}"
    wanted = [
        (
            f"Part {n:04}, stainless steel, grade {n % 7}, box",
            draw.randint(10, 400),
            draw.uniform(2, 40),
        )
        for n in range(lines)
    ]
    requisition = [(item, count, f"{p * 1.05:.2f}", f"{p * 1.1:.2f}") for item, count, p in wanted]
    prices = []
    for supplier in range(SUPPLIERS):
        firm, freight = f"Supplier {chr(ord('A') + supplier)}", draw.choice([0, 40, 150])
        for item, count, usual in wanted:
            if draw.random() < 0.75:
                price, stock = (
                    usual * draw.uniform(0.95, 1.25),
                    draw.choice([count // 2] + [999] * 9),
                )
                tiers = [(draw.choice([1] * 9 + [10]), price), (100, price * 0.93)]
                for least, each in tiers[: 1 + (draw.random() < 0.3)]:
                    prices.append((firm, item, least, f"{each:.2f}", stock, freight))
    for file, header, rows in [
        (f"{name}.csv", "Item,Quantity,Reservation price,Hard cap", requisition),
        (f"{name}-prices.csv", "Supplier,Item,Min qty,Price,Stock,Freight", prices),
    ]:
        with (folder / file).open("w", newline="", encoding="utf-8") as output:
            csv.writer(output).writerows([header.split(","), *rows])
    buyer = {"lines": {"from": f"{name}.csv"}, "approval_threshold": 10**9}
    buyer |= {"shortlist": SUPPLIERS, "award": {"max_suppliers": 5}}
    path = folder / f"{name}.yaml"
    suppliers = {"from": f"{name}-prices.csv", "cost_ratio": 0.8}
    path.write_text(json.dumps({"buyer": buyer, "suppliers": suppliers}))
    return path


def cost(scenario: str) -> Cost:
    """CPU seconds and peak memory. A run that does not buy the whole order is an error."""
    with TemporaryDirectory() as folder, (Path(folder) / "result.json").open("w+") as output:
        command = [sys.executable, "-m", "higgle", "run", scenario, "--json", "--state", folder]
        process = subprocess.Popen(command, stdout=output)
        usage = os.wait4(process.pid, 0)[2]
        output.seek(0)
        result = json.load(output)
    if result["outcome"] != "settled" or result["unbought"]:
        raise RuntimeError(f"{scenario} ended as {result['outcome']}: {result['detail']}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def ratios(lines: int = 200) -> tuple[list[float], list[float], list[float]]:
    """Time against the demo, then time and memory against a tenth of the lines."""
    with TemporaryDirectory() as folder:
        small, large = (str(write_order(Path(folder), n)) for n in (lines // 10, lines))
        turns = [(cost("demo"), cost(small), cost(large)) for _ in range(TURNS)]
    return (
        [large.seconds / demo.seconds for demo, _, large in turns],
        [large.seconds / small.seconds for _, small, large in turns],
        [large.memory / small.memory for _, small, large in turns],
    )


if __name__ == "__main__":
    names = ("Time against the demo", "Time against a tenth", "Memory against a tenth")
    for name, found in zip(names, ratios(*map(int, sys.argv[1:])), strict=True):
        print(f"{name}: {median(found):.2f} times ({min(found):.2f} to {max(found):.2f})")
