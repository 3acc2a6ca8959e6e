"""How long the console's lists take to open as past deals pile up.

    python benchmarks/console_queue.py [FEW MANY]

Each past deal is a copy of one real purchase, entered through the ledger with its approval,
postings, payment and audit entries. The copies have no journal, which no list reads.
"""

import asyncio
import re
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
from msgspec.structs import replace

import higgle
from higgle.operations import purchases, rulings
from higgle.store.store import Store
from higgle.web.console.app import console_service
from higgle.web.console.operators import Operators
from higgle.web.console.roles import Role
from settlement.rails.memory import MemoryRail
from settlement.rulings import Ruling

WAITING = 20
REPEATS = 200
PATHS = ("/", "/history", "/payments", "/audit", "/changes")
CLOCKS = {"CPU": time.process_time, "elapsed": time.perf_counter}
URL = "http://localhost"
PASSWORD = "only for this benchmark"


def fill(folder: Path, past: int) -> None:
    """Of ten past deals, nine were approved and paid, and one was never answered."""
    result = higgle.run("large-order", transport="local", state=folder)
    with Store(folder) as store:
        ledger, order = store.ledger, store.purchase(result.purchase_id)
        request = ledger.last_approval(order.id)
        approval = rulings.rule(store, request.id, Ruling("approve", "benchmark"))
        asyncio.run(purchases.run_purchase(store, order, MemoryRail()))
        reservation, attempts = ledger.reservation(order.id), ledger.attempts(order.id)
        with ledger.transaction():
            for number in range(1, past + WAITING):
                copy, id = store.add_purchase(order.scenario, 0, "local"), f"apr_{number}"
                deal = replace(request.deal, id=copy.id)
                ledger.reserve(replace(reservation, deal=deal, approval_id=id))
                if number >= past:
                    ledger.save_approval(replace(request, id=id, deal=deal))
                elif number % 10 == 0:
                    ledger.save_approval(replace(request, id=id, deal=deal, expires_at=number))
                else:
                    ledger.save_approval(replace(approval, id=id, deal=deal))
                    for one in attempts:
                        key = f"{number}-{one.transfer.part}"
                        transfer = replace(one.transfer, key=key, deal_id=deal.id)
                        ledger.save_attempt(replace(one, transfer=transfer, reference=key))


async def sign_in(stack: AsyncExitStack, folder: Path) -> httpx.AsyncClient:
    with Store(folder) as store:
        Operators(store).add("benchmark", Role.VIEWER, PASSWORD)
    transport = httpx.ASGITransport(await stack.enter_async_context(console_service(folder, URL)))
    client = await stack.enter_async_context(httpx.AsyncClient(transport=transport, base_url=URL))
    csrf = re.findall(r'name="csrf" value="(.+?)"', (await client.get("/sign-in")).text)[0]
    await client.post("/sign-in", data={"name": "benchmark", "password": PASSWORD, "csrf": csrf})
    if f"{WAITING} waiting" not in (await client.get("/")).text:
        raise SystemExit("The queue does not show the waiting deals.")
    return client


async def median_ms(clients: list[httpx.AsyncClient], path: str) -> list[list[float]]:
    """For each clock, each store's median. The stores take turns, so that noise hits both."""
    times: list[list[list[float]]] = [[[] for _ in clients] for _ in CLOCKS]
    for _ in range(REPEATS):
        for index, client in enumerate(clients):
            starts = [clock() for clock in CLOCKS.values()]
            (await client.get(path)).raise_for_status()
            for taken, clock, start in zip(times, CLOCKS.values(), starts, strict=True):
                taken[index].append(clock() - start)
    return [[1000 * statistics.median(one) for one in taken] for taken in times]


async def compare(folders: dict[int, Path]) -> None:
    async with AsyncExitStack() as stack:
        clients = [await sign_in(stack, folder) for folder in folders.values()]
        print(f"{'page':18}", *(f"{past:>8,} deals" for past in folders), "  ratio")
        for path in PATHS:
            for clock, (few, many) in zip(CLOCKS, await median_ms(clients, path), strict=True):
                print(f"{path:10} {clock:7} {few:11.2f} ms {many:11.2f} ms {many / few:7.2f}")


def main() -> None:
    sizes = [int(argument) for argument in sys.argv[1:]] or [1_000, 100_000]
    with tempfile.TemporaryDirectory() as root:
        folders = {past: Path(root, str(past)) for past in sizes}
        for past, folder in folders.items():
            fill(folder, past)
        asyncio.run(compare(folders))


if __name__ == "__main__":
    main()
