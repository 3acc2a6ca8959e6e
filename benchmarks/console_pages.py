"""How long the console's pages take to open as orders pile up.

    python benchmarks/console_pages.py [FEW MANY]

Each order is a copy of one real purchase on net 30, entered through the ledger with its postings,
payment and audit entries, and one in ten with an approval. The copies have no journal, which no
list reads. The clock stands still, so that the console finds nothing new to pay.
"""

import asyncio
import re
import statistics
import sys
import tempfile
import time
import tracemalloc
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random

import httpx
from msgspec.structs import replace

import higgle
from higgle.operations import purchases, rulings, waiting
from higgle.operations.orders.export import export_csv
from higgle.operations.orders.upkeep import Upkeep
from higgle.store.orders import OrderFilter
from higgle.store.store import Store
from higgle.web.console.app import console_service
from higgle.web.console.operators import Operators
from higgle.web.console.roles import Role
from settlement.ledger import Attempt
from settlement.orders import life
from settlement.orders.order import DAY, Note, Order, Trouble
from settlement.orders.reports import digest_of, report_of
from settlement.rails.memory import MemoryRail
from settlement.rails.rail import Transfer, TransferReceipt
from settlement.rulings import Ruling

# In a hundred orders. The late, the disputed and the stopped wait in the queue.
MIX = {"paid": 78, "received": 7, "ordered": 5, "late": 3, "cancelled": 3, "refunded": 1.5}
MIX |= {"disputed": 1.5, "stopped": 0.5, "written_off": 0.5}
REQUESTS = 20
REPEATS = 50
PATHS = (
    *("/", "/?kind=order", "/overview", "/orders", "/orders?status=paid"),
    *("/orders?status=written_off", "/orders?q=po-7", "/orders?q=nowhere"),
    *(
        "/orders?from=2001-01-01&to=2001-01-31",
        "/orders/{id}",
        "/payments",
        "/payments?q=nowhere",
        "/payments?status=cancelled",
    ),
    *("/history", "/audit", "/changes"),
)
URL = "http://localhost"
PASSWORD = "only for this benchmark"
NOW = int(time.time()) + 3600
ON_CREDIT = {f"{who}.terms.payment_terms": "net_30" for who in ("buyer", "suppliers.*")}


def clock() -> int:
    return NOW


def in_state(order: Order, state: str, draw: Random) -> Order:
    days = {"ordered": 0, "received": draw.uniform(1, 29)}.get(state, draw.uniform(61, 700))
    order = replace(order, placed_at=NOW - int(days * DAY))
    note, total = Note(order.placed_at, "benchmark", "A reason."), order.deal.payable_minor
    if state == "cancelled":
        order = life.cancel(order, note)
    elif state not in ("ordered", "late"):
        order = life.receive(order, order.outstanding, note)
    if state in ("paid", "refunded"):
        back = total * (state == "refunded")
        order = replace(order, paid_minor=total, granted_minor=back, refunded_minor=back)
        order = replace(order, paid_at=note.at + 30 * DAY)
    elif state == "disputed":
        order = life.dispute(order, note)
    elif state == "written_off":
        order = life.written_off(order, note)
    elif state == "stopped":
        order = replace(order, trouble=Trouble("payment", NOW, "No money."), tried_at=NOW)
    return replace(order, told=digest_of(report_of(order)))


def payment_of(order: Order) -> Attempt:
    amount, payee = order.paid_minor, order.deal.opening.payee
    transfer = Transfer(order.id, order.id, 1, 1, amount, payee, order.record_hash, "")
    return Attempt(transfer, "memory", order.id, TransferReceipt("paid", order.id, amount, payee))


def fill(folder: Path, count: int) -> None:
    scenario = higgle.load_scenario("large-order", ON_CREDIT)
    result, draw = higgle.run(scenario, transport="local", state=folder), Random(0)
    with Store(folder) as store:
        Operators(store).add("benchmark", Role.APPROVER, PASSWORD)
        ledger, purchase = store.ledger, store.purchase(result.purchase_id)
        request = ledger.last_approval(purchase.id)
        approval = rulings.rule(store, request.id, Ruling("approve", "benchmark"))
        asyncio.run(purchases.run_purchase(store, purchase, MemoryRail()))
        reservation, order = ledger.reservation(purchase.id), ledger.order(purchase.id)
        states = draw.choices(list(MIX), list(MIX.values()), k=count - 1)
        with ledger.transaction():
            for number, state in enumerate([*states, *["asked"] * REQUESTS]):
                copy, id = store.add_purchase(purchase.scenario, 0, "local"), f"apr_{number}"
                terms = replace(order.deal.terms, po_number=f"PO-{number}")
                deal = replace(order.deal, id=copy.id, terms=terms)
                ledger.reserve(replace(reservation, deal=deal, approval_id=id))
                if state == "asked":
                    ledger.save_approval(replace(request, id=id, deal=deal))
                    continue
                if number % 10 == 0:
                    ledger.save_approval(replace(approval, id=id, deal=deal))
                ledger.save_order(made := in_state(replace(order, deal=deal), state, draw))
                if made.paid_minor:
                    ledger.save_attempt(payment_of(made))
                store.database.run("UPDATE purchases SET finished = 1 WHERE id = ?", copy.id)


async def sign_in(stack: AsyncExitStack, folder: Path) -> httpx.AsyncClient:
    app = await stack.enter_async_context(console_service(folder, URL, None, clock))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=URL)
    await stack.enter_async_context(client)
    csrf = re.findall(r'name="csrf" value="(.+?)"', (await client.get("/sign-in")).text)[0]
    await client.post("/sign-in", data={"name": "benchmark", "password": PASSWORD, "csrf": csrf})
    return client


async def report(name: str, work, repeats: int = REPEATS) -> None:
    """The median CPU time of `work` on each store. They take turns, so that noise hits both."""
    times: list[list[float]] = [[], []]
    for _ in range(repeats):
        for index, taken in enumerate(times):
            start = time.process_time()
            await work(index)
            taken.append(1000 * (time.process_time() - start))
    few, many = map(statistics.median, times)
    print(f"{name:40} {few:10.2f} ms {many:10.2f} ms {many / few:7.2f}", flush=True)


async def compare(folders: list[Path]) -> None:
    async with AsyncExitStack() as stack:
        stores = [stack.enter_context(Store(folder, clock)) for folder in folders]
        clients = [await sign_in(stack, folder) for folder in folders]
        ids = [store.orders.page(OrderFilter(status="paid"))[0].id for store in stores]
        print(f"{'orders':40}", *(f"{one.orders.count(OrderFilter()):13,}" for one in stores))
        print(f"{'waits':40}", *(f"{waiting.count(one):13,}" for one in stores), "  ratio")
        for path in (*PATHS, "/orders.csv", "/orders.xlsx"):

            async def get(index: int, path: str = path) -> None:
                (await clients[index].get(path.format(id=ids[index]))).raise_for_status()

            await report(path, get, REPEATS if path in PATHS else 1)
        await report("idle upkeep", lambda index: Upkeep(stores[index]).tend_all(patiently=True))
        print(f"{'peak memory of a CSV export':40}", *map(export_peak, stores))


def export_peak(store: Store) -> str:
    with tempfile.TemporaryFile("w") as file:
        tracemalloc.start()
        export_csv(store, OrderFilter(), file)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return f"{peak / 1000:10.0f} kB"


def main() -> None:
    few, many = [int(argument) for argument in sys.argv[1:]] or [1_000, 100_000]
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, "few"), Path(root, "many")]
        for folder, count in zip(folders, (few, many), strict=True):
            fill(folder, count)
        asyncio.run(compare(folders))


if __name__ == "__main__":
    main()
