"""How load time and memory grow with a price list's length: `python benchmarks/price_list.py`."""

import csv
import random
import tempfile
import time
import tracemalloc
from pathlib import Path

import openpyxl

from scenarios.load import load_scenario

GROWTH = 10
REPEATS = 3
SHORT_ROWS = {".csv": 10_000, ".xlsx": 2_000}


def write_list(path: Path, count: int) -> Path:
    """Items grow with the rows, so that the longer list also has ten times the names."""
    draw = random.Random(0)
    rows: list[list[object]] = [["Supplier", "Item", "Price"]]
    rows += [
        [f"Supplier {row % 50}", f"Item {row // 200}", draw.randrange(500, 5_000) / 100]
        for row in range(count)
    ]
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    return path


def load_seconds(path: Path) -> float:
    start = time.process_time()
    load_scenario("price-list", {"item": "Item 0", "suppliers": {"from": path}})
    return time.process_time() - start


def peak_bytes(path: Path) -> int:
    tracemalloc.start()
    load_seconds(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, count in SHORT_ROWS.items():
            short = write_list(Path(folder, f"short{suffix}"), count)
            long = write_list(Path(folder, f"long{suffix}"), count * GROWTH)
            pairs = [(load_seconds(short), load_seconds(long)) for _ in range(REPEATS)]
            short_seconds, long_seconds = map(min, zip(*pairs, strict=True))
            print(
                f"{suffix[1:]:<4} {count:,} rows in {short_seconds:.2f} s, "
                f"{count * GROWTH:,} in {long_seconds:.2f} s: "
                f"{long_seconds / short_seconds:.1f} times the time, "
                f"{peak_bytes(long) / peak_bytes(short):.1f} times the memory"
            )


if __name__ == "__main__":
    main()
