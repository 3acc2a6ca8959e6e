"""One `higgle serve supplier` under load: python benchmarks/wire_load.py [NEGOTIATIONS]

First 200 buyers negotiate at once for 150 units. Then another supplier finishes 10,000 one-round
deals, while its resident memory is read from /proc, so this needs Linux.
"""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path

from wire_buyer import ITEM, WireBuyer

from negotiation.journal import MemoryJournal
from negotiation.strategies.time_based import Boulware
from protocol.http.client import http_client

BUYERS = 200
STOCK = 150
ROUNDS = 10
WORKERS = 4


@contextmanager
def supplier(folder: Path, stock: int) -> Iterator[tuple[int, str, str]]:
    """Yields its process id, DID and URL. Every limit is at its default."""
    folder.mkdir()
    file = folder / "supplier.yaml"
    file.write_text(f"{{name: Mill, item: {ITEM}, list_price: 104, cost: 80, stock: {stock}}}")
    line = [sys.executable, "-m", "higgle", "serve", "supplier", file, "--port", "0", "--json"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*line, "--state", folder], stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            address = json.loads(process.stdout.readline())
            yield process.pid, address["did"], address["url"]
        finally:
            process.terminate()


def units_sold(folder: Path) -> int:
    with closing(sqlite3.connect(next(folder.rglob("higgle.sqlite")))) as database:
        return database.execute("SELECT sum(quantity) FROM stock").fetchone()[0]


def usage(pid: int) -> tuple[float, float]:
    """Resident megabytes, and seconds of CPU."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6, seconds


async def concurrent(did: str, url: str) -> tuple[int, int]:
    """Deals and errors. Every session is open before any bids, each on its own connection."""

    async def negotiate(caller: WireBuyer, seat) -> bool:
        await caller.bargain(seat, Boulware())
        return await caller.accept(seat)

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(http_client()) for _ in range(BUYERS)]
        callers = [WireBuyer(http, did, url) for http in clients]
        seats = await asyncio.gather(*(one.open(ROUNDS, MemoryJournal()) for one in callers))
        results = await asyncio.gather(*map(negotiate, callers, seats), return_exceptions=True)
    return results.count(True), sum(isinstance(one, BaseException) for one in results)


async def finish(did: str, url: str, count: int) -> int:
    """Each negotiation has a buyer of its own, the worst case for the supplier's memory."""

    async def work() -> int:
        deals = 0
        for _ in range(count // WORKERS):
            async with http_client() as http:
                caller = WireBuyer(http, did, url)
                seat = await caller.open(1, MemoryJournal())
                await caller.bargain(seat, Boulware())
                deals += await caller.accept(seat)
        return deals

    return sum(await asyncio.gather(*(work() for _ in range(WORKERS))))


def main(folder: Path, negotiations: int) -> None:
    with supplier(folder / "concurrent", STOCK) as (_, did, url):
        began = time.perf_counter()
        deals, errors = asyncio.run(concurrent(did, url))
    seconds, sold = time.perf_counter() - began, units_sold(folder / "concurrent")
    print(f"{BUYERS} at once: {errors} errors, {deals} deals, {sold} of {STOCK} units sold", end="")
    print(f", {seconds:.0f} s\ndeals  resident MB  supplier's ms of CPU a deal", flush=True)
    with supplier(folder / "many", negotiations) as (pid, did, url):
        deals, step = 0, negotiations // 10
        for _ in range(10):
            _, before = usage(pid)
            deals += asyncio.run(finish(did, url, step))
            megabytes, after = usage(pid)
            print(f"{deals:5}  {megabytes:11.1f}  {(after - before) / step * 1e3:.1f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 10_000)
