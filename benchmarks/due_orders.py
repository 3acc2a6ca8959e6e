"""Whether paying what is due slows as orders pile up: `python benchmarks/due_orders.py`."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from higgle.operations import purchases
from higgle.operations.orders.actions import Instruction, act
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.resume import resume_all
from higgle.store.database import wall_clock
from higgle.store.store import Store
from scenarios.load import load_scenario

COUNTS = (40, 400)
QUICK = {
    "rounds": 2,
    "buyer.negotiator": "linear",
    "suppliers.*.negotiator": "linear",
    "suppliers.*.stock": 10**9,
    "buyer.approval_window_hours": 0,
    "buyer.terms.payment_terms": "net_1",
    "suppliers.*.terms.payment_terms": "net_1",
}


async def seconds_an_order(count: int) -> float:
    """CPU time of one `resume`, through Stripe's SDK and the bundled simulator."""
    scenario, skipped = await purchases.prepare(load_scenario("demo", QUICK), "local"), 0
    with (
        TemporaryDirectory() as folder,
        Store(Path(folder), lambda: wall_clock() + skipped) as store,
    ):
        for seed in range(count):
            stored = store.add_purchase(scenario, seed, "local")
            await purchases.run_purchase(store, stored, is_new=True)
            await act(Upkeep(store), stored.id, Instruction("receive", "stores"))
        skipped, started = 2 * 24 * 3600, time.process_time()
        results, _ = await resume_all(store)
        assert [one.outcome for one in results] == ["settled"] * count
        return (time.process_time() - started) / count


if __name__ == "__main__":
    asyncio.run(seconds_an_order(2))
    few, many = (asyncio.run(seconds_an_order(count)) for count in COUNTS)
    print(
        f"{few * 1e3:.0f} ms an order with {COUNTS[0]:,} due, "
        f"{many * 1e3:.0f} ms with {COUNTS[1]:,}; ratio {many / few:.2f}"
    )
